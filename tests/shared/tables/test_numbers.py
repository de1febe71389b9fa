import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from babel.numbers import format_compact_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.errors import InputError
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
        ("±0 %", 0),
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
        (["1 room", "3 rooms (2 bedrooms)", "4 rooms (3 bedrooms)"], True),
        (["1", "2", "3", "4", "5 or more"], True),
        (["1 Covered", "1 Open", "2 Covered", "2 Open"], False),
        (["2 bedroom flat", "2 bedroom detached house", "3 bedroom flat"], False),
        ([f"{900 + at} sqft flat in {letter}town" for at, letter in enumerate("abcdefghijklmnop")], False),
        (["01 ONE FAMILY", "02 TWO FAMILY", "13 CONDOS"], False),
        (["0", "1", "2", "3", "21-25 arası"] * 9, False),
        ([f"{300 + at} zł" for at in range(40)] + ["Zapytaj"] * 20 + ["brak"] * 5, True),
        (["1", "2", "3", "ground"] * 20, False),
        ([f"{3 + at} bigha" for at in range(40)] + ["45 biswa"] * 20, True),
    ],
)
def test_numbers_are_told_from_labels(cells, numeric):
    assert column(*cells).is_numeric() == numeric


@given(st.lists(st.integers(0, 10**11), min_size=1, max_size=5), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_column_shows_its_own_decimal_mark(cents, marks):
    cells = column(*(f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents))
    (mark,) = cells.decimal_votes()
    np.testing.assert_allclose(cells.values(mark, None), np.array(cents) / 100)


def read(*cells, name="x"):
    """As training does: in the column's own decimal mark and unit."""
    cells = column(*cells, name=name)
    votes = cells.decimal_votes()
    return cells.values(max(votes, key=votes.get, default="point"), cells.unit())


AMOUNTS = [
    {"850 triệu": 850e6, "2,10 tỷ": 2.1e9, "2 tỷ 300 triệu": 2.3e9},
    {"R$ 720 mil": 720e3, "R$ 2,99 milhões": 2.99e6, "R$ 1 milhão": 1e6, "R$ 1,2 mi": 1.2e6},
    {"720 mil €": 720e3, "1,2 M€": 1.2e6},
    {"$1.5 mil": 1.5e6, "$850k": 850e3},
    {"â‚¹51.1 Lac": 51.1e5, "₹1.2 Cr": 1.2e7, "Rs.45 L": 45e5, "85 Lac - 1.15 Cr": 1e7},
    {"6,5 млн руб.": 6.5e6, "950 тыс. руб.": 950e3, "6 550 000 ₽": 6.55e6},
    {"1,2 Mio. €": 1.2e6, "450.000,- €": 450e3, "EUR 380 Tsd.": 380e3},
    {"Rp 850 juta": 850e6, "Rp 1,5 miliar": 1.5e9, "Rp 1,2 M": 1.2e9, "Rp950jt": 950e6},
    {"7300万円": 7300e4, "1億280万円": 10280e4, "2億円": 2e8, "1億2千万円": 1.2e8, "9999万5000円": 99_995_000},
    {"3억 5,000만": 3.5e8, "9,500만원": 9.5e7, "12억": 12e8},
    {"3.5 ล้านบาท": 3.5e6, "950,000 บาท": 950e3},
    {"45 लाख": 45e5, "1.2 करोड़": 1.2e7},
    {"450 000 zł": 450e3, "1,2 mln zł": 1.2e6, "380 tys. PLN": 380e3},
    {"RM 450,000": 450e3, "RM1.2M": 1.2e6},
    {"R 1 250 000": 1.25e6, "R950,000": 950e3},
    {"450000": 450e3, "1.2m": 1.2e6, "£975,000 ONO": 975e3},
    {"$850M": 850e6, "$1.2B": 1.2e9},
    {"£1,200 pcm": 1200, "£900 per month": 900, "£12,000 pa": 1000, "£300 pw": 300 * 365.25 / 7 / 12},
    {"900 €/Monat": 900, "800 € pro Monat": 800, "12.000 € pro Jahr": 1000},
    {"$90 per night": 90, "$100/night": 100, "$700 a week": 100},
    {"10 Marla": 10, "17 Marla": 17, "1.0 Kanal": 20},
    {"99 m²": 99, "80㎡": 80, "30坪": 99.17355, "70 кв. м": 70, "0,5 гектара": 5000, "60 meter persegi": 60},
    {"800 m": 800, "300 m": 300, "1.5 km": 1500},
    {"3 ans": 3, "5 ans": 5, "6 mois": 0.5},
    {"9,500": 9500, "7,200": 7200, "12,000": 12_000, "0.5 acres": 21_780, "1 acre": 43_560},
    {"2 BHK": 2, "4 Bedroom": 4, "1 RK": 1},
    {"1 quarto": 1, "5 quartos": 5},
    {"1 pokój": 1, "3 pokoje": 3, "5 pokoi": 5},
    {"900 sqft": 900, "950 sqft": 950, "100 sqyrd": 900},
    {"14억 2,000": 14.2e8, "9억": 9e8, "3억 500": 3.05e8},
    {"11 tỷ 350": 11.35e9, "7 tỷ": 7e9, "850 triệu": 850e6},
    {"€ 400,000 kosten koper": 400e3, "€ 1,900,000 vrij op naam": 1.9e6},
    {"3 bigha": 3, "150 bigha": 150},
]


@pytest.mark.parametrize("amounts", AMOUNTS, ids=lambda amounts: next(iter(amounts)))
def test_scales_and_units_are_converted_and_a_later_row_reads_as_in_training(amounts):
    cells = column(*amounts)
    assert cells.is_numeric()
    assert cells.share_read() == 1
    np.testing.assert_allclose(read(*amounts), list(amounts.values()))
    mark = max(cells.decimal_votes() or ["point"])
    for cell, amount in amounts.items():
        assert column(cell).values(mark, cells.unit()) == pytest.approx([amount])


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("$450,000", "€400,000"),
        ("450,000 USD", "500,000 CAD"),
        ("3 bigha", "45 biswa"),
        ("40 bigha", "45 biswa"),
        ("450,000", "12 zork"),
        ("1.2 tỷ", "850"),
        ("2.1 tỷ", "50 triệu/m²"),
        ("450,000", "£1,200 pcm"),
        ("40", "0.5 acres"),
        ("120 m²", "3 km"),
    ],
)
def test_what_cannot_be_converted_stops_the_run_unless_it_is_a_stray(usual, other):
    with pytest.raises(InputError, match=re.escape(f'"{other}"')) as refusal:
        read(*[usual] * 60, *[other] * 40, name="size")
    assert refusal.value.column == "size"
    assert "size=category" in str(refusal.value)
    assert f'"{usual}"' in refusal.value.problem
    assert np.isnan(read(*[usual] * 99, other)).tolist() == [False] * 99 + [True]


