import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.store.texts import MAX_CHARACTERS, format_1_text, prepared_text

PRICES = ["${:,}", "£{}", "{:,} USD", "{} euros", "EUR {:,}", "asking {}", "Sold for {:,}", "price: {}", "{:,}"]


@given(st.integers(10_000, 9_999_999), st.sampled_from(PRICES))
def test_a_text_says_nothing_of_its_price(price, spelling):
    assert prepared_text(f"Nice home, {spelling.format(price)}, call") == prepared_text(
        f"Nice home, {spelling.format(55_555)}, call"
    )


@pytest.mark.parametrize("amount", ["450k", "$1.2M", "1.2 million", "450 000 €", "$95", "320万"])
def test_short_amounts_are_masked(amount):
    assert prepared_text(f"Only {amount} today") == "Only [price] today"


@pytest.mark.parametrize(
    "text", ["3 bed, 12,500 sq ft lot", "Built in 1925, 4K TV", "Offers 3 bedrooms", "2 floors 4 cars"]
)
def test_other_numbers_stay(text):
    assert prepared_text(text) == text


def test_markup_spacing_and_length_do_not_count():
    assert prepared_text("<p>Cafe\u0301 &amp;\r\n garden</p>") == "Café & garden"
    assert prepared_text("N/A") == ""
    assert len(prepared_text("word " * 100_000)) <= MAX_CHARACTERS


AMOUNTS = [
    "40 Lac",
    "40 Lakh",
    "₹40 Lac",
    "₹1.2 Cr",
    "₹40 L",
    "4,5 tỷ",
    "2 tỷ 300 triệu",
    "6 550 000 руб",
    "450 000 zł",
]
AMOUNTS += [
    "3980万円",
    "1億280万円",
    "3억 5,000만원",
    "1.250.000 TL",
    "275.000",
    "450000",
    "45000",
    "12,50,000",
    "1.2M",
]
AMOUNTS += ["R$ 1,28 milhões", "Rp 850 juta", "RM 950", "6,5 млн руб", "1,2 Mio. €", "3.5 ล้านบาท", "40-45 Lac", "₺950"]


@pytest.mark.parametrize("amount", AMOUNTS)
def test_amounts_are_masked_in_any_language(amount):
    assert prepared_text(f"Flat, {amount}, call") == "Flat, [price], call"


def test_an_amount_is_masked_in_a_text_without_spaces():
    assert prepared_text("3LDK価格3980万円駅5分") == "3LDK価格[price]駅5分"


@pytest.mark.parametrize(
    "text",
    [
        "Terreno 12.500 m², 3 quartos, 2 mil metros",
        "Участок 15 000 кв. м, 1998 года",
        "1000万平米 2008年",
        "Austin TX 78704, unit 12 345 Main St",
        "200m to the beach, 2.7m ceilings, 3 trees, 2 bins",
        "2 rm apt, 120000 sq ft",
    ],
)
def test_sizes_years_and_postcodes_stay(text):
    assert prepared_text(text) == text


@settings(derandomize=True)
@given(
    st.integers(10, 999), st.sampled_from(["{} Lac", "{} triệu", "{}万円", "{}.000", "{} 000 Kč", "{}000", "Rp {} jt"])
)
def test_no_digit_of_an_amount_is_left_and_masking_twice_changes_nothing(number, spelling):
    masked = prepared_text(f"Flat {spelling.format(number)} call")
    assert not any(map(str.isdigit, masked))
    assert prepared_text(masked) == masked


@pytest.mark.parametrize("piece", ["1", "1 ", "111 ", "1.", "1,111", "1万", "1 mil ", "$", "[price] ", "1-"])
def test_a_long_run_of_numbers_is_masked_quickly(piece):
    start = time.process_time()
    prepared_text(piece * MAX_CHARACTERS)
    assert time.process_time() - start < 1


def test_the_first_stage_gives_what_older_stores_hold():
    assert format_1_text("$450,000 or ₹40 Lac or 4,5 tỷ") == "[price] or [price] Lac or 4,5 tỷ"
