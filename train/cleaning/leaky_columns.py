"""Columns that would fail in use: those known only with the price, which flatter the score, and useless ones."""

import re

import numpy as np
import pandas as pd

from shared.tables.layout import name_words
from shared.tables.roles import named, sole
from train.config.schema import CleaningSettings
from train.data.parsing import Parsed

_SAMPLE_ROWS = 2_000
_PAIR_ROWS = 300
_LEAST_ROWS = 8
_MOST_PERIODS_A_YEAR = 53
_MONEY = r"price|prix|preis|precio|prijs|asking|apprais|loan|mortgage|zestimate|\bavm\b|offer|commission|down ?payment"
_MONEY += r"|deposit|stamp duty|transfer tax"
_RATE = re.compile(rf"({_MONEY}|[$€£]).*(\bper\b|/|\bsq|\bm2|\bpsf)|\bpp?s[fm]\b|\bppsqft|unit ?price")
_EARLIER = re.compile(r"\b(prev\w*|prior|last|earlier|median|avg|average|mean|index|neighbou?rhood)\b")
_SIZE = re.compile(r"area|sq|size|\bm2|\bsf\b|surface|living|feet|rooms")


def find_giveaways(parsed: Parsed, target: np.ndarray, rows: np.ndarray, settings: CleaningSettings) -> dict[str, str]:
    """Why each of the columns to leave out is useless or unfair. Those that the user gave a role are spared."""
    frame = parsed.frame[rows]
    open_to = [name for name in named(parsed.columns, "number", "category") if not parsed.columns[name].given]
    found = {name: reason for name in open_to if (reason := _useless(frame[name], parsed.columns[name].dates))}
    sample = np.random.default_rng(0).permutation(len(frame))[:_SAMPLE_ROWS]
    frame = frame.iloc[sample].reset_index(drop=True)
    y = pd.Series(target[rows][sample])
    numbers = [name for name in named(parsed.columns, "number") if not parsed.columns[name].dates]
    for name in open_to:
        if name not in found and (reason := _another_price(name, frame[name], y, name in numbers, settings)):
            found[name] = reason
    fair = [name for name in numbers if name not in found]
    return {name: reason for name, reason in _price_factors(frame[fair], y).items() if name in open_to} | found


def restating_the_date(parsed: Parsed, rows: np.ndarray) -> list[str]:
    """Columns that only name the year or the period of the sale. Every new listing would be unlike training in them."""
    if not (date := sole(parsed.columns, "date")):
        return []
    years = pd.to_datetime(parsed.frame[date][rows], unit="D").dt.year
    found = []
    for name in named(parsed.columns, "number", "category"):
        pairs = pd.DataFrame({"cell": parsed.frame[name][rows], "year": years}).drop_duplicates()
        periods = len(pairs) <= _MOST_PERIODS_A_YEAR * years.nunique()
        named_by_year = periods and all(
            str(year) in str(cell) for cell, year in zip(pairs.cell, pairs.year, strict=True)
        )
        if named_by_year and not parsed.columns[name].given:
            found.append(name)
    return found


def _useless(column: pd.Series, dates: bool) -> str:
    if column.nunique(dropna=False) == 1:
        return "empty" if pd.isna(column.iloc[0]) or column.iloc[0] == "" else "constant"
    if column.dtype == float and not dates and len(column) >= 20 and (column.diff() == 1).mean() > 0.9:
        return "row numbers"
    return ""


def _another_price(name: str, column: pd.Series, y: pd.Series, numeric: bool, settings: CleaningSettings) -> str:
    words = name_words(name)
    earlier = _EARLIER.search(words)
    if (_RATE.search(words) or _RATE.search(name.lower())) and not earlier:
        return "a price per unit, which gives the price away"
    money = bool(re.search(_MONEY, words)) and not earlier
    if not numeric:
        explained = 1 - (y.rank() - y.rank().groupby(column).transform("mean")).var() / y.rank().var()
        named_so = money and explained > settings.named_price_correlation**2
        return "a price band" if named_so or (explained > 0.85 and _bands(column, y)) else ""
    known = column.notna() & ((column != 0) | (y <= 0))  # 0 is how a cash sale's loan is written
    column = column[known]
    y = y[known]
    if len(column) < _LEAST_ROWS or column.nunique() < 2 or y.nunique() < 2:
        return ""
    agreement = abs(column.rank().corr(y.rank()))
    if (agreement > settings.copy_correlation and not _SIZE.search(words)) or (column == y).mean() > 0.9:
        return "a copy of the target, or a function of it"
    same_size = y.min() > 0 and 0.4 < (column / y).median() < 1.6 and not earlier and not _SIZE.search(words)
    if (money and agreement > settings.named_price_correlation) or (
        same_size and agreement > settings.price_correlation
    ):
        return "another price for the same deal"
    return ""


def _bands(labels: pd.Series, y: pd.Series) -> bool:
    """Whether the levels cut the target into stretches that touch and never overlap, as no real grouping does."""
    ranges = y[labels != ""].groupby(labels).agg(["min", "max", "size"]).sort_values("min")
    gaps = ranges["min"].to_numpy()[1:] - ranges["max"].to_numpy()[:-1]
    widths = (ranges["max"] - ranges["min"]).median()
    return bool(len(ranges) > 2 and ranges["size"].median() >= 5 and gaps.min() >= 0 and np.median(gaps) < widths / 3)


def _price_factors(numbers: pd.DataFrame, y: pd.Series) -> dict[str, str]:
    """Columns that, times another, give the target, whatever they are called."""
    numbers = numbers.loc[:, numbers.nunique() > 5].iloc[:_PAIR_ROWS]
    names = list(numbers.columns)
    # From one row to the next, so that a constant factor such as a change of unit drops out.
    steps = np.diff(np.log(numbers.where(numbers > 0).to_numpy(dtype=np.float32)), axis=0)  # rows x columns
    target_steps = np.diff(np.log(y.where(y > 0).to_numpy(dtype=np.float32)[:_PAIR_ROWS]))
    steps[~(np.abs(target_steps) > 0.1)] = np.nan
    found = {}
    for at, name in enumerate(names):
        misfit = np.abs(steps[:, at + 1 :] + (steps[:, at] - target_steps)[:, None])
        known = np.isfinite(misfit).sum(axis=0)
        for other in np.flatnonzero((known >= _LEAST_ROWS) & ((misfit < 0.02).sum(axis=0) > 0.8 * known)):
            pair = (name, names[at + 1 + other])
            rate, size = sorted(pair, key=lambda n: (_is_size(n), numbers[n].rank().corr(y.rank())))
            found[rate] = f"times {size}, it gives the price away"
    return found


def _is_size(name: str) -> bool:
    return bool(_SIZE.search(name_words(name))) and not re.search(r"\bper\b|/|rate", name.lower().replace("_", " "))
