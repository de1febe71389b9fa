"""What each column is for."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from shared.errors import InputError, Option, closest, quoted
from shared.tables.dates import DateOrder
from shared.tables.layout import name_key
from shared.tables.numbers import Decimal

DATE_PARTS = ("year", "month", "quarter")
DATE_ROLES = ("date", *DATE_PARTS)
PLACE_ROLES = ("latitude", "longitude", "place")
ONE_COLUMN_ROLES = ["id", "home", "target", *DATE_ROLES, *PLACE_ROLES]
ROLES = [*ONE_COLUMN_ROLES, "text", "photos", "category", "number", "ignore"]
LONGITUDE_FIRST = "longitude, latitude"


@dataclass(frozen=True)
class Column:
    """A column's role, and how its cells were spelled, so that a later and smaller file reads alike."""

    role: str
    reason: str = ""
    """Why it is ignored."""
    given: bool = False
    """Whether the user chose the role."""
    dates: bool = False
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    unit: str | None = None
    """For dates, the form in which they were written. For a place in one cell, perhaps `LONGITUDE_FIRST`."""
    masked: bool = False
    """Whether the numbers in a text followed the price, so that none of them is read."""


def find_column(name: str, columns: Iterable[str], source: Path | str, option: str) -> str:
    """The column that `name` means, in any case or spacing. `option` says in words where the user gave the name."""
    return _find_column(name, list(columns), source, option)


def _find_column(name: str, columns: list[str], source: Path | str, option: str | Option) -> str:
    for column in columns:
        if name_key(column) == name_key(name):
            return column
    problem = f'{source} has no column "{name}".{closest(name, columns)}'
    raise InputError(problem, "Choose one with ", option, ".", column=name)


def given_roles(roles: Mapping[str, str], columns: Iterable[str], source: Path | str) -> dict[str, Column]:
    """The user's choices, checked against the table."""
    given: dict[str, Column] = {}
    for name, role in roles.items():
        if role not in ROLES:
            raise InputError(
                f'"{role}" is not a role.{closest(role, ROLES)}', f"The roles are {', '.join(ROLES)}.", column=name
            )
        option = Option(role if role in ("id", "target") else "role")
        column = _find_column(name, list(columns), source, option)
        given[column] = Column(role, "as asked" if role == "ignore" else "", given=True)
    for role in ONE_COLUMN_ROLES:
        if len(names := named(given, role)) > 1:
            raise InputError(f"Only one column can be the {role}, but {quoted(names)} were given.")
    return given


def named(columns: Mapping[str, Column], *roles: str) -> list[str]:
    return [name for name, column in columns.items() if column.role in roles]


def sole(columns: Mapping[str, Column], role: str) -> str | None:
    return next(iter(named(columns, role)), None)


def describe_roles(columns: Mapping[str, Column], roles: Iterable[str] = ROLES) -> list[str]:
    """A line for each role in use."""
    lines = []
    for role in roles:
        names = [f"{name} ({columns[name].reason})" if role == "ignore" else name for name in named(columns, role)]
        if names:
            lines += textwrap.wrap(f"  {role:<10}{', '.join(names)}", 120, subsequent_indent=" " * 12)
    return lines
