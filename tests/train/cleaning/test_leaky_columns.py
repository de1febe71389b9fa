import numpy as np
import pandas as pd

from tests.train.conftest import fit, rmsle


def test_columns_that_give_the_price_away_are_left_out_unless_asked_for(town):
    noise = np.random.default_rng(0).normal(size=(3, 200))
    unfair = {
        "x1": (town.price / town.area_m2).round(),
        "x2": town.price / 1000,
        "x3": np.log(town.price).round(2),
        "x4": (town.price * np.exp(0.03 * noise[0])).round(),
        "LoanAmount": (town.price * np.exp(0.2 * noise[1] - 0.3)).round(),
        "$/sqft": (town.price / town.area_m2 * np.exp(0.1 * noise[2])).round(),
        "x5": pd.qcut(town.price, 8, labels=list("abcdefgh")),
        "n": range(200),
        "state": "WA",
    }
    said = []
    outcome = fit(town.assign(**unfair), say=said.append)
    assert {name for name, column in outcome.model.columns.items() if column.role == "ignore"} == unfair.keys()
    assert all(f"{name} (" in " ".join(" ".join(said).split()) for name in unfair)
    assert outcome.oof.equals(fit(town).oof)
    assert rmsle(fit(town.assign(**unfair), roles={"x3": "number"})) < rmsle(outcome) / 2
