"""Cells to numbers, dates and labels. Each file is read in its own spelling, and training's settles doubts."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from shared.errors import InputError, Option, count
from shared.tables.arrow import cells_of, texts_of
from shared.tables.cells import label_texts, says_nothing, truth, yes_or_no
from shared.tables.dates import DateColumn, DateOrder, date_part, days_since_1970
from shared.tables.kinds import filled_sample
from shared.tables.layout import Table
from shared.tables.listings import Listings
from shared.tables.numbers import Decimal, NumberColumn
from shared.tables.points import read_points
from shared.tables.roles import DATE_PARTS, LONGITUDE_FIRST, Column, named, sole
from train.data.unit_columns import conversion_notes, converted, converted_amounts, find_unit_columns

NUMERIC_ROLES = ("number", "target", "date", "latitude", "longitude")
_MOST_UNREAD = 0.1  # of the cells with digits
_LEAST_PROOFS = 3  # fewer cells against the spelling of training may be typing errors


@dataclass(frozen=True)
class Spelling:
    """The user's word on what a file leaves in doubt."""

    decimal: Decimal | None = None
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class Parsed:
    frame: pd.DataFrame
    """Floats for numbers and dates, labels for categories and homes."""
    unreadable: pd.DataFrame
    """Which cells hold something that is no number or date."""
    columns: dict[str, Column]
    """With the spellings that were found."""

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """The frame's columns: floats, or labels as objects."""
        return {str(name): column.to_numpy() for name, column in self.frame.items()}

    @property
    def days(self) -> np.ndarray:
        """The sale dates; NaN where unknown. A year alone is its middle."""
        if sole(self.columns, "date"):
            return self._floats(sole(self.columns, "date"))
        months = self._floats(sole(self.columns, "month") or sole(self.columns, "quarter"))
        return days_since_1970(self._floats(sole(self.columns, "year")), np.nan_to_num(months, nan=7), 1)

    @property
    def place_columns(self) -> tuple[str, ...]:
        """Those of the frame that hold the latitude and the longitude, if it has both."""
        if name := sole(self.columns, "place"):
            return name, _longitude_of(name)
        names = (*named(self.columns, "latitude"), *named(self.columns, "longitude"))
        return names if len(names) == 2 else ()

    @property
    def places(self) -> np.ndarray:
        """Rows x (latitude, longitude), as written."""
        places = np.column_stack([self._floats(name) for name in self.place_columns or (None, None)])
        places[(places == 0).all(axis=1) | np.isnan(places).any(axis=1)] = np.nan  # 0, 0 is a failed geocode
        return places

    def _floats(self, name: str | None) -> np.ndarray:
        return self.frame[name].to_numpy(dtype=float) if name else np.full(len(self.frame), np.nan)


def _longitude_of(place: str) -> str:
    return f"{place} (longitude)"


def parse(listings: Listings, columns: Mapping[str, Column], spelling: Spelling) -> Parsed:
    columns = dict(columns)
    numeric = named(columns, *NUMERIC_ROLES)
    parts = []
    for table in listings.tables:
        here = [name for name in numeric if name in table.cells]
        undated = [name for name in here if not columns[name].dates]
        typed = {name: table.typed[name] for name in undated if name in table.typed}
        unitless = [name for name in typed if not columns[name].unit]
        columns |= {name: replace(columns[name], unit=_typed_unit(table, name)) for name in unitless}
        numbers = _numbers(table, [name for name in undated if name not in typed], columns, spelling.decimal)
        dates = _dates(table, [name for name in here if columns[name].dates], columns, spelling.date_order)
        parts.append(dict.fromkeys(numeric, np.full(len(table.cells), np.nan)) | typed | numbers | dates)
    cells = listings.cells
    if lacking := [name for name in columns if name not in cells]:
        cells = cells.assign(**dict.fromkeys(lacking, ""))
    values = {name: np.concatenate([part[name] for part in parts]) for name in numeric}
    values |= {name: date_part(cells[name], columns[name].role) for name in named(columns, *DATE_PARTS)}
    for name in named(columns, "place"):
        points = read_points(cells[name], longitude_first=columns[name].unit == LONGITUDE_FIRST)
        values |= {name: points[:, 0], _longitude_of(name): points[:, 1]}
    words = _labels(cells, named(columns, "category", "home"))
    frame = converted(pd.DataFrame(values | words, cells.index, copy=False), cells, columns)
    values |= {name: frame[name].to_numpy() for name in converted_amounts(columns) if name in values}
    unreadable = {name: np.isnan(each) for name, each in values.items() if name in columns}
    for name, rows in unreadable.items():
        if rows.any():
            rows &= ~says_nothing(texts_of(cells[name]))
    return Parsed(frame, pd.DataFrame(unreadable, cells.index), columns)


def _labels(cells: pd.DataFrame, names: list[str]) -> dict[str, ExtensionArray]:
    """All columns are read as one, as a call takes longer than a few cells do."""
    if not names:
        return {}
    labels = label_texts(pa.concat_arrays([texts_of(cells[name]) for name in names]))
    return {name: cells_of(labels.slice(at * len(cells), len(cells))) for at, name in enumerate(names)}


def unread_amounts(listings: Listings, parsed: Parsed, name: str, rows: np.ndarray) -> pd.Series:
    """The cells of these rows that hold digits and yet give no number, if there are too many to go on without."""
    cells = listings.cells[name][rows & parsed.unreadable[name]]
    cells = cells[cells.str.contains(r"\d")]
    read = parsed.frame[name][rows].count()
    return cells if len(cells) > max(2, _MOST_UNREAD * (read + len(cells))) else cells[:0]


