"""Cells to numbers, dates and labels. Each file is read in its own spelling, and training's settles doubts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shared.dates import DateColumn, DateOrder
from shared.errors import InputError, count
from shared.listings import Listings
from shared.numbers import Decimal, NumberColumn, is_missing
from shared.roles import Column, labels, named
from shared.tables import Table

NUMERIC_ROLES = ("number", "target", "date", "latitude", "longitude")


@dataclass(frozen=True)
class Spelling:
    """The user's word on what a file leaves in doubt."""

    decimal: Decimal | None = None
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class Values:
    frame: pd.DataFrame
    """Floats for numbers and dates, labels for categories and homes."""
    unreadable: pd.DataFrame
    """Which cells hold something that is no number or date."""
    columns: dict[str, Column]
    """With the spellings that were found."""


def read_values(listings: Listings, columns: Mapping[str, Column], spelling: Spelling) -> Values:
    columns = dict(columns)
    numeric = named(columns, *NUMERIC_ROLES)
    parts = []
    for table in listings.tables:
        here = [name for name in numeric if name in table.cells]
        numbers = _numbers(table, [name for name in here if not columns[name].dates], columns, spelling.decimal)
        dates = _dates(table, [name for name in here if columns[name].dates], columns, spelling.date_order)
        parts.append(pd.DataFrame(numbers | dates, index=range(len(table.cells)), columns=numeric, dtype=float))
    frame = pd.concat(parts, ignore_index=True)
    cells = listings.cells.reindex(columns=list(columns), fill_value="")
    unreadable = pd.DataFrame({name: frame[name].isna() & ~is_missing(cells[name]) for name in numeric}, frame.index)
    words = pd.DataFrame({name: labels(cells[name]) for name in named(columns, "category", "home")}, frame.index)
    return Values(pd.concat([frame, words], axis=1), unreadable, columns)


def unreadable_notes(listings: Listings, values: Values, rows: np.ndarray) -> list[str]:
    notes = []
    for name in values.unreadable.columns:
        if len(bad := np.flatnonzero(values.unreadable[name] & rows)):
            kind = "date" if values.columns[name].dates else "number"
            example = f'"{listings.cells[name][bad[0]][:40]}" ({listings.places(bad[:1])})'
            notes.append(f'"{name}" holds no {kind} in {count(len(bad), "cell")}, such as {example}; read as empty.')
    return notes


def _numbers(
    table: Table, names: list[str], columns: dict[str, Column], asked: Decimal | None
) -> dict[str, np.ndarray]:
    parsed = {name: NumberColumn(table.cells[name]) for name in names}
    shown = {name: votes.most_common(1)[0][0] for name in names if (votes := parsed[name].decimal_votes())}
    in_file = Counter(shown.values())
    other_locale = any(columns[name].decimal not in (None, mark) for name, mark in shown.items())
    values = {}
    for name, cells in parsed.items():
        column = columns[name]
        mark = asked or shown.get(name) or (None if other_locale else column.decimal)
        mark = mark or (next(iter(in_file)) if len(in_file) == 1 else "point" if table.decimal_point else None)
        if column.role in ("latitude", "longitude"):  # which never run to thousands
            mark = "comma" if table.cells[name].str.contains(",", regex=False).any() else "point"
        if mark is None and (row := cells.either_way()) is not None:
            raise InputError(
                f'{table.path}, line {table.cells.index[row]}: "{table.cells[name].iloc[row]}" in column "{name}" '
                "could be a fraction or thousands. Say which mark is the decimal: --decimal point or --decimal comma."
            )
        columns[name] = replace(column, decimal=column.decimal or mark, unit=column.unit or cells.unit())
        values[name] = cells.values(mark or "point", columns[name].unit)
    return values


def _dates(
    table: Table, names: list[str], columns: dict[str, Column], asked: DateOrder | None
) -> dict[str, np.ndarray]:
    parsed = {name: DateColumn(table.cells[name]) for name in names}
    in_file = {order for cells in parsed.values() for order in cells.orders_shown()}
    values = {}
    for name, cells in parsed.items():
        shown = set(cells.orders_shown()) or in_file
        order = asked or (next(iter(shown)) if len(shown) == 1 else None if shown else columns[name].date_order)
        if order is None and (row := cells.either_way()) is not None:
            raise InputError(
                f'{table.path}, line {table.cells.index[row]}: "{table.cells[name].iloc[row]}" in column "{name}" '
                f"could have the day or the month first{', and the file has dates of both kinds' if shown else ''}. "
                "Say which: --date-order day-first or --date-order month-first."
            )
        columns[name] = replace(columns[name], date_order=columns[name].date_order or order)
        values[name] = cells.values(order or "day-first")
    return values
