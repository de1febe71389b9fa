"""Time and place, each planted in a market and then looked for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from tests.train.conftest import ALL, RIDGE, fit, log_ratio, market, rmsle, value
from tests.train.features.rows import SETTINGS, homes, learn
from train.features.baseline import Baseline
from train.features.history import History
from train.features.neighbours import Neighbours
from train.features.sale_time import SaleTime
from train.valuation import predict


def test_the_index_follows_prices_and_not_the_mix_of_homes_sold():
    sales = market(growth=0.1)
    grown = np.where(sales.date > "2021-07-01", 1.6, 1)
    index = fit(sales.assign(area=sales.area * grown, price=sales.price * grown**0.7)).model.calendar.index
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
    rows = learn(SaleTime({}), rows).with_signals(learn(Baseline(), rows).signals)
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


def test_a_value_at_a_past_date_looks_up_no_later_sale():
    rows = homes(300)
    days, places = 18_000 + 3.0 * np.arange(300), 47 + np.random.default_rng(0).random((300, 2)) / 50
    rows = learn(SaleTime({}), replace(rows, places=places).on_days(days)).with_signals({"baseline": np.zeros(300)})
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
    with pytest.raises(InputError, match="after a date needs sale dates"):
        fit(sales.drop(columns="date"), until="2022-06-30")


def test_a_few_dated_sales_get_no_index_and_ranges_that_hold():
    new, covered = market(100, seed=99), []
    for seed in range(5):
        outcome = fit(market(12, seed=seed))
        assert (outcome.scheme[:6], outcome.model.calendar.index) == ("5-fold", None)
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


def test_the_month_of_sale_does_not_wrap_round_after_the_last_year():
    sales = market(growth=0.2)
    as_numbers = {"learners": [RIDGE], "roles": {"YrSold": "number"}}
    fit(sales.drop(columns="date").assign(YrSold=sales.date.dt.year, MoSold=sales.date.dt.month), as_numbers)
    december, january = (
        value(sales[:9].assign(YrSold=year, MoSold=month)).price for year, month in [(2022, 12), (2023, 1)]
    )
    np.testing.assert_allclose(january, december)
