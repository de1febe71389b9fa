from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.errors import InputError
from tests.train.features.rows import SETTINGS, homes, learn
from train.features.agreement import Agreement
from train.features.baseline import Baseline
from train.features.columns import Levels, Numbers
from train.features.domain import Domain
from train.features.embeddings import Embeddings
from train.features.formulas import evaluate
from train.features.id_neighbours import IdNeighbours
from train.features.polynomial import Polynomial
from train.features.sale_time import SaleTime
from train.features.target_encoding import TargetEncoding
from train.features.views import LinearView

KAGGLE = "TotalBsmtSF,1stFlrSF,2ndFlrSF,OverallQual,YearBuilt,YearRemodAdd,YrSold,FullBath,HalfBath"
DE_COCK = "Total Bsmt SF,1st Flr SF,2nd Flr SF,Overall Qual,Year Built,Year Remod/Add,Yr Sold,Full Bath,Half Bath"


@pytest.mark.parametrize("names", [KAGGLE, DE_COCK, KAGGLE.replace("OverallQual", "Note")])
def test_domain_features_by_name_or_by_mapping(names):
    values = [[800, np.nan], [900, 1000], [700, 0], [7, 5], [1990, 1950], [2000, 0], [2008, 2010], [2, 1], [1, 0]]
    rows = homes(
        numbers=dict(zip(names.split(","), values, strict=True)),
        categories={"Pool": ["ex", ""], "Kitchen": ["gd", "ta"]},
    )
    mapped = {"quality": "note"} if "Note" in names else {}
    made = learn(Domain(mapped), rows).numbers
    assert {name: values.tolist() for name, values in made.items() if name.startswith("(")} == {
        "(total area)": [2400, 1000],
        "(quality x total area)": [16_800, 5_000],
        "(age at sale)": [18, 60],
        "(years since remodel)": [8, 60],
        "(total baths)": [2.5, 1],
        "(rank of Kitchen)": [4, 3],
    }


def test_a_home_without_a_year_of_sale_is_valued_in_the_latest_month():
    step = SaleTime({})
    learn(step, homes(numbers={"YrSold": [2006, 2010, 2010], "MoSold": [12, 7, 2]}))
    filled = step.transform(homes(numbers={"YrSold": [np.nan], "MoSold": [np.nan]})).numbers
    assert (filled["YrSold"][0], filled["MoSold"][0]) == (2010, 7)


def test_formulas_are_arithmetic_on_columns():
    numbers = {"Lot Size": np.array([100.0, 50]), "beds": np.array([4.0, 0])}
    np.testing.assert_equal(evaluate("f", "-sqrt(`lot size`) / beds + max(2, 1) ** 2", numbers), [1.5, np.nan])


@pytest.mark.parametrize(
    "formula", ["__import__('os')", "beds.real", "beds[0]", "lambda: 1", "log(beds, beds)", "1 +", "price"]
)
def test_anything_else_is_refused(formula):
    with pytest.raises(InputError, match=r"features\.formulas\.f"):
        evaluate("f", formula, {"beds": np.ones(2)})


def test_numbers_are_logged_filled_and_flagged_from_training_rows():
    step = Numbers(SETTINGS.columns.skew)
    learn(step, homes(numbers={"lot": [1, 2, 3, 4, 500, np.nan], "rooms": [1, 2, 3, 4, 5, 6]}))
    made = step.transform(homes(numbers={"lot": [np.nan, 99], "rooms": [np.nan, 9]})).numbers
    np.testing.assert_allclose(made["lot"], np.log1p([3, 99]))
    assert (made["rooms"].tolist(), made["(lot is missing)"].tolist()) == ([3.5, 9], [1, 0])


def test_a_missing_label_is_a_level_and_an_unseen_one_is_not():
    step = Levels()
    learn(step, homes(categories={"c": ["", "", "", "02134", "02134", "b"]}))
    assert step.levels_["c"].tolist() == ["None", "02134", "b"]
    assert step.transform(homes(categories={"c": ["", "2134", "new"]})).categories["c"].tolist() == [0, 1, -1]


def test_linear_inputs_are_clipped_to_the_training_range():
    inputs = LinearView().fit(homes(numbers={"area": [50, 100, 150]}))
    wild, largest = inputs.numbers(homes(numbers={"area": [1e9, 150]}))
    assert wild == largest


def encoded(labels, y):
    return learn(TargetEncoding(SETTINGS.target_encoding), learn(Levels(), homes(categories={"c": labels})), y).signals[
        "level of c"
    ]


