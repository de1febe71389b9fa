import numpy as np
import pytest

from scripts.town import town_listings
from train.job import train
from train.valuation import predict

LIGHTGBM = {
    "name": "lightgbm",
    "type": "lightgbm",
    "params": {"n_estimators": 60, "num_leaves": 6, "min_child_samples": 5},
}
RIDGE = {"name": "ridge", "type": "ridge"}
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
    return predict(model, ["new.csv"], **options)


def rmsle(outcome):
    return outcome.scores["final"]["rmsle"]
