import numpy as np
import pandas as pd
import yaml

from train.job import dry_run

ROWS = 400


def market(seed=0):
    """Homes with a place and a date that are kept apart, for a test to spell as it likes."""
    random = np.random.default_rng(seed)
    north, east = random.uniform(-1, 1, (2, ROWS))
    dates = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(0, 1460, ROWS), "D"))
    area = random.lognormal(4.5, 0.3, ROWS).round(1)
    worth = 0.8 * np.log(area) + 0.3 * np.sin(4 * north) * np.cos(3 * east) + random.normal(0, 0.12, ROWS)
    homes = {
        "area": area,
        "built": random.integers(1930, 2018, ROWS),
        "rooms": (area / 30 + random.random(ROWS)).round(),
        "zone": random.choice(list("abcde"), ROWS),
        "price": (9000 * np.exp(worth)).round(-3),
    }
    return pd.DataFrame(homes), north, east, dates


def found(table, nameless=True, **roles):
    """The columns with a role of note, by their own names, though only the price's may have been seen."""
    seen = {name: f"c{at}" if nameless and name != "price" else name for at, name in enumerate(table)}
    config = dry_run(listings=table.rename(columns=seen), roles={seen[name]: role for name, role in roles.items()})
    given = yaml.safe_load(config)["roles"]
    usual = {"zone": "category", "price": "target"}
    return {name: given[seen[name]] for name in table if given[seen[name]] != usual.get(name, "number")}
