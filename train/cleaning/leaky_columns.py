"""Columns that would fail in use: those known only with the price, which flatter the score, and useless ones."""

import numpy as np
import pandas as pd

from shared.tables.names import begins_with, ends_with, hints_at
from shared.tables.roles import named, sole
from train.cleaning.price_formulas import formula_leaks
from train.cleaning.prices_in_text import states_price
from train.config.schema import CleaningSettings
from train.data.parsing import Parsed
from train.numerics.metrics import robust_spread

_SAMPLE_ROWS = 2_000
_LEAST_ROWS = 8
_MOST_PERIODS_A_YEAR = 53
_NEAR_DAYS = 365
_FAR_BETTER = 0.35  # of what the area leaves unexplained
_LOOSE = 0.07  # a price per unit of some other measure of the area misses by up to this
_UNIT_PRICE = "a price per unit, which gives the price away"
_SAME_DEAL = "another price for the same deal"


def find_giveaways(parsed: Parsed, target: np.ndarray, rows: np.ndarray, settings: CleaningSettings) -> dict[str, str]:
    """Why each of the columns to leave out is useless or unfair. Those that the user gave a role are spared."""
    frame = parsed.frame[rows]
    open_to = [name for name in named(parsed.columns, "number", "category") if not parsed.columns[name].given]
    useless = {name: reason for name in open_to if (reason := _useless(frame[name], parsed.columns[name].dates))}
    sample = sample_rows(rows)
    frame = parsed.frame.iloc[sample].reset_index(drop=True)
    y = pd.Series(target[sample], name=sole(parsed.columns, "target"))
    numbers = [name for name in named(parsed.columns, "number") if not parsed.columns[name].dates]
    numbers = [name for name in numbers if name not in useless]
    area = _floor_area(frame[numbers], y)
    prices = {name: _another_price(name, frame[name], y, area, settings) for name in open_to if name in numbers}
    for name in (name for name in open_to if parsed.columns[name].role == "category"):
        prices[name] = _price_in_labels(name, frame[name], y, frame[numbers], settings)
    prices = {name: reason for name, reason in prices.items() if reason}
    formulas = formula_leaks(frame[numbers], y, set(open_to), set(prices), settings.formula_share)
    return formulas | prices | useless


def sample_rows(rows: np.ndarray) -> np.ndarray:
    """Enough of those that a mask marks."""
    return np.random.default_rng(0).permutation(np.flatnonzero(rows))[:_SAMPLE_ROWS]


def restating_the_date(parsed: Parsed, rows: np.ndarray) -> list[str]:
    """Columns that only name the sale's period, or a day near it. Every new listing would be out of their range."""
    if np.isnan(parsed.days[rows]).all():
        return []
    days = pd.Series(parsed.days, parsed.frame.index)[rows]
    years = pd.to_datetime(days, unit="D").dt.year

    def restates(name: str) -> bool:
        cells = parsed.frame[name][rows]
        if parsed.columns[name].dates:
            of_the_home = hints_at(name, "earlier", "other_event")
            return bool((cells - days).abs().quantile(0.9) < _NEAR_DAYS) and not of_the_home
        if ends_with(name, "day") and hints_at(name, "sale") and cells.isin(range(1, 32)).all():
            return True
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


def _floor_area(numbers: pd.DataFrame, y: pd.Series) -> pd.Series | None:
    """Of the columns named as sizes, the one that follows the price best."""
    sizes = numbers[[name for name in numbers if _is_size(name) and numbers[name].nunique() > 20]]
    return sizes[sizes.rank().corrwith(y.rank()).fillna(0).idxmax()] if sizes.shape[1] and y.nunique() > 1 else None


def _is_size(name: str) -> bool:
    return hints_at(name, "size") and not hints_at(name, "price", "per")


def _known_before(name: str) -> bool:
    """What a sale before this one fetched is known. What was last asked, or is taxed on the sale, is of this deal."""
    of_this_deal = hints_at(name, "asking") or (hints_at(name, "deal") and hints_at(name, "assessment"))
    return hints_at(name, "earlier", "average", "locality", "assessment") and not of_this_deal


def _price_in_labels(
    name: str, labels: pd.Series, y: pd.Series, numbers: pd.DataFrame, settings: CleaningSettings
) -> str:
    explained = 1 - (y.rank() - y.rank().groupby(labels).transform("mean")).var() / y.rank().var()
    named_so = hints_at(name, "price", "deal") and not _known_before(name)
    if _is_unit_price(name) and not _known_before(name):
        return _UNIT_PRICE
    if (named_so and explained > settings.named_price_correlation**2) or (explained > 0.85 and _bands(labels, y)):
        return "a price band"
    stated = (
        explained > 0.5
        and not _known_before(name)
        and states_price(labels, y.to_numpy(), numbers, settings.text_correlation)
    )
    return "its labels state the price" if stated else ""


def _another_price(
    name: str, column: pd.Series, y: pd.Series, area: pd.Series | None, settings: CleaningSettings
) -> str:
    suspect = not _known_before(name) and not _is_size(name)
    if suspect and _is_unit_price(name):
        return _UNIT_PRICE
    known = column.notna() & ((column != 0) | (y <= 0))  # 0 is how a cash sale's loan is written
    column = column[known]
    y = y[known]
    if len(column) < _LEAST_ROWS or column.nunique() < 2 or y.nunique() < 2:
        return ""
    agreement = abs(column.rank().corr(y.rank()))
    if (agreement > settings.copy_correlation and not _is_size(name)) or (column == y).mean() > 0.9:
        return "a copy of the target, or a function of it"
    if suspect and hints_at(name, "price", "deal") and agreement > settings.named_price_correlation:
        return _SAME_DEAL
    if not suspect or y.min() <= 0:
        return ""
    if agreement > settings.price_correlation and 0.4 < (column / y).median() < 1.6:
        return _SAME_DEAL
    if area is None or hints_at(name, "rent") or column.nunique() < max(20, len(column) / 10):
        return ""
    # With the area known by name, a column that does far better than it is no measurement of the home.
    area = area[known]
    if agreement > settings.price_correlation and 1 - agreement < _FAR_BETTER * (1 - area.rank().corr(y.rank())):
        return _SAME_DEAL
    return _UNIT_PRICE if _scatter(y / area / column) < min(_LOOSE, _FAR_BETTER * _scatter(y / area)) else ""


def _scatter(ratios: pd.Series) -> float:
    usable = ratios[np.isfinite(ratios) & (ratios > 0)]
    return robust_spread(np.log(usable / usable.median()).to_numpy()) if len(usable) >= 4 * _LEAST_ROWS else np.nan


def _bands(labels: pd.Series, y: pd.Series) -> bool:
    """Whether the levels cut the target into stretches that touch and never overlap, as no real grouping does."""
    ranges = y[labels != ""].groupby(labels).agg(["min", "max", "size"]).sort_values("min")
    gaps = ranges["min"].to_numpy()[1:] - ranges["max"].to_numpy()[:-1]
    widths = (ranges["max"] - ranges["min"]).median()
    return bool(len(ranges) > 2 and ranges["size"].median() >= 5 and gaps.min() >= 0 and np.median(gaps) < widths / 3)


def _is_unit_price(name: str) -> bool:
    """As in "$/sqft" and "price m2"."""
    of_size = hints_at(name, "price", "currency") and hints_at(name, "size")
    per_size = hints_at(name, "per") or begins_with(name, "price")
    return hints_at(name, "unit_price") or (of_size and per_size)
