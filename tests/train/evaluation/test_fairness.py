import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from shared.tables.listings import Listings
from train.evaluation.fairness import findings, group_gaps, read_groups

GROUPS = np.where(np.arange(1_000) < 300, "b", "a")


def gaps(seed, shift=0.0, spread=1.0):
    errors = np.random.default_rng(seed).laplace(0, 0.09, 1_000)
    value = np.exp(np.where(GROUPS == "b", spread * errors + shift, errors))
    values = {"actual": np.ones(1_000), "value": value, "low": 0.8 * value, "high": 1.25 * value}
    return group_gaps(pd.DataFrame(values), pd.DataFrame({"g": pd.Categorical(GROUPS)}), relative=True)


def test_an_undervalued_group_is_named_once_with_an_interval_that_holds_the_truth():
    found = gaps(0, shift=np.log(0.95))
    (finding,) = findings(found, relative=True)
    assert finding.startswith('The 300 sales with g "b" are valued') and "lower" in finding
    bias = next(each.gap for each in found if (each.group, each.measure) == ("b", "bias"))
    assert bias.low < -0.05 < bias.high < 0


def test_a_group_with_larger_errors_is_marked_in_all_that_follows_from_them():
    marked = {(each.group, each.measure) for each in gaps(0, spread=2) if each.marked}
    assert marked == {("b", name) for name in ("median_error", "over20", "under20", "coverage")}


def test_groups_that_are_alike_are_left_alone():
    assert sum(bool(findings(gaps(seed), relative=True)) for seed in range(20)) <= 1


def test_groups_are_labels_in_any_case_or_bands_of_a_number():
    table = pd.DataFrame({"race": ["Black", "black ", "White", "n/a"] * 50, "pct": np.arange(200) / 2})
    listings = Listings.read([table.assign(name=[f"n{row}" for row in range(200)])])
    groups = read_groups(listings, ["race", "pct"])
    assert groups.race.value_counts().to_dict() == {"Black": 100, "White": 50}
    assert groups.pct.value_counts(sort=False).tolist() == [50] * 4
    with pytest.raises(InputError, match="200 groups"):
        read_groups(listings, ["name"])
