"""Cells to numbers, dates and labels. Each file is read in its own spelling, and training's settles doubts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shared.errors import InputError, count
from shared.tables.cells import is_missing, yes_or_no
from shared.tables.dates import DateColumn, DateOrder
from shared.tables.layout import Table
from shared.tables.listings import Listings
from shared.tables.numbers import Decimal, NumberColumn
from shared.tables.roles import Column, labels, named

NUMERIC_ROLES = ("number", "target", "date", "latitude", "longitude")
_LEAST_PROOFS = 3  # fewer cells against the spelling of training may be typing errors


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


def with_yes_and_no(listings: Listings, values: Values, examples: Mapping[str, np.ndarray]) -> Values:
    """Spell each yes and no as the column's `examples` do, if those are all yes or no. They come commonest first."""
    frame, unreadable = values.frame.copy(), values.unreadable.copy()
    for name in examples.keys() & set(frame) & set(listings.cells):
        known = pd.Series(examples[name]).dropna()
        if name in unreadable:
            if len(known) and known.isin([0, 1]).all() and unreadable[name].any():
                frame[name] = frame[name].fillna(yes_or_no(listings.cells[name]))
                unreadable[name] &= frame[name].isna()
        elif yes_or_no(known := known[known != ""].astype("str")).notna().all():
            spelling = known.groupby(yes_or_no(known)).first()
            frame[name] = yes_or_no(frame[name]).map(spelling).fillna(frame[name]).astype("str")
    return replace(values, frame=frame, unreadable=unreadable)


def _numbers(
    table: Table, names: list[str], columns: dict[str, Column], asked: Decimal | None
) -> dict[str, np.ndarray]:
    parsed = {name: NumberColumn(table.cells[name]) for name in names}
    votes = {name: cells.decimal_votes() for name, cells in parsed.items()}
    shown = {name: votes[name].most_common(1)[0][0] for name in names if votes[name]}
    against = [name for name, mark in shown.items() if columns[name].decimal not in (None, mark)]
    in_doubt = 0 < sum(votes[name][shown[name]] for name in against) < _LEAST_PROOFS
    in_file = set(shown.values())
    values = {}
    for name, cells in parsed.items():
        column = columns[name]
        mark: Decimal | None = None
        if column.role in ("latitude", "longitude"):  # which never run to thousands
            mark = "comma" if table.cells[name].str.contains(",", regex=False).any() else "point"
        elif asked:
            mark = asked
        elif name in shown and not (in_doubt and name in against):
            mark = shown[name]
        elif column.decimal and not against:
            mark = column.decimal
        elif len(in_file) == 1 and not in_doubt:
            mark = next(iter(in_file))
        elif table.decimal_point and not in_doubt:
            mark = "point"
        if mark is None and (row := cells.either_way()) is not None:
            raise InputError(
                f'{table.path}, line {table.cells.index[row]}: "{table.cells[name].iloc[row]}" in column "{name}" '
                "could be a fraction or thousands. Say which mark is the decimal: --decimal point or --decimal comma."
            )
        columns[name] = replace(column, decimal=column.decimal or mark, unit=column.unit or cells.unit())
        values[name] = cells.values(mark or shown.get(name, "point"), columns[name].unit)
    return values


def _dates(
    table: Table, names: list[str], columns: dict[str, Column], asked: DateOrder | None
) -> dict[str, np.ndarray]:
    parsed = {name: DateColumn(table.cells[name]) for name in names}
    in_file: Counter[DateOrder] = sum((cells.order_votes() for cells in parsed.values()), Counter())
    values = {}
    for name, cells in parsed.items():
        votes, trained = cells.order_votes() or in_file, columns[name].date_order
        order, doubt = asked, ""
        if not asked:
            order, doubt = _date_order(votes, trained)
        if order is None and (row := cells.either_way()) is not None:
            raise InputError(
                f'{table.path}, line {table.cells.index[row]}: "{table.cells[name].iloc[row]}" in column "{name}" '
                f"could have the day or the month first{doubt}. "
                "Say which: --date-order day-first or --date-order month-first."
            )
        columns[name] = replace(columns[name], date_order=trained or order)
        values[name] = cells.values(order or "day-first")
    return values


def _date_order(votes: Counter[DateOrder], trained: DateOrder | None) -> tuple[DateOrder | None, str]:
    """The order of a column with these proofs, or else what puts it in doubt."""
    against = votes.total() - (votes[trained] if trained else 0)
    if not against or (trained and against < min(votes[trained], _LEAST_PROOFS)):
        return trained, ""
    if len(votes) > 1:
        return None, ", and the file has dates of both kinds"
    shown = next(iter(votes))
    if trained and against < _LEAST_PROOFS:
        return None, f": the earlier sales were {trained}, and only {count(against, 'date')} here must be {shown}"
    return shown, ""
