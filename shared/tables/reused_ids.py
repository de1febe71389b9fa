"""Ids that two tables give to different homes, as when each numbers its rows from 1."""

import re
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from shared.tables.layout import name_words
from shared.tables.listings import Listings
from shared.tables.numbers import NumberColumn
from shared.tables.roles import Column, labels, sole

# What changes when the same home is listed again. Extract gives no column the role of target or date, hence names.
_OF_THE_SALE = re.compile(
    r"price|prix|preis|precio|prezzo|prijs|valeur|amount|status|agent|broker|buyer|seller"
    r"|\b(target|rent|sales?|sold|date|days|dom|month|time|value)\b"
)
_SAMPLE_ROWS = 300
_NEAR = 0.1  # numbers agree within this share of their column's rows, which allows for rounding and corrections
_LEAST_KAPPA = 0.25  # Cohen's: 0 is chance, and the same homes reach about the share of columns that did not change
_LEAST_EVIDENCE = 2.5  # cells that chance would have made differ; one home's area and bedrooms alone are too few


def reused_ids(listings: Listings, columns: Mapping[str, Column]) -> np.ndarray:
    """For each row, whether an earlier table has its id for a different home.

    Each pair of tables is judged as a whole: on the ids that they share, do their cells agree only as by chance?
    """
    reused = np.zeros(len(listings.cells), dtype=bool)
    if len(listings.tables) < 2 or not sole(columns, "id"):
        return reused
    ids = listings.ids(columns)
    codes = pd.factorize(ids)[0]
    has_id = (ids != "").to_numpy()
    table_of_row = listings.table_of_row
    tables = [np.flatnonzero(has_id & (table_of_row == at)) for at in range(len(listings.tables))]
    lasting = home_columns(columns)
    for earlier, later in combinations(tables, 2):
        row_of_code = np.full(len(codes), -1)
        row_of_code[codes[earlier]] = earlier
        repeats = later[row_of_code[codes[later]] >= 0]
        if not len(repeats):
            continue
        paired = _spread(repeats)
        first = listings.cells.iloc[np.r_[row_of_code[codes[paired]], _spread(earlier)]]
        second = listings.cells.iloc[np.r_[paired, _spread(later)]]
        reused[repeats] |= _agree_by_chance(first, second, len(paired), lasting)
    return reused


def home_columns(columns: Mapping[str, Column]) -> dict[str, Column]:
    """The columns that tell one home from another."""
    return {name: column for name, column in columns.items() if _describes_home(name, column)}


def _describes_home(name: str, column: Column) -> bool:
    """Text is rewritten for the same home, while photo names, row numbers and URLs may only repeat the id."""
    if column.role in ("id", "target", "date", "text", "photos") or column.reason in ("row numbers", "URLs"):
        return False
    return not column.dates and not _OF_THE_SALE.search(name_words(name))


def _spread(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(1, len(rows) // _SAMPLE_ROWS)]


def _agree_by_chance(first: pd.DataFrame, second: pd.DataFrame, pairs: int, columns: Mapping[str, Column]) -> bool:
    """The first `pairs` rows of the two frames have the same ids. The rest sample each table, to measure chance."""
    beyond_chance = 0.0
    possible = 0.0
    for name in first.columns.intersection(list(columns)):
        if columns[name].role in ("number", "latitude", "longitude"):
            positions = _number_ranks(first[name], second[name])
        else:
            positions = _label_codes(first[name], second[name])
        before, after = np.split(positions, [len(first)])
        filled = ~np.isnan(before[:pairs] + after[:pairs])
        anyone = np.r_[before[pairs:], after[pairs:]]
        anyone = anyone[~np.isnan(anyone)]
        if not filled.any() or not len(anyone):
            continue
        before = before[:pairs][filled]
        after = after[:pairs][filled]
        chance = (np.abs(after[:, None] - anyone) <= _NEAR).mean(axis=1)  # pairs x sampled rows, then pairs
        beyond_chance += np.sum((np.abs(after - before) <= _NEAR) - chance)
        possible += np.sum(1 - chance)
    return bool(possible >= _LEAST_EVIDENCE and beyond_chance < _LEAST_KAPPA * possible)


def _number_ranks(first: pd.Series, second: pd.Series) -> np.ndarray:
    """Each cell's rank among them all, from 0 to 1, of shape (first + second,); NaN where it has no number."""
    unit = NumberColumn(first).unit()
    numbers = []
    for column in (NumberColumn(first), NumberColumn(second)):
        votes = column.decimal_votes()
        numbers.append(column.values("comma" if votes["comma"] > votes["point"] else "point", unit))
    return pd.Series(np.concatenate(numbers)).rank(pct=True).to_numpy()


def _label_codes(first: pd.Series, second: pd.Series) -> np.ndarray:
    """A whole number for each label, of shape (first + second,); NaN where a cell is empty."""
    both = labels(pd.concat([first, second], ignore_index=True))
    codes = pd.factorize(both)[0].astype(float)
    codes[both == ""] = np.nan
    first_codes, second_codes = np.split(codes, [len(first)])
    before = set(first_codes[~np.isnan(first_codes)])
    after = set(second_codes[~np.isnan(second_codes)])
    if not before & after and len(before) < len(first) / 4:  # a few levels in other words, as Y and N for yes and no
        codes[:] = np.nan
    return codes
