import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from scripts.town import town_listings
from shared.errors import InputError
from shared.store.reader import open_store
from tests.stores import store_for_town
from tests.train.conftest import RIDGE, market
from train.backtest import main
from train.backtesting import replay
from train.backtesting.folder import claimed
from train.data.portable_store import PortableStore
from train.job import backtest, train
from train.valuation import predict

CONFIG = {"seeds": 1, "learners": [RIDGE], "combiner": {"type": "mean"}, "validation": {"forward_folds": 1}}
SAID = ["value", "low", "high", "grade", "flags", "naive"]


def run(sales, **options):
    return backtest(listings=sales, **{"config": CONFIG, "out": None} | options)


@pytest.fixture
def sales():
    return market(240).sort_values("date", ignore_index=True)


@pytest.fixture
def fits(monkeypatch):
    """The number of rows that each fit was given."""
    sizes = []
    fit = replay.fit
    monkeypatch.setattr(replay, "fit", lambda sales, config: sizes.append(len(sales.held_out)) or fit(sales, config))
    return sizes


def test_a_period_is_what_train_and_predict_would_have_said(sales):
    sales["updated"] = sales.date.sample(frac=1, random_state=0).to_numpy()
    values = run(sales, cutoffs=["2022-03-31"], gap=30, horizon=90).values
    asked = sales[sales.date.between("2022-05-01", "2022-07-29")]
    train(listings=sales[sales.date <= "2022-03-31"], config=CONFIG)
    expected = predict("model", asked.drop(columns="price")).values
    assert values.index.tolist() == asked.index.tolist()
    assert np.allclose(values[["value", "low", "high"]], expected[["price", "low", "high"]], rtol=1e-9)
    assert np.array_equal(values.actual, asked.price)


def test_no_later_row_or_price_moves_a_value(sales):
    options = {"cutoffs": ["2021-12-31"], "horizon": 180}
    before = run(sales, **options).values
    later = sales.date > "2021-12-31"
    changed = sales.assign(price=sales.price.where(~later, sales.price[::-1].to_numpy() * 3))
    # Held out, these would displace the sales that they repeat.
    repeats = [sales[:20].assign(date=pd.Timestamp(day)) for day in ("2022-02-01", "2022-11-01")]
    after = run(pd.concat([changed, *repeats]), **options)
    pd.testing.assert_frame_equal(after.values[SAID], before[SAID])
    assert after.scores.left_out.tolist() == [20]


def test_only_real_sales_are_scored_and_once(sales):
    sales["status"] = "Sold"
    sales.loc[239, "price"] = 1
    sales.loc[238, "status"] = "Active"
    sales.loc[237, "price"] = np.nan
    sales.loc[236, "latitude"] = 10
    sales.to_csv("first.csv", index=False)
    sales[230:234].to_csv("again.csv", index=False)
    result = run(["first.csv", "again.csv"], every="year", periods=1)
    values = result.values.set_index("id")
    assert sorted(values.index) == sorted(sales[:237].query("date >= '2022'").id.astype(str))
    assert values.index[values.value.isna()].tolist() == [str(sales.id[236])]
    assert values.loc[str(sales.id[230]), ["file", "line"]].tolist() == ["again.csv", 2]
    assert result.scores[["no_value", "left_out"]].to_numpy().tolist() == [[1, 6]]


def test_the_command_on_a_score_with_monthly_dates_and_a_silent_year(sales, capsys):
    year = sales.date.dt.year.replace({2020: 2019})
    table = sales.assign(year_sold=year, month_sold=sales.date.dt.month, id="=" + sales.id.astype(str))
    table["<i>score"] = 10 * np.log(table.pop("price") / 3e5)
    table.drop(columns="date").to_csv("sales.csv", index=False)
    Path("quick.yaml").write_text(yaml.safe_dump(CONFIG))
    options = ["--target", "<i>score", "--config", "quick.yaml", "--every", "year", "--periods", "9"]
    assert main(["--listings", "sales.csv", *options]) == 0
    printed = capsys.readouterr().out
    page = Path("backtest/report.html").read_text()
    for note in ("Skipped 2019: fewer than 30 earlier sales.", "Skipped 2020: no sales."):
        assert note in printed and note in page
    assert "<i>" not in page and page.count("<img") >= 4
    values = pd.read_csv("backtest/values.csv")
    assert values.id.str.startswith("'=").all() and (values.cutoff < values.date).all()
    scores = pd.read_csv("backtest/scores.csv", index_col="period")
    errors = (values.value - values.actual).groupby(values.period)
    assert np.allclose(scores.bias, errors.median()) and (scores.rmse < scores.naive_rmse).all()


def test_it_resumes_and_reuses_nothing_stale(sales, fits, monkeypatch):
    monkeypatch.setattr("train.job.write_backtest", lambda *_: None)
    options = {"every": "year", "periods": 2, "out": "backtest"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        fit = replay.fit

        def killed_in_the_second(*arguments):
            if fits:
                raise KeyboardInterrupt
            return fit(*arguments)

        patch.setattr(replay, "fit", killed_in_the_second)
        run(sales, **options)

    def refitted(table, **changes):
        fits.clear()
        return run(table, **options | changes).values, len(fits)

    resumed, count = refitted(sales)
    assert count == 1
    again, count = refitted(sales)
    assert count == 0
    pd.testing.assert_frame_equal(again, resumed)
    sales.loc[239, "price"] += 1
    assert refitted(sales)[1] == 1
    max(Path("backtest/periods").glob("*.parquet")).write_bytes(b"damaged")
    assert refitted(sales)[1] == 1
    assert refitted(sales, periods=1, config=CONFIG | {"seed": 1})[1] == 1
    monkeypatch.setattr("train.backtesting.folder._code_digest", lambda: "another version")
    assert refitted(sales, periods=1, config=CONFIG | {"seed": 1})[1] == 1


def test_photos_count_here_and_in_a_store_that_travels(monkeypatch):
    listings, hidden = town_listings(150)
    listings.assign(sold=pd.date_range("2023-01-01", "2024-12-31", 150).date).to_csv("listings.csv", index=False)
    monkeypatch.setattr("train.job.write_backtest", lambda *_: None)
    errors = []
    for signal in (0.0, 2.0):
        Path("embeddings.h5").unlink(missing_ok=True)
        store_for_town(listings, hidden, signal=signal)
        errors.append(backtest(config=CONFIG, cutoffs=["2024-06-30"]).overall["rmsle"])
    assert errors[1] < 0.7 * errors[0]
    with open_store(Path("embeddings.h5")) as store:
        sent = pickle.loads(pickle.dumps(PortableStore(store, with_vectors=True)))
        rows = np.array([7, 2])
        assert np.array_equal(sent.vectors("photos", "clip", rows), store.vectors("photos", "clip", rows))
        assert sent.embedded("texts", "clip").all()


def test_refusals_write_nothing(sales):
    with pytest.raises(InputError, match="needs sale dates"):
        run(sales.drop(columns="date"), out="backtest")
    with pytest.raises(InputError, match=r"No period can be backtested.*fewer than 30 earlier"):
        run(sales, gap=2_000, out="backtest")
    assert not Path("backtest").exists()
    Path("mine").mkdir()
    Path("mine/values.csv").write_text("mine")
    with pytest.raises(InputError, match="not a backtest"):
        run(sales, out="mine")
    assert [path.read_text() for path in Path("mine").iterdir()] == ["mine"]
    with claimed(Path("busy")), pytest.raises(InputError, match="Another backtest"):
        run(sales, out="busy")
