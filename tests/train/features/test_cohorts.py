import numpy as np

from tests.train.conftest import GP, LIGHTGBM, RIDGE, fit, rmsle, value
from tests.train.roles.conftest import ROWS, market
from train.features.cohorts import Cohorts

HOMES = market()[0]
RANDOM = np.random.default_rng(4)
BLOCK = RANDOM.integers(0, 70, ROWS)
AS_NUMBER = {"roles": {"c": "number"}, "learners": [LIGHTGBM, GP, RIDGE]}


def test_homes_that_share_a_number_share_its_premium():
    table = HOMES.assign(c=BLOCK, price=HOMES.price * np.exp(RANDOM.normal(0, 0.3, 70)[BLOCK]))
    without = fit(table, AS_NUMBER | {"features": {"cohorts": {"enabled": False}}})
    outcome = fit(table, AS_NUMBER)
    assert [cohort.column for cohort in outcome.model.pipeline.features.step(Cohorts).cohorts_] == ["c"]
    assert rmsle(outcome) < 0.85 * rmsle(without)
    assert value(table[:1].assign(c=10.5)).price.notna().all()


def test_a_number_that_says_nothing_makes_no_cohort():
    assert not fit(HOMES.assign(c=BLOCK), AS_NUMBER).model.pipeline.features.step(Cohorts)


def test_a_linear_model_follows_a_bend():
    bent = HOMES.assign(price=HOMES.price * np.exp(np.abs(HOMES.built - 1975) / 40))
    assert rmsle(fit(bent, {"learners": [RIDGE]})) < 1.1 * rmsle(fit(HOMES, {"learners": [RIDGE]}))
