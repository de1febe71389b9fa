import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.store.texts import MAX_CHARACTERS, prepared_text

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
