import numpy as np
import pandas as pd
import pytest

from tests.train.conftest import QUICK, RIDGE
from train.job import train

CONFIG = QUICK | {"learners": [RIDGE], "combiner": {"type": "mean"}, "validation": {"forward_folds": 1}}


def steady(size, seed, start="2024-01-01", days=90):
    """Sales in eight districts, with errors of 10%. The colour moves no price."""
    random = np.random.default_rng(seed)
    district = random.integers(0, 8, size)
    sqft = random.lognormal(7.4, 0.3, size).round()
    baths = random.integers(1, 4, size)
    worth = 200 * sqft * 1.08**district * 1.06**baths
    sales = {
        "id": seed * 100_000 + np.arange(size),
        "date": pd.Timestamp(start) + pd.to_timedelta(random.integers(0, days, size), "D"),
        "district": [f"Quarter {each}" for each in district],
        "latitude": 47 + (district + random.random(size)) / 100,
        "longitude": random.random(size) / 30 - 122,
        "sqft": sqft,
        "baths": baths,
        "colour": random.choice(["red", "grey", "blue"], size),
    }
    return pd.DataFrame(sales | {"price": (worth * random.lognormal(0, 0.1, size)).round()})


EARLIER = steady(1_500, 0, "2022-01-01", 730)


@pytest.fixture(scope="package")
def model():
    return train(listings=EARLIER, config=CONFIG, use_store=False, out=None).model
