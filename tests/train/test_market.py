"""Time, place and robustness, each planted in a market and then looked for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from tests.train.conftest import LIGHTGBM, RIDGE, fit, market, rmsle, value
from tests.train.test_features import SETTINGS, homes, learn
from train.features.baseline import Baseline
from train.features.dates import SaleDate
from train.features.history import History
from train.features.market import Market
from train.features.neighbours import Neighbours
from train.features.postcodes import Postcodes
from train.valuation import predict

GP = {"name": "gp", "type": "gaussian_process", "params": {"steps": 25}}
ALL = {"learners": [LIGHTGBM, GP, RIDGE], "validation": {"forward_folds": 1}}


def log_ratio(first, second):
    return np.log(np.asarray(first, dtype=float) / np.asarray(second, dtype=float))


def test_the_index_follows_prices_and_not_the_mix_of_homes_sold():
    sales = market(growth=0.1)
    grown = np.where(sales.date > "2021-07-01", 1.6, 1)
    index = fit(sales.assign(area=sales.area * grown, price=sales.price * grown**0.7)).model.pipeline.step(Market)
    start, end, later, much_later = index.level(index.latest_ + 365 * np.array([-2.8, 0, 0.5, 9]))
    assert end - start == pytest.approx(0.28, abs=0.05)
    assert 0.01 < later - end < 0.07
    assert much_later - end < 0.25


def test_as_of_values_every_home_at_one_date_and_a_far_one_is_flagged(town):
    sales = market(growth=0.1)
    fit(sales)
    early, late, far = (value(market(50, seed=1), as_of=day) for day in ("2020-06-01", "1 June 2022", "2027-01-01"))
    assert log_ratio(late.price, early.price).mean() == pytest.approx(0.2, abs=0.05)
    assert (set(late.as_of), set(late["flags"]), set(far["flags"])) == (
        {"2022-06-01"},
        {"the model has seen later sales"},
        {"the date is far past the training data"},
    )
    assert (far.fsd > late.fsd * 1.1).mean() > 0.9
    with pytest.raises(InputError, match="not clear"):
        value(sales, as_of="01/02/2024")
    with pytest.raises(InputError, match="sale dates"):
        fit(town, as_of="2024-01-01")


def features(step, y, days, keys):
    size = len(y)
    rows = homes(ids=keys, numbers={"x": np.zeros(size)})
    rows = type(rows)(
        **vars(rows)
        | {
            "days": days,
            "horizons": days,
            "groups": pd.factorize(keys)[0],
            "places": 47 + np.random.default_rng(0).random((size, 2)) / 50,
        }
    )
    rows = learn(SaleDate(), rows).with_signals(learn(Baseline(), rows).signals)
    return learn(step, rows, y).signals


@pytest.mark.parametrize(
    "step", [Neighbours(SETTINGS.neighbours), History(SETTINGS.history)], ids=["neighbours", "history"]
)
def test_a_sale_sees_earlier_prices_and_never_its_own_or_later_ones(step):
    y, days, keys = np.random.default_rng(1).normal(size=300), 18_000 + 3.0 * np.arange(300), np.arange(300) % 150
    before, after = features(step, y, days, keys), features(step, y + 5 * (np.arange(300) == 120), days, keys)
    name = "nearest 40 premium" if isinstance(step, Neighbours) else "last sale premium"
    changed = np.flatnonzero(~np.isclose(before[name], after[name], equal_nan=True))
    assert changed.min() > 120
    assert (270 in changed) == isinstance(step, History)  # the same home's next sale


def test_neighbours_and_the_gaussian_process_find_a_planted_landscape():
    sales = market()
    blind = fit(sales, {"learners": [RIDGE], "features": {"neighbours": {"enabled": False}}})
    near = fit(sales, ALL).scores
    assert near["ridge"]["rmsle"] < 0.75 * rmsle(blind)
    assert near["gp"]["rmsle"] < min(0.09, near["ridge"]["rmsle"])


def test_the_local_process_is_nearly_as_good_as_the_exact_one_and_reloads():
    local = GP | {"name": "local", "params": {"steps": 40, "exact_rows": 100, "neighbours": 240, "block_rows": 200}}
    sales = market()
    outcome = fit(sales, ALL | {"learners": [GP, local]})
    assert len(outcome.model.pipeline.learners[1].members_) == 8
    assert outcome.scores["local"]["rmsle"] < 1.15 * outcome.scores["gp"]["rmsle"]
    np.testing.assert_allclose(value(sales[7:8]).price, value(sales).price[7], rtol=1e-9)


def test_the_kernels_gradient_is_that_of_the_likelihood():
    from train.learners.gp.kernel import Kernel, Matern, Points

    random = np.random.default_rng(0)
    points = Points(random.normal(size=(40, 3)), [random.normal(size=(40, 2))], [random.integers(0, 4, (40, 2))])
    y, logs = random.normal(size=40), random.normal(-0.5, 0.3, 10)

    def kernel(logs):
        return Kernel([Matern(np.arange(3), logs[5:8], True), Matern(np.arange(2), logs[8:], False)], logs[:5])

    def surprise(logs):
        covariance = kernel(logs).between(points, points, np.float64) + kernel(logs).noise * np.eye(40)
        return (np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)) / 2

    numerical = [(surprise(logs + 1e-5 * axis) - surprise(logs - 1e-5 * axis)) / 2e-5 for axis in np.eye(10)]
    np.testing.assert_allclose(
        kernel(logs).gradient(points, y, points.products(points, np.float32)), numerical, atol=0.02
    )


def test_a_postcode_with_no_sales_borrows_from_its_wider_area(town):
    area = town.id % 2
    fit(town.assign(zip=np.where(area, 98_100, 2_100) + town.id % 90, price=town.price * np.where(area, 2, 1)))
    assert log_ratio(value(town.assign(zip="98199")).price, value(town.assign(zip="02199")).price).mean() > 0.5
    made = learn(Postcodes(), homes(categories={"postcode": ["n1 9gu", "n1 9gt", "n1 8aa", "n1 8ab"]})).categories
    assert made["(postcode less 1)"].tolist() == ["n19g*", "n19g*", "n18a*", "n18a*"]


def test_words_count_without_a_store(town):
    sunny = np.random.default_rng(0).random(200) < 0.5
    town = town.assign(price=town.price * np.where(sunny, 1.5, 1))
    texts = [f"home number {at} with {'a lake view' if lake else 'two sheds'}" for at, lake in enumerate(sunny)]
    assert rmsle(fit(town.assign(remarks=texts))) < 0.5 * rmsle(fit(town, out="plain"))
    with pytest.raises(InputError, match='lacks "remarks"'):
        value(town)


def test_a_few_wild_prices_do_not_bend_the_model():
    sales, new = market(), market(seed=1)
    fit(sales, ALL)
    clean = value(new).price
    outcome = fit(
        sales.assign(price=sales.price * np.select([sales.id % 100 == 1, sales.id % 100 == 2], [100, 0.05], 1)), ALL
    )
    assert np.abs(log_ratio(value(new).price, clean)).mean() < 0.015
    assert rmsle(outcome) > 0.3  # they still count in the score


@pytest.mark.parametrize("emptied", [["area"], ["view"], ["latitude", "longitude"]], ids="+".join)
def test_a_column_that_is_empty_at_prediction_time_does_not_bias_the_values(emptied):
    def with_extras(sales):
        garage, view = sales.id % 5 > 0, (sales.id % 7 < 2).astype(int)
        return sales.assign(
            garage=np.where(garage, "yes", ""), view=view, price=sales.price * np.exp(0.3 * garage + 0.4 * view)
        )

    fit(with_extras(market()), ALL)
    new = with_extras(market(seed=1))
    without = value(new.assign(**dict.fromkeys(emptied, "")))
    assert abs(log_ratio(without.price, value(new).price).mean()) < 0.03
    assert f"{emptied[0]} is empty" in without["flags"][0]
    assert without.fsd.mean() > 1.3 * value(new).fsd.mean()


@pytest.mark.parametrize("change", [{"date": pd.NaT}, {"status": "Active"}], ids=["undated", "unsold"])
def test_prices_that_are_not_dated_sales_are_valued_and_not_learned_from(change):
    sales = market().assign(status="Sold")
    asked = market(90, seed=1).assign(status="Sold").assign(price=9e5, **change)
    outcome = fit(pd.concat([sales, asked]))
    assert outcome.predictions.id.astype(int).tolist() == asked.id.tolist()
    assert len(pd.read_csv("model/left_out.csv")) == 90
    assert outcome.oof.equals(fit(sales).oof)
    assert "the date is far before the training data" in value(sales[:1], as_of="2005-01-01")["flags"][0]


def test_a_value_at_a_past_date_looks_up_no_later_sale():
    rows = homes(300)
    days, places = 18_000 + 3.0 * np.arange(300), 47 + np.random.default_rng(0).random((300, 2)) / 50
    rows = learn(SaleDate(), replace(rows, places=places).on_days(days)).with_signals({"baseline": np.zeros(300)})
    subjects = replace(rows, homes=np.full(300, "", dtype=object))

    def premiums(y):
        learn(step := Neighbours(SETTINGS.neighbours), rows, y)
        return step.transform(subjects).signals["nearest 40 premium"]

    changed = np.flatnonzero(premiums(np.zeros(300)) != premiums(np.arange(300) == 120))
    assert changed.min() == 120


def test_a_model_trained_until_a_date_has_seen_nothing_later():
    sales = market()
    late = sales.date > "2022-06-30"
    outcome = fit(sales.assign(price=sales.price * np.where(late, 5, 1)), until="2022-06-30")
    assert outcome.predictions.id.astype(int).tolist() == sales.id[late].tolist()
    assert outcome.holdout_scores["final"]["rmsle"] == pytest.approx(np.log(5), abs=0.1)
    assert not outcome.predictions["flags"].str.contains("later sales").any()
    fit(sales[~late], out="earlier")
    np.testing.assert_allclose(outcome.predictions.price, value(sales[late], "earlier").price, rtol=1e-9)
    with pytest.raises(InputError, match="--until needs sale dates"):
        fit(sales.drop(columns="date"), until="2022-06-30")


def test_a_few_dated_sales_get_no_index_and_ranges_that_hold():
    new, covered = market(100, seed=99), []
    for seed in range(5):
        outcome = fit(market(12, seed=seed))
        assert (outcome.scheme[:6], outcome.model.pipeline.step(Market)) == ("5-fold", None)
        valued = value(new)
        covered.append(new.price.between(valued.low, valued.high).mean())
    assert np.mean(covered) > 0.8


@pytest.mark.parametrize("written", ["swapped", "across the antimeridian", "from 0 to 360"])
def test_a_place_is_the_same_however_its_degrees_are_written(written):
    def rewritten(homes):
        if written == "swapped":
            return homes.assign(latitude=homes.longitude, longitude=homes.latitude)
        if written == "from 0 to 360":
            return homes.assign(longitude=homes.longitude + 360)
        return homes.assign(longitude=(homes.longitude + 301.93 + 180) % 360 - 180)

    sales, new = market(300).drop(columns="date"), market(40, seed=1)
    fit(sales, {"learners": [RIDGE]})
    plain = predict("model", new, comps=1)
    fit(rewritten(sales), {"learners": [RIDGE]})
    for table in [rewritten(new)] if "across" in written else [rewritten(new), new]:
        found = predict("model", table, comps=1)
        np.testing.assert_allclose(found.values.price, plain.values.price, rtol=1e-3)
        np.testing.assert_allclose(found.comps.distance_km, plain.comps.distance_km, atol=0.002)
