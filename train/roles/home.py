"""The column that one property's rows have in common."""

import pandas as pd

from shared.tables.cells import is_missing
from shared.tables.kinds import ADDRESSES, ALL_DIFFERENT, IDENTIFIERS, filled_sample
from shared.tables.names import hints_at, says_only
from shared.tables.roles import Column, sole
from shared.tables.same_homes import lasting_share
from train.roles.sample import Sample

_MOST_CANDIDATES = 6
_MOST_ROWS_A_HOME = 20
_LEAST_REPEATS = 5
# The share of columns that must stay the same. The flats of one building agree in up to half.
_LASTING_IF_NAMED = 0.6
_LASTING = 0.75


def find_home(sample: Sample, cells: pd.DataFrame) -> None:
    """`cells` has all training rows, as a sample would hold few repeats."""
    columns = sample.columns
    if sole(columns, "home"):
        return
    possible = [name for name in sample.open_columns() if _called_so(name) or _is_key(sample, name)]
    homes = {name: cells[name][~is_missing(cells[name])] for name in possible}
    distinct = {name: each.nunique() for name, each in homes.items() if len(each) > len(cells) / 2}
    likely = [name for name in distinct if _called_so(name) or distinct[name] * _MOST_ROWS_A_HOME > len(cells)]
    for name in sorted(likely, key=lambda name: (not _called_so(name), -distinct[name], name))[:_MOST_CANDIDATES]:
        repeats = len(homes[name]) - distinct[name]
        if repeats < _LEAST_REPEATS:
            found = _called_so(name)
        elif _called_so(name):
            found = repeats <= distinct[name] or not lasting_share(cells, name, columns) < _LASTING_IF_NAMED
        else:
            found = lasting_share(cells, name, columns) >= _LASTING
        if found:
            columns[name] = Column("home")
            return


def _called_so(name: str) -> bool:
    return says_only(name, "home_id") or (says_only(name, "parcel", "number") and hints_at(name, "parcel"))


def _is_key(sample: Sample, name: str) -> bool:
    column = sample.columns[name]
    if column.role == "number":
        return not column.dates and is_long_code(sample, name)
    return column.role == "category" or column.reason in (IDENTIFIERS, ADDRESSES, ALL_DIFFERENT)


def is_long_code(sample: Sample, name: str) -> bool:
    """Long whole numbers that are neither round nor in step with the price, as an amount would be."""
    cells = filled_sample(sample.cells[name])
    if len(cells) < 20 or hints_at(name, "price", "amount", "size", "assessment"):
        return False
    digits = cells.str.extract(r"^(\d+)(?:\.0)?$")[0].fillna("")
    lengths = digits.str.len()
    long = lengths.quantile(0.05) >= 7 or lengths.min() == lengths.max() >= 5
    return bool(long and digits.str.endswith("00").mean() < 0.5 and sample.follows_price(name) < 0.4)
