"""Whether pairs of rows are of the same homes, by how far their cells agree beyond chance."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from shared.errors import InputError
from shared.tables.cells import is_missing, labels
from shared.tables.names import hints_at
from shared.tables.numbers import NumberColumn
from shared.tables.roles import DATE_ROLES, Column

# What changes when the same home is listed again. Extract gives no column the role of target or date, hence names.
_OF_THE_SALE = ("price", "amount", "rent", "target", "sale", "date", "month", "of_the_deal")
_SAMPLE_ROWS = 300
_MOST_COLUMNS = 60
_NEAR = 0.1  # numbers agree within this share of their column's rows, which allows for rounding and corrections
_LASTING_KAPPA = 0.7  # Cohen's: 0 is chance, and 1 is agreement in every pair


def lasting_share(cells: pd.DataFrame, key: str, columns: Mapping[str, Column]) -> float:
    """The share of the other columns that stay the same where this one repeats. NaN if there is no telling."""
    keys = cells[key].reset_index(drop=True)
    earlier = keys.index.to_series().groupby(keys.where(~is_missing(keys))).shift().dropna()
    later = spread(earlier.index.to_numpy())
    anyone = spread(np.arange(len(cells)))
    others = dict([pair for pair in home_columns(columns).items() if pair[0] != key][:_MOST_COLUMNS])
    first = cells.iloc[np.r_[earlier[later].to_numpy(dtype=int), anyone]]
    beyond_chance, possible = agreement(first, cells.iloc[later], len(later), others).T
    telling = possible > max(0.3 * len(later), 1)
    return float(np.mean((beyond_chance > _LASTING_KAPPA * possible)[telling])) if telling.sum() > 1 else np.nan


def home_columns(columns: Mapping[str, Column]) -> dict[str, Column]:
    """The columns that tell one home from another."""
    return {name: column for name, column in columns.items() if _describes_home(name, column)}


def _describes_home(name: str, column: Column) -> bool:
    """Text is rewritten for the same home, while photo names, row numbers and URLs may only repeat the id."""
    if column.role in ("id", "target", "text", "photos", *DATE_ROLES) or column.reason in ("row numbers", "URLs"):
        return False
    return not column.dates and not hints_at(name, *_OF_THE_SALE)


def spread(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(1, len(rows) // _SAMPLE_ROWS)]


def agreement(first: pd.DataFrame, second: pd.DataFrame, pairs: int, columns: Mapping[str, Column]) -> np.ndarray:
    """Columns x (pairs that agree beyond chance, the most that could).

    The first `pairs` rows of the two frames are paired. The rest are a sample, to measure chance.
    """
    found = []
    for name in first.columns.intersection(list(columns)):
        positions = None
        if columns[name].role in ("number", "latitude", "longitude"):
            with suppress(InputError):  # as for units that cannot be converted
                positions = _number_ranks(first[name], second[name])
        if positions is None:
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
        found.append([np.sum((np.abs(after - before) <= _NEAR) - chance), np.sum(1 - chance)])
    return np.array(found).reshape(-1, 2)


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