@given(st.lists(st.sampled_from("abcde"), min_size=6, max_size=40), st.integers(0, 5))
def test_a_rows_encoding_never_depends_on_its_own_target(labels, row):
    y = np.random.default_rng(0).normal(size=len(labels))
    assert encoded(labels, y)[row] == encoded(labels, y + 100 * (np.arange(len(y)) == row))[row]


def test_a_level_of_two_homes_tells_nothing_and_a_common_one_does():
    values = encoded(["pair"] * 2 + ["dear"] * 50 + ["cheap"] * 50, [9, 9] + [1] * 50 + [-1] * 50)
    assert values[:2].tolist() == [0, 0]
    assert values[2:52].min() > 0.4 > -0.4 > values[52:].max()


@pytest.mark.parametrize("order", ["planted", "random", "sorted by price", "sorted within districts"])
def test_id_neighbours_switch_on_only_for_real_autocorrelation(order):
    random = np.random.default_rng(0)
    y = np.sin(np.arange(400) / 15) + random.normal(0, 0.3, 400)
    y = {
        "planted": y,
        "random": random.permutation(y),
        "sorted by price": np.sort(y),
        "sorted within districts": (
            np.sort(random.permutation(y).reshape(20, 20)) * np.tile([[1], [-1]], (10, 1))
        ).ravel(),
    }[order]
    signals = learn(IdNeighbours(SETTINGS.id_neighbours.model_copy(update={"enabled": "auto"})), homes(400), y).signals
    assert bool(signals) == (order == "planted")
    assert not signals or np.corrcoef(signals["id neighbours"], y)[0, 1] > 0.8


def test_id_neighbours_show_a_row_neither_its_own_home_nor_a_later_sale():
    step = IdNeighbours(SETTINGS.id_neighbours.model_copy(update={"enabled": True, "k": 1}))
    rows = replace(homes(5), groups=np.array([0, 1, 1, 2, 3])).on_days(np.array([1.0, 2, 3, 9, 1]))
    y = np.array([10, 20, 30, 40, 50])
    assert (learn(step, rows, y).signals["id neighbours"] + y.mean())[1:3].tolist() == [10, 10]


@pytest.mark.parametrize(("weights", "first"), [("plain", 30), ("distance", (20 + 40 / 3) / (1 + 1 / 3))])
def test_id_neighbours_leave_out_the_row_itself_and_far_ids(weights, first):
    step = IdNeighbours(SETTINGS.id_neighbours.model_copy(update={"enabled": True, "k": 2, "weights": weights}))
    y = np.array([1000, 20, 40, 70, 90])
    assert learn(step, homes(ids=[1, 2, 4, 20, 30]), y).signals["id neighbours"][0] + y.mean() == pytest.approx(first)
    assert np.isnan(step.transform(homes(ids=[25, 500, "A7"])).signals["id neighbours"]).tolist() == [False, True, True]


def test_pruning_keeps_the_component_that_the_columns_lack_and_drops_noise():
    random = np.random.default_rng(0)
    scores = random.normal(size=(400, 12)) * np.linspace(4, 1, 12) ** 2
    area, hidden = scores[:, 0] / 16, scores[:, 6] / scores[:, 6].std()
    vectors = {
        "photos/useful": scores.astype(np.float16),
        "photos/noise": random.normal(size=(400, 12)).astype(np.float16),
    }
    step = Embeddings(SETTINGS.embeddings)
    y = 3 * area + hidden + random.normal(0, 0.3, 400)
    made = learn(step, learn(Baseline(), homes(numbers={"area": area}, vectors=vectors), y), y)
    components = [values for name, values in made.numbers.items() if "photos" in name]
    assert (step.kept, len(components)) == (["photos/useful"], 3)
    assert abs(np.corrcoef(components[0], hidden)[0, 1]) > 0.7
    assert "Dropped, as they did not improve validation: photos/noise." in step.notes()


def test_agreement_is_the_cosine_of_photos_and_title():
    vectors = {"photos/clip": np.array([[0.5, 0], [0.5, 0]]), "texts/clip/title": np.array([[0.6, 0.8], [np.nan] * 2])}
    made = learn(Agreement(), homes(2, vectors=vectors)).vectors
    np.testing.assert_allclose(made["agreement/texts/clip/title"].ravel(), [0.6, np.nan], rtol=1e-6)


def test_polynomial_features_multiply_the_strongest_numbers():
    rows = homes(numbers={"a": [-1, 1, -1, 1], "b": [-1, -1, 1, 1], "weak": [1, -1, -1, 1]})
    made = learn(Polynomial(SETTINGS.polynomial.model_copy(update={"columns": 2})), rows, [-3, 1, -1, 3]).numbers
    assert list(made)[3:] == ["(a x a)", "(a x b)", "(b x b)"]
    assert made["(a x b)"].tolist() == [1, -1, -1, 1]
