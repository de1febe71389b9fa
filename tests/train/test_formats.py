"""A store and a model folder of each format, as written when it was new, must give the values that they gave then.

Each folder under formats/ was made by `write_sample` from generated data, and is never made again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from tests.stores import store_for_town
from tests.train.conftest import fit, market
from train.model.pipeline import LEARNERS
from train.valuation import predict

FORMATS = Path(__file__).parent / "formats"
OPTIONS = {"comps": 2, "explain": True}


def write_sample():
    """Into the working folder: a small model that uses every step and learner."""
    listings, hidden = town_listings(160)
    store_for_town(listings, hidden)
    sales = listings.assign(
        parcel=listings.id % 120, zip=98_100 + listings.id % 30, **market(160)[["date", "latitude", "longitude"]]
    )
    small = {"random_forest": {"n_estimators": 2}, "gaussian_process": {"steps": 5}, "ridge": {}, "elastic_net": {}}
    config = {
        "learners": [{"name": type, "type": type, "params": small.get(type, {"n_estimators": 5})} for type in LEARNERS],
        "validation": {"scheme": "kfold"},
        "features": {
            "polynomial": {"enabled": True, "columns": 2},
            "id_neighbours": {"enabled": True},
            "formulas": {"f": "area_m2 / 2"},
        },
    }
    fit(sales, config)
    sales[-4:].drop(columns=["price", "date"]).to_csv("new.csv", index=False)
    predict("model", "new.csv", out="expected.csv", **OPTIONS)
    for name in ("sales.csv", "model/report.html", "embeddings.h5.lock", ".model.lock"):
        Path(name).unlink(missing_ok=True)


@pytest.mark.parametrize("version", sorted(int(folder.name) for folder in FORMATS.iterdir()))
def test_it_opens_whole(version):
    folder = FORMATS / str(version)
    predict(folder / "model", folder / "new.csv", out="found.csv", **OPTIONS)
    for ending in (".csv", "-comps.csv", "-reasons.csv"):
        expected = pd.read_csv(folder / f"expected{ending}")
        assert np.isfinite(expected.iloc[:, 1]).all()
        expected = expected.drop(columns="flags", errors="ignore")  # a later release may have more to say
        pd.testing.assert_frame_equal(pd.read_csv(f"found{ending}")[expected.columns], expected, rtol=1e-3, atol=1e-3)