@pytest.mark.parametrize(
    ("trained", "later", "value"),
    [
        ("500000", "R$ 450 mil", 450e3),
        ("500000", "1.2m", 1.2e6),
        ("8000", "1 acre", 43_560),
        ("0.5", "1 acre", 1),
        ("120", "120 m²", 120),
        ("120", "45 m²", 45),
        ("120", "600 m²", 600),
        ("800", "300 m", 300),
        ("2", "7 Zimmer", 7),
    ],
)
def test_the_size_of_bare_numbers_in_training_settles_a_later_row(trained, later, value):
    assert column(later).values("point", column(trained).unit()) == pytest.approx([value])


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        ("$450,000", "€400,000"),
        ("900 sqft", "3 bigha"),
        ("720 mil", "1,2 milhões"),
        ("450", "450k"),
        ("8000", "3 bigha"),
        ("30", "2 years"),
    ],
)
def test_a_later_row_on_another_scale_is_refused(trained, later):
    with pytest.raises(InputError, match=later):
        column(later).values("point", column(trained).unit())


@pytest.mark.parametrize(
    ("cell", "unit"), [("45 m³", "m"), ("£45 pcm", "month"), ("$45/sqft", "sqft"), ("45 BHK", "m2")]
)
def test_a_unit_that_an_older_model_took_from_the_header_still_reads_its_cells(cell, unit):
    assert column(cell).values("point", unit) == [45]


def test_the_header_names_the_unit_of_bare_numbers():
    assert read("2", "3", "4", "43560 sqft", name="Lot (acres)")[3] == pytest.approx(1)
    assert column(name="Lot (sq ft)").unit() == "sqft"


LABELS = [
    "108A",
    "12B",
    "4F",
    "2nd",
    "R1",
    "RM 4",
    "E101",
    "zone 3",
    "2室1厅",
    "2 tỷ 5",
    "2 tỷ 50",
    "600-12",
    "5/10",
    "..0012",
]


@pytest.mark.parametrize("cell", [*LABELS, "-34.6,-58.4", "2024-01-31"])
def test_labels_give_no_number(cell):
    assert column("101", "102", "103", cell).share_read() == 0.75


def test_plain_and_english_columns_do_not_load_cldr(monkeypatch):
    monkeypatch.setattr("shared.tables.amount_words._cldr_words", None)
    for cells in (["1", "2.5"], ["$1.2M", "$450k"], ["4 ROOM"], ["10 TO 12"], ["61 years 04 months"], ["£300 pw"]):
        assert np.isfinite(read(*cells)).all()


PIECES = ["1", "250", "0", "1e999", ",", ".", " ", "-", "/", "(", ")", "m", "M", "mil", "k", "億", "万", "$", "€", "R"]
PIECES += ["acre", "pw", "years", "to", "x", "²", "â‚¹", "٣"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), max_size=6))
def test_any_cells_are_read_or_refused(cells):
    numbers = column(*cells)
    numbers.is_numeric()
    numbers.decimal_votes()
    numbers.either_way()
    assert 0 <= numbers.share_read() <= 1
    with suppress(InputError):
        assert not np.isinf(numbers.values("point", numbers.unit())).any()


@pytest.mark.parametrize(
    "language", ["de", "es", "fr", "hi", "id", "ja", "ko", "pl", "pt", "ru", "th", "tr", "vi", "zh"]
)
def test_amounts_written_by_babel_are_read_back(language):
    amounts = np.random.default_rng(0).integers(20, 990, 40) * 10_000
    cells = [format_compact_decimal(each, format_type="long", locale=language, fraction_digits=2) for each in amounts]
    np.testing.assert_allclose(read(*cells), amounts)
