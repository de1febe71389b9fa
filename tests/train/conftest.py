import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from shared.tables.listings import Listings
from train.data.media import MemoryMedia
from train.data.parsing import Spelling
from train.job import train
from train.model.model import Asked
from train.report.sheet import valuation_sheets
from train.valuation import predict

LIGHTGBM = {
    "name": "lightgbm",
    "type": "lightgbm",
    "params": {"n_estimators": 60, "num_leaves": 6, "min_child_samples": 5},
}
RIDGE = {"name": "ridge", "type": "ridge"}
GP = {"name": "gp", "type": "gaussian_process", "params": {"steps": 25}}
ALL = {"learners": [LIGHTGBM, GP, RIDGE], "validation": {"forward_folds": 1}}
QUICK = {"seeds": 1, "learners": [LIGHTGBM, RIDGE], "combiner": {"type": "ridge"}}


@pytest.fixture
def town():
    """The listings, whose prices follow the columns alone."""
    listings, hidden = town_listings(200)
    unexplained = np.exp(0.55 * (hidden.upkeep - 0.5) + 0.4 * (hidden.interior - 0.5))
    return listings.drop(columns="title").assign(price=(listings.price / unexplained).round())


def fit(table, config=None, **options):
    """Train quickly on a frame."""
    table.to_csv("sales.csv", index=False)
    return train(listings=["sales.csv"], config=QUICK | (config or {}), **options)


def value(table, model="model", **options):
    table.to_csv("new.csv", index=False)
    return predict(model, ["new.csv"], **options).values


def rmsle(outcome):
    return outcome.scores["final"]["rmsle"]


def market(size=600, seed=0, growth=0.05):
    """Three years of sales on a landscape of dear and cheap patches. Small homes are the harder to value."""
    random = np.random.default_rng(seed)
    area, (north, east), years = (
        random.lognormal(4.8, 0.3, size).round(),
        random.random((2, size)),
        3 * random.random(size),
    )
    noise = random.normal(0, np.where(area < 105, 0.1, 0.03))
    worth = 0.7 * np.log(area / 120) + 0.35 * np.sin(7 * north) * np.cos(7 * east) + growth * years + noise
    sales = {
        "id": seed * 100_000 + np.arange(size),
        "date": pd.Timestamp("2020-01-01") + pd.to_timedelta((365 * years).round(), "D"),
        "area": area,
        "latitude": 47 + north / 10,
        "longitude": east / 7 - 122,
    }
    return pd.DataFrame(sales | {"price": (3e5 * np.exp(worth)).round()})


def log_ratio(first, second):
    return np.log(np.asarray(first, dtype=float) / np.asarray(second, dtype=float))


def valuation_sheet(model, row, media=None, photos=()):
    """Of one home, from memory, as the service makes it."""
    listings = Listings.read([row], model.columns)
    subjects = model.read(listings, media or MemoryMedia(), Spelling())[0]
    return next(valuation_sheets(model, subjects, listings, np.array([0]), Asked(), None, {0: dict(enumerate(photos))}))
