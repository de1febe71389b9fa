"""What training writes besides the model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from tests.train.conftest import QUICK, RIDGE, market
from train.job import backtest, dry_run, train

CONFIG = QUICK | {"learners": [RIDGE], "combiner": {"type": "mean"}, "validation": {"forward_folds": 1}}


def sales(size, seed=0):
    """Place moves no price. Group "b" pays 12% more, and one home in fifty has a pool that doubles its price."""
    table = market(size, seed).drop(columns=["latitude", "longitude"]).sort_values("date", ignore_index=True)
    random = np.random.default_rng(seed)
    years = (table.date - table.date.min()).dt.days / 365
    table = table.assign(
        side=random.choice(["a", "b"], size),
        ward=random.choice([f"Ward {number}" for number in range(30)], size),
        pool=(table.index % 50 == 0).astype(int),
        deal=np.where(table.index == 5, "Foreclosure", "Normal"),
    )
    worth = 2_500 * table.area * 1.1**years * (1 + table.pool) * np.where(table.side == "b", 1.12, 1)
    return table.assign(price=(worth * random.lognormal(0, 0.03, size)).round())


def test_the_tables_the_index_and_the_sales_to_review():
    table = sales(700)
    table.loc[[3, 650], "price"] *= 0.4  # one is only learned from, and one is validated
    table.loc[7, "price"] = 1
    table.to_csv("sales.csv", index=False)
    sales(200, seed=1).to_csv("held.csv", index=False)
    outcome = train(listings="sales.csv", holdout="held.csv", group="SIDE", config=CONFIG | {"as_of": "2030-01-01"})

    assert outcome.model.columns["side"].role == "ignore"
    marked = pd.read_csv("model/groups.csv").query("marked and measure == 'bias'")
    assert marked[["sample", "group"]].to_numpy().tolist() == [["validation", "b"], ["holdout", "b"]]
    held = pd.read_csv("model/tables.csv").query("sample == 'holdout'")
    assert held.query("by == 'ward'").label.nunique() == 30
    assert held.query("by == 'all'").eval("sales == 200 and 0.8 < coverage and cod_low < cod < cod_high < 10").all()
    data = json.loads(Path("model/manifest.json").read_text())["data"]
    assert (data["tables"], data["held_out"]) == (["../sales.csv"], ["../held.csv"])

    index = pd.read_csv("model/index.csv", index_col="date")["index"]
    assert index["2022-06-01"] / index["2021-06-01"] == pytest.approx(1.1, abs=0.03)
    assert any(note.startswith("Market: +") and "%" in note for note in outcome.notes())
    review = pd.read_csv("model/review.csv").query("file == 'sales.csv'")
    assert dict(zip(review.line - 2, review.reason, strict=True)) == {
        3: "the price is far below the value",
        5: 'deal is "Foreclosure"',
        7: "a zero or nominal price",
        650: "the price is far below the value",
    }
    usual = {name: size for name, size, _ in outcome.usual_effects}
    assert outcome.model.strengths["pool"] > 0.05 and "pool" not in usual
    assert usual["area"] == pytest.approx((table.area / table.area.median() - 1).abs().median(), rel=0.2)


def test_a_backtest_has_the_same_tables():
    result = backtest(listings=sales(400), group=["side"], config=CONFIG, every="year", periods=1, out=None)
    assert list(result.scorecard.tables) == ["all", "month", "grade", "price level", "ward", "side"]
    assert 'side "b"' in result.scorecard.findings[0]
    assert result.values.model.str.startswith("m-").all()


def test_a_group_is_a_column_and_no_input():
    for options, message in [({"group": "sid"}, 'Closest: "side"'), ({"roles": {"side": "category"}}, "never")]:
        with pytest.raises(InputError, match=message):
            dry_run(listings=sales(60), **{"group": "side"} | options)
