import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.tables.numbers import NumberColumn


def column(*cells, name="x"):
    return NumberColumn(pd.Series(cells, dtype="str", name=name))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$1,250,000", 1_250_000),
        ("€ 1,740,000 kosten koper", 1_740_000),
        ("1.250.000,50 €", 1_250_000.5),
        ("1\u202f250 000", 1_250_000),
        ("CHF 1'250'000.-", 1_250_000),
        ("12,50,000", 1_250_000),
        ("$1.2M", 1_200_000),
        ("450k", 450_000),
        ("$400-500k", 450_000),
        ("120 m²", 120),
        ("120 m", 120),
        ("2100 - 2850", 2475),
        ("10 TO 12", 11),
        ("61 years 06 months", 61.5),
        ("Before 1906", 1906),
        ("3 rooms (2 bedrooms)", 3),
        ("2,5", 2.5),
        ("(1,200.50)", -1200.5),
        ("−3", -3),
        ("3-", -3),
        ("１２３", 123),
        ("1.5e3", 1500),
        ("5%", 5),
        ("N/A", np.nan),
        ("inf", np.nan),
        ("1e999", np.nan),
        ("108A", np.nan),
        ("1.2.3", np.nan),
    ],
)
def test_spellings(cell, value):
    np.testing.assert_equal(column(cell).values("point", None), [value])


def test_other_units_are_converted_to_the_commonest_or_the_remembered_one():
    assert column("5000 sqft", "6000 sq ft", "0.5 acres").values("point", None)[2] == pytest.approx(21_780)
    assert column("100 m²").values("point", "sqft")[0] == pytest.approx(1076.39, abs=0.01)
    assert column("900", "950", "100Sq. Meter", name="total_sqft").values("point", None)[2] == pytest.approx(
        1076.39, abs=0.01
    )


@pytest.mark.parametrize(
    ("cells", "numeric"),
    [
        (["2 BHK", "4 Bedroom", "3 BHK"], True),
        (["1 story", "2 stories"], True),
        (["4 ROOM"] * 15 + ["EXECUTIVE"], False),
        (["1Story", "2Story", "1.5Fin"], False),
        (["1 Oak St", "2 Elm St", "3 Ash Rd", "4 Fir Rd"], False),
        (["1", "2", "3", "4", "five"], True),
    ],
)
def test_numbers_are_told_from_labels(cells, numeric):
    assert column(*cells).is_numeric() == numeric


@given(st.lists(st.integers(0, 10**11), min_size=1, max_size=5), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_column_shows_its_own_decimal_mark(cents, marks):
    cells = column(*(f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents))
    (mark,) = cells.decimal_votes()
    np.testing.assert_allclose(cells.values(mark, None), np.array(cents) / 100)
