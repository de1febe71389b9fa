"""Texts in which a number follows the price, though nothing about it looked like money."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

_CHARACTERS = 2_000
_LEAST_ROWS = 15
_LEAST_SHARE = 0.01
_NUMBER = re.compile(
    r"(?:([^\W\d]{1,20})\W{0,3})?(\d{1,3}(?:[ .,]\d{3})+(?!\d)|\d{1,12}(?:[.,]\d{1,3})?)(?=\W?([^\W\d]{0,20}))"
)


def states_price(texts: pd.Series, y: np.ndarray, numbers: pd.DataFrame, least_correlation: float) -> bool:
    """Numbers are compared among those that stand before or after the same word. `numbers` are the fair columns."""
    by_word: defaultdict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    digits = []
    for row, text in enumerate(texts.str[:_CHARACTERS].str.lower()):
        found = _NUMBER.findall(text)
        for before, number, after in found:
            value = float(re.sub(r"[ .,](?=\d{3})", "", number).replace(",", "."))
            by_word[before, ""].setdefault(row, value)
            by_word["", after].setdefault(row, value)
        digits.append({_digits(number) for _, number, _ in found})
    least = max(_LEAST_ROWS, _LEAST_SHARE * len(y))
    stated = [pd.Series(values) for values in by_word.values() if len(values) >= least]
    if any(_follows(values, y, numbers, least_correlation) for values in stated):
        return True
    # Whatever the wording, the price's own digits stand in its text far more often than in another's.
    prices = [_digits(f"{price:.0f}") for price in y]
    own, others = (
        sum(len(price) > 2 and price in each for price, each in zip(order, digits, strict=True))
        for order in (prices, prices[1:] + prices[:1])
    )
    return bool(own >= least + 5 * others)


def _digits(number: str) -> str:
    return re.sub(r"\D", "", number).strip("0")


def _follows(values: pd.Series, y: np.ndarray, numbers: pd.DataFrame, least_correlation: float) -> bool:
    """More closely than any fair column does, as the floor area in a title would not."""
    prices = pd.Series(y[values.index], values.index).rank()
    if values.nunique() < 5 or prices.nunique() < 5 or (own := values.rank().corr(prices)) < least_correlation:
        return False
    with np.errstate(all="ignore"):
        fair = numbers.iloc[values.index].set_axis(values.index).rank().corrwith(prices).abs().fillna(0)
    return bool(1 - own < 0.7 * (1 - max(fair, default=0)))
