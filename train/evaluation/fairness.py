"""Whether the groups of a column are valued alike. Each is held against all the other sales."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, count
from shared.tables.cells import is_missing, labels
from shared.tables.listings import Listings
from shared.tables.names import ends_with, hints_at
from shared.tables.numbers import NumberColumn
from shared.tables.roles import find_column
from train.evaluation.areas import in_order
from train.evaluation.bands import band_limits, banded
from train.evaluation.intervals import Estimate
from train.evaluation.local_bias import Errors
from train.evaluation.score_tables import MEDIANS, error_unit, estimate_of, sale_measures, shown_error

CONFIDENCE = 0.95
MEASURES = ("bias", "median_error", "over20", "under20", "coverage", "hit_rate")
_MOST_GROUPS = 100
_MOST_CODES = 12  # more distinct numbers are amounts, and are cut into bands
_BANDS = 4
LEAST_SALES = 10
# A finding is large, and beyond chance for all of a column's groups together. Bias is the likeliest harm.
_LARGE_BIAS = 0.025
_LARGE_ERROR = 0.25  # of the others' error
_LARGE_SHARE = 0.05
_BIAS_CHANCE = 0.01
_OTHER_CHANCE = 0.002
_WORDS = {
    "median_error": "have a median error of {}",
    "over20": "are over-valued by more than 20% in {} of cases",
    "under20": "are under-valued by more than 20% in {} of cases",
    "coverage": "fall inside their range in {} of cases",
    "hit_rate": "get a value in {} of cases",
}


def group_columns(listings: Listings, asked: str | Sequence[str]) -> list[str]:
    """As the tables spell them."""
    names = [asked] if isinstance(asked, str) else asked
    return list(dict.fromkeys(find_column(name, listings.cells, listings.source, "--group") for name in names))


def read_groups(listings: Listings, names: Sequence[str]) -> pd.DataFrame:
    """Each row's group in each of these columns. An empty cell is in none."""
    groups = {name: _groups(name, listings.cells[name], listings.source) for name in names}
    return pd.DataFrame(groups, index=listings.cells.index)


def _groups(name: str, cells: pd.Series, source: str) -> pd.Categorical:
    keys = labels(cells).replace("", None)
    filled = NumberColumn(cells[~is_missing(cells)], source)
    if keys.nunique() > _MOST_CODES and filled.is_numeric() and not _is_code(name):
        votes = filled.decimal_votes()
        numbers = NumberColumn(cells, source).values("comma" if votes["comma"] > votes["point"] else "point", None)
        return banded(numbers, band_limits(numbers, _BANDS))
    if keys.nunique() > _MOST_GROUPS:
        problem = f'In {source}, "{name}" has {count(keys.nunique(), "group")}, and a test takes up to {_MOST_GROUPS}.'
        raise InputError(problem, "Choose another column with ", Option("group"), ".", column=name)
    return in_order(cells.groupby(keys).transform("first").to_numpy(dtype=object, na_value=""))


def _is_code(name: str) -> bool:
    return (hints_at(name, "postcode") or ends_with(name, "code")) and not hints_at(name, "share")


@dataclass(frozen=True)
class Gap:
    """One score of one group, against the other sales'."""

    column: str
    group: str
    sales: int
    measure: str
    own: float
    others: float
    gap: Estimate
    marked: bool
    """Whether it is large, beyond chance, and but for bias to the group's harm."""

    def finding(self, relative: bool) -> str:
        who = f'The {count(self.sales, "sale")} with {self.column} "{self.group}"'
        as_share = relative or self.measure not in MEDIANS
        if self.measure != "bias":
            own, others = (shown_error(each, as_share) for each in (self.own, self.others))
            return f"{who} {_WORDS[self.measure].format(own)}, against {others} for the others."
        least, most = (shown_error(each, as_share) for each in sorted(np.abs([self.gap.low, self.gap.high])))
        way = "lower" if self.gap.value < 0 else "higher"
        size = shown_error(abs(self.gap.value), as_share)
        return f"{who} are valued {size} {way} ({least} to {most}), for their prices, than the others."


def group_gaps(values: pd.DataFrame, groups: pd.DataFrame, *, relative: bool) -> list[Gap]:
    """`values` are as the score tables take them, with a row for each of `groups`."""
    if groups.columns.empty:
        return []
    measures = pd.DataFrame(sale_measures(values, relative=relative))
    errors = Errors.of(values, relative=relative)
    return [gap for column, each in groups.items() for gap in _gaps(measures, errors, str(column), each.array)]


def _gaps(measures: pd.DataFrame, errors: Errors, column: str, groups: pd.Categorical) -> Iterator[Gap]:
    present = groups.remove_unused_categories().categories
    mirrored = len(present) == 2  # then each gap is the other's, and is one test
    tests = 1 if mirrored else len(present)
    unit = error_unit(measures, relative=errors.relative)
    for group in present if len(present) > 1 else []:
        sides = (groups == group, (groups != group) & ~groups.isna())
        sales = [int(side.sum()) for side in sides]
        for name in (each for each in MEASURES if each in measures):
            own, others = (estimate_of(measures.loc[side, [name]], name, CONFIDENCE) for side in sides)
            if name == "bias":
                own_errors, other_errors = map(errors.take, sides)
                gap, strict = (own_errors.gap(other_errors, each) for each in (CONFIDENCE, 1 - _BIAS_CHANCE / tests))
            else:
                gap = own.minus(others)
                confidence = 1 - _OTHER_CHANCE / tests
                strict = Estimate.minus(*(estimate_of(measures.loc[side, [name]], name, confidence) for side in sides))
            sure = min(sales) >= LEAST_SALES and strict.outside(0, 0)
            marked = sure and _is_large(name, gap.value, others.value, unit, mirrored)
            yield Gap(column, group, sales[0], name, own.value, others.value, gap, marked)


def _is_large(measure: str, gap: float, others: float, unit: float, mirrored: bool) -> bool:
    match measure:
        case "bias":
            return (-gap if mirrored else abs(gap)) >= _LARGE_BIAS * unit
        case "median_error":
            return gap >= _LARGE_ERROR * others
        case "coverage" | "hit_rate":
            return -gap >= _LARGE_SHARE
    return gap >= _LARGE_SHARE


def findings(gaps: Sequence[Gap], relative: bool) -> list[str]:
    """For each group with a marked gap, the first: the others mostly follow from it."""
    first = {(gap.column, gap.group): gap for gap in reversed(gaps) if gap.marked}
    return [gap.finding(relative) for gap in reversed(first.values())]
