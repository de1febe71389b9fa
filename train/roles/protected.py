"""Columns that tell a protected trait of the people in a home or around it. No value may depend on one."""

import re
import shlex
from collections.abc import Mapping

import pandas as pd

from shared.tables.cells import labels
from shared.tables.names import hints_at, says_only
from shared.tables.roles import Column
from train.roles.sample import Sample

PROTECTED = "a protected trait"
_COMMONEST_LABELS = 30
_LEAST_SHARE = 0.6  # of the filled cells, which the labels of a few streets or styles never reach
_PEOPLES_MEDIAN_AGE = (15, 75)  # that of buildings starts near 0
_LEAST_COUNTS = 10  # distinct ones, which a colour's yes and no are not


def find_protected(sample: Sample) -> None:
    for name in sample.open_columns("number", "category", "text"):
        if tells_protected_trait(name, sample.cells[name]):
            sample.columns[name] = Column("ignore", PROTECTED)


def protected_notes(columns: Mapping[str, Column]) -> list[str]:
    return [
        f'"{name}" tells {PROTECTED}, so no value depends on it. To test that its groups are valued alike, add '
        f"--group {shlex.quote(name)}."
        for name, column in columns.items()
        if column.reason == PROTECTED
    ]


def tells_protected_trait(name: str, cells: pd.Series) -> bool:
    words = re.sub(r"(?<=[A-Z])(?=[A-Z][a-z])", " ", name)  # as in HHRace
    return _named_so(words, cells) or _labelled_so(cells)


def _named_so(name: str, cells: pd.Series) -> bool:
    if hints_at(name, "of_the_building"):
        return hints_at(name, "trait") and hints_at(name, "person")
    if hints_at(name, "trait"):
        return True
    if hints_at(name, "person") and hints_at(name, "people", "trait_of_a_person"):
        return True
    if hints_at(name, "share") and hints_at(name, "people"):
        return True
    if (
        says_only(name, "share", "people", "whole_area")
        and not says_only(name, "share", "whole_area")
        and not says_only(name, "people", "whole_area")
    ):
        return True  # run together, as in pctblack
    if says_only(name, "people", "whole_area") and hints_at(name, "people"):
        return _numbers(cells).nunique() >= _LEAST_COUNTS
    if says_only(name, "age", "average", "whole_area") and hints_at(name, "age") and hints_at(name, "average"):
        ages = _numbers(cells)
        return bool(len(ages) and ages.between(*_PEOPLES_MEDIAN_AGE).all())
    return False


def _labelled_so(cells: pd.Series) -> bool:
    """Whether most cells name kinds of people, and some with a word that could be no colour and no garage."""
    shares = labels(cells).replace("", None).value_counts(normalize=True)[:_COMMONEST_LABELS]
    of_people = [label for label in shares.index if hints_at(label, "people_only", "people_also")]
    sure = any(hints_at(label, "people_only") for label in of_people)
    return sure and len(of_people) > 1 and shares[of_people].sum() >= _LEAST_SHARE


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.str.replace(",", ".").str.rstrip("% "), errors="coerce").dropna()
