from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.train.monitoring.conftest import EARLIER, steady
from train.job import monitor
from train.monitoring.score_alerts import score_alerts
from train.monitoring.shifts import STRANGE, Shift

LATER = steady(1_000, 1).assign(side=np.where(np.arange(1_000) < 300, "b", "a"))


def test_a_steady_market_is_quiet_in_19_of_20_samples(model):
    found = monitor(model, steady(10_000, 2), out=None)
    card = found.scorecard
    assert found.alerts == []
    samples = (np.random.default_rng(seed).choice(10_000, 1_000, replace=False) for seed in range(20))
    cards = (replace(card, values=card.values.take(rows), areas=card.areas.take(rows)) for rows in samples)
    assert sum(bool(score_alerts(each, found.promised)) for each in cards) <= 1


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"price": LATER.price * 0.95}, "too high on the 1,000 sales"),
        ({"price": LATER.price * np.where(LATER.date > "2024-03-01", 0.94, 1)}, "in the last 30 days"),
        ({"price": LATER.price * np.where(LATER.district == "Quarter 3", 1.1, 1)}, 'low for district "Quarter 3"'),
        ({"price": LATER.price / np.where(LATER.side == "b", 0.95, 1)}, 'side "b" are valued'),
        ({"price": LATER.price * np.random.default_rng(9).lognormal(0, 0.15, 1_000)}, "validation promised"),
        ({"sqft": (LATER.sqft / 10.764).round(), "price": None}, "as if square metres were given for square feet"),
        ({"sqft": LATER.sqft.where(LATER.index >= 100, 150), "price": None}, '"sqft" is unlike nearly every'),
        ({"baths": None}, '"baths" is empty for 100%'),
        ({"latitude": LATER.latitude.where(LATER.index >= 100, 10)}, "10% of the listings get no value"),
    ],
)
def test_a_planted_fault_is_caught(model, changed, words):
    alerts = monitor(model, LATER.assign(**changed), group="side", out=None).alerts
    assert [alert for alert in alerts if words in alert], alerts


def test_drift_is_weighed_by_what_it_does_to_values(model):
    roll = LATER.drop(columns="price").assign(colour="red", sqft=(LATER.sqft * 0.8).round())
    found = monitor(model, roll, out=None)
    drift = found.drift.set_index("input")
    assert (found.scorecard, found.drifted, drift.index[0]) == (None, ["sqft"], "sqft")
    assert drift.differing["colour"] > drift.differing["sqft"]
    assert drift.moves_average["sqft"] == pytest.approx(-0.2, abs=0.04)


def test_new_buildings_are_not_strange():
    before = np.random.default_rng(0).integers(1900, 2007, 2_000).astype(float)
    now = np.r_[before[:900], np.full(100, 2008.0)]
    assert Shift.of_numbers(before, now).rise(STRANGE) > 0.05
    assert Shift.of_numbers(before, now, grows=True).rise(STRANGE) == 0


def test_values_that_become_prices_look_like_chasing(model):
    values = monitor(model, LATER, out=None).values.value
    alerts = monitor(model, LATER.assign(price=LATER.price.where(LATER.index >= 200, values)), out=None).alerts
    assert "sales chasing" in alerts[-1]


def test_only_new_and_real_sales_are_scored(model):
    later = LATER[:200].assign(status="Sold")
    later.loc[0, "price"] = 1
    later.loc[1, "status"] = "Active"
    later.loc[2, "price"] = np.nan
    found = monitor(model, [pd.concat([EARLIER[:300], later]), later[190:]], out=None)
    assert (found.scorecard.overall["sales"], found.trained_on.overall["sales"]) == (197, 300)
    assert found.review.reason.tolist() == ["a zero or nominal price"]


def test_a_fall_in_the_last_month_is_named_at_its_own_size(model):
    later = steady(900, 3)
    last = later.date > later.date.max() - pd.Timedelta(days=30)
    alerts = monitor(model, later.assign(price=later.price * np.where(last, 0.7, 0.95)), out=None).alerts
    assert any("in the last 30 days" in alert for alert in alerts)


def test_prices_that_are_all_nominal_raise_an_alert(model):
    assert "Every price is nominal" in " ".join(monitor(model, steady(50, 3).assign(price=0), out=None).alerts)


def test_rare_labels_are_no_stranger_in_a_later_sample():
    labels = np.random.default_rng(0).integers(0, 1_500, 4_000).astype(str).astype(object)
    shift = Shift.of_labels(labels[:2_000], labels[2_000:])
    assert not shift.rise(STRANGE) and not shift.sure
