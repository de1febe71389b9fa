"""Columns that would fail in use: those known only with the price, which flatter the score, and useless ones."""

import numpy as np
import pandas as pd

from shared.tables.names import begins_with, hints_at
from shared.tables.roles import named, sole
from train.cleaning.price_formulas import formula_leaks
from train.config.schema import CleaningSettings
from train.data.parsing import Parsed

_SAMPLE_ROWS = 2_000
_LEAST_ROWS = 8
_MOST_PERIODS_A_YEAR = 53
_NEAR_DAYS = 365


def find_giveaways(parsed: Parsed, target: np.ndarray, rows: np.ndarray, settings: CleaningSettings) -> dict[str, str]:
    """Why each of the columns to leave out is useless or unfair. Those that the user gave a role are spared."""
    frame = parsed.frame[rows]
    open_to = [name for name in named(parsed.columns, "number", "category") if not parsed.columns[name].given]
    useless = {name: reason for name in open_to if (reason := _useless(frame[name], parsed.columns[name].dates))}
    sample = np.random.default_rng(0).permutation(len(frame))[:_SAMPLE_ROWS]
    frame = frame.iloc[sample].reset_index(drop=True)
    y = pd.Series(target[rows][sample], name=sole(parsed.columns, "target"))
    numbers = [name for name in named(parsed.columns, "number") if not parsed.columns[name].dates]
    numbers = [name for name in numbers if name not in useless]
    prices = {name: _another_price(name, frame[name], y, name in numbers, settings) for name in open_to}
    prices = {name: reason for name, reason in prices.items() if reason}
    formulas = formula_leaks(frame[numbers], y, set(open_to), set(prices), settings.formula_share)
    return formulas | prices | useless


def restating_the_date(parsed: Parsed, rows: np.ndarray) -> list[str]:
    """Columns that only name the sale's period, or a day near it. Every new listing would be out of their range."""
    if not sole(parsed.columns, "date"):
        return []
    days = pd.Series(parsed.days, parsed.frame.index)[rows]
    years = pd.to_datetime(days, unit="D").dt.year

    def restates(name: str) -> bool:
        cells = parsed.frame[name][rows]
        if parsed.columns[name].dates:
            return bool((cells - days).abs().quantile(0.9) < _NEAR_DAYS)
        if cells.nunique() > _MOST_PERIODS_A_YEAR * years.nunique():
            return False
        pairs = pd.DataFrame({"cell": cells, "year": years}).drop_duplicates()
        marks_one_year = cells.nunique() == 2 and pairs.year.is_unique and pairs.cell.value_counts().min() == 1
        marks_one_year &= cells.value_counts().min() >= 2 * _LEAST_ROWS
        return marks_one_year or all(str(year) in str(cell) for cell, year in zip(pairs.cell, pairs.year, strict=True))

    names = named(parsed.columns, "number", "category")
    return [name for name in names if not parsed.columns[name].given and restates(name)]


def _useless(column: pd.Series, dates: bool) -> str:
    if column.nunique(dropna=False) == 1:
        return "empty" if pd.isna(column.iloc[0]) or column.iloc[0] == "" else "constant"
    if column.dtype != float or dates or len(column) < 20:
        return ""
    steps = column.diff()
    some_were_removed = (steps >= 1).mean() > 0.99 and (steps == 1).mean() > 0.1 and (column % 1 == 0).all()
    return "row numbers" if some_were_removed or (steps == 1).mean() > 0.9 else ""


def _another_price(name: str, column: pd.Series, y: pd.Series, numeric: bool, settings: CleaningSettings) -> str:
    # What a sale before this one fetched is known. What was last asked is of this deal.
    known_before = hints_at(name, "earlier", "average", "assessment") and not hints_at(name, "asking")
    known_before &= not (hints_at(name, "deal") and hints_at(name, "assessment"))
    size = hints_at(name, "size") and not hints_at(name, "price")
    if _is_unit_price(name) and not known_before:
        return "a price per unit, which gives the price away"
    money = hints_at(name, "price", "deal") and not known_before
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
    if (agreement > settings.copy_correlation and not size) or (column == y).mean() > 0.9:
        return "a copy of the target, or a function of it"
    same_size = y.min() > 0 and 0.4 < (column / y).median() < 1.6 and not known_before and not size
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


def _is_unit_price(name: str) -> bool:
    of_size = hints_at(name, "price", "currency") and hints_at(name, "size") and hints_at(name, "per", "price")
    return (
        hints_at(name, "unit_price")
        or (of_size and not begins_with(name, "size"))
        or (of_size and hints_at(name, "per"))
    )