def unreadable_notes(listings: Listings, parsed: Parsed, rows: np.ndarray) -> list[str]:
    notes = conversion_notes(parsed.columns)
    for name, unreadable in zip(parsed.unreadable.columns.tolist(), parsed.unreadable.to_numpy().T, strict=True):
        if len(bad := np.flatnonzero(unreadable & rows)):
            kind = "date" if parsed.columns[name].dates else "number"
            example = f'"{listings.cells[name][bad[0]][:40]}" ({listings.places(bad[:1])})'
            notes.append(f'"{name}" holds no {kind} in {count(len(bad), "cell")}, such as {example}; read as empty.')
    return notes


def with_unit_columns(listings: Listings, parsed: Parsed, rows: np.ndarray) -> Parsed:
    """Convert the numbers whose unit, as these rows show, stands in a column of its own."""
    found = find_unit_columns(parsed.frame[rows], listings.cells[rows], parsed.columns, listings.source)
    frame = converted(parsed.frame, listings.cells, found)
    lost = (frame.isna() & parsed.frame.notna())[parsed.unreadable.columns]
    return Parsed(frame, parsed.unreadable | lost, parsed.columns | found)


def with_yes_and_no(listings: Listings, parsed: Parsed, examples: Mapping[str, np.ndarray]) -> Parsed:
    """Spell each yes and no as the column's `examples` do, if those are all yes or no. They come commonest first."""
    spelled = {}
    unreadable = {}
    for name in parsed.unreadable.columns[parsed.unreadable.to_numpy(dtype=bool).any(axis=0)]:
        known = pd.Series(examples.get(name, [])).dropna()
        if name in listings.cells and len(known) and known.isin([0, 1]).all():
            spelled[name] = parsed.frame[name].fillna(yes_or_no(listings.cells[name]))
            unreadable[name] = parsed.unreadable[name] & spelled[name].isna()
    for name in named(parsed.columns, "category"):
        if name in examples and name in listings.cells and (answers := _answers(examples[name])):
            others = set(parsed.arrays[name]) - set(answers.values())
            if changed := {label: answers[truth(label)] for label in others if truth(label) in answers}:
                spelled[name] = parsed.frame[name].replace(changed)
    if not spelled:
        return parsed
    return replace(parsed, frame=parsed.frame.assign(**spelled), unreadable=parsed.unreadable.assign(**unreadable))


def _answers(examples: np.ndarray) -> dict[float, str]:
    """The first spelling of yes, and of no. None if there is any other label."""
    if math.isnan(truth(next(filter(None, examples), ""))):  # as with most columns, whose other labels need no look
        return {}
    known = list(filter(None, pd.unique(examples)))
    return {} if np.isnan(list(map(truth, known))).any() else {truth(label): label for label in reversed(known)}


def _numbers(
    table: Table, names: list[str], columns: dict[str, Column], asked: Decimal | None
) -> dict[str, np.ndarray]:
    """Also notes in `columns` the spellings that it finds."""
    readers = {name: NumberColumn(table.cells[name], table.path) for name in names}
    votes = {name: cells.decimal_votes() for name, cells in readers.items()}
    shown = {name: votes[name].most_common(1)[0][0] for name in names if votes[name]}
    against = [name for name, mark in shown.items() if columns[name].decimal not in (None, mark)]
    in_doubt = 0 < sum(votes[name][shown[name]] for name in against) < _LEAST_PROOFS
    in_file = set(shown.values())
    values = {}
    for name, cells in readers.items():
        column = columns[name]
        mark: Decimal | None = None
        if column.role in ("latitude", "longitude"):  # which never run to thousands
            mark = "comma" if cells.has_comma() else "point"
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
            problem = f"{_cell(table, name, row)} could be a fraction or thousands."
            choice = _either("decimal", "point", "comma")
            raise InputError(problem, "Say which mark is the decimal: ", *choice, column=name)
        columns[name] = replace(column, decimal=column.decimal or mark, unit=column.unit or cells.unit(mark))
        values[name] = cells.values(mark or shown.get(name, "point"), columns[name].unit)
    return values


def _dates(
    table: Table, names: list[str], columns: dict[str, Column], asked: DateOrder | None
) -> dict[str, np.ndarray]:
    """Also notes in `columns` the orders that it finds."""
    readers = {name: DateColumn(table.cells[name], columns[name].unit) for name in names}
    in_file: Counter[DateOrder] = sum((cells.order_votes() for cells in readers.values()), Counter())
    values = {}
    for name, cells in readers.items():
        trained = columns[name].date_order
        order, doubt = (asked, "") if asked else _date_order(cells.order_votes() or in_file, trained)
        if order is None and (row := cells.either_way()) is not None:
            problem = f"{_cell(table, name, row)} could have the day or the month first{doubt}."
            raise InputError(problem, "Say which: ", *_either("date_order", "day-first", "month-first"), column=name)
        columns[name] = replace(columns[name], date_order=trained or order, unit=columns[name].unit or cells.form)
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


def _cell(table: Table, name: str, row: int) -> str:
    return f'{table.path}, line {table.cells.index[row]}: "{table.cells[name].iloc[row]}" in column "{name}"'


def _either(option: str, first: str, second: str) -> list[str | Option]:
    return [Option(option, first), " or ", Option(option, second), "."]


def _typed_unit(table: Table, name: str) -> str | None:
    """A later file may spell this column's cells with units."""
    return NumberColumn(filled_sample(table.cells[name])).unit("point")
