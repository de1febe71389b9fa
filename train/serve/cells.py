"""Reads the columns of a request's homes. Each cell is read by itself, in the spelling of the training file.

A file's cells settle each other's decimal mark, unit and date order. A request's must not, or a home's value would
depend on who else is in it.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from shared.errors import InputError, closest
from shared.tables.cells import MISSING, cell_text, yes_or_no
from shared.tables.dates import DateColumn, date_part, iso_date
from shared.tables.kinds import ADDRESSES
from shared.tables.layout import Table, name_key
from shared.tables.listings import Listings
from shared.tables.numbers import NumberColumn
from shared.tables.points import read_points
from shared.tables.roles import DATE_PARTS, Column, named
from train.model.model import Model

MAX_CELL = 100_000
MAX_WORDED = 5_000
"""Distinct cells such as "120 m²" in one request. Each takes a millisecond or two."""
_SOURCE = Path("the request")
_COORDINATES = ("latitude", "longitude")
_WHOLE = re.compile(r"[-+]?[0-9]+")
_WITH_POINT = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?")
_ISO_DATE = re.compile(r"(?:19|20)[0-9]{2}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_LONGEST_NAME = 200
_LARGEST = 1e30  # fits a float32


def bad_cell(home: int, name: str, fault: str) -> InputError:
    return InputError(f'homes.{home}.columns: "{name}" {fault}', column=name)


def address_columns(model: Model) -> list[str]:
    """They move no value, but go on the sheet."""
    return [name for name, column in model.columns.items() if column.reason == ADDRESSES][:1]


class CellReader:
    def __init__(self, model: Model) -> None:
        self._columns = model.columns
        self._spelling = {name_key(name): name for name in model.columns}
        unused = named(model.columns, "ignore", "target", "photos")
        constants = model.conventions.constants
        looked_at = [*constants, *address_columns(model)]
        self._read = [name for name in model.columns if name not in unused or name in looked_at]
        numbers = named(model.columns, "number", *_COORDINATES)
        numbers += [name for name, constant in constants.items() if not isinstance(constant, str)]
        self._numbers = [name for name in numbers if not model.columns[name].dates]
        self._dates = [name for name in (*numbers, *named(model.columns, "date")) if model.columns[name].dates]
        self._worded = set(model.conventions.bounds) - set(model.conventions.wordless)
        """Numbers among which training often had a word, such as "on request". It is read as empty, as it was then."""
        examples = model.input_schema().examples
        self._yes_or_no = {name for name in numbers if name in examples and _is_binary(examples[name])}

    def listings(self, homes: Sequence[Mapping[str, object]]) -> Listings:
        """A column that a home leaves out is empty."""
        given: dict[str, list[object]] = {name: [None] * len(homes) for name in self._columns}
        for at, home in enumerate(homes):
            for written, cell in home.items():
                name = written if written in given else self._name_for(written, at)
                if given[name][at] is not None:
                    raise bad_cell(at, name, "is given twice.")
                given[name][at] = _checked(cell, at, name)
        texts = {name: list(map(_text, given[name])) for name in self._read}
        _check_worded([cell for name in self._numbers for cell in set(given[name]) if isinstance(cell, str)])
        typed = {name: self._number_cells(name, given[name]) for name in self._numbers}
        texts |= {name: self._date_cells(name, texts[name]) for name in self._dates}
        cells = pd.DataFrame(texts, index=range(len(homes)), dtype="str")
        for name in named(self._columns, "place", *DATE_PARTS):
            self._check_read(name, cells[name])
        return Listings([Table(_SOURCE, cells, np.zeros(len(homes), dtype=int), typed=typed)], cells)

    def _name_for(self, written: str, home: int) -> str:
        written = written[:_LONGEST_NAME]
        if name := self._spelling.get(name_key(written)):
            return name
        fault = f"is not a column of this model.{closest(written, self._columns)} GET /v1/model lists them."
        raise bad_cell(home, written, fault)

    def _number_cells(self, name: str, cells: list[object]) -> np.ndarray:
        spelled = cache(partial(_spelled_number, name, self._columns[name]))
        values = np.full(len(cells), np.nan)
        for at, cell in enumerate(cells):
            if isinstance(cell, int | float) and not isinstance(cell, bool):
                values[at] = cell
            elif (text := _text(cell)).lower() not in MISSING:
                values[at] = spelled(text)
                if not abs(values[at]) < _LARGEST:
                    values[at] = self._word(name, text, at)
        return values

    def _word(self, name: str, text: str, home: int) -> float:
        if name in self._yes_or_no and not math.isnan(truth := yes_or_no(pd.Series([text], dtype="str"))[0]):
            return truth
        if name in self._worded and not re.search(r"\d", text):
            return math.nan
        raise bad_cell(home, name, f'must be a number, in the unit of the training sales, and is "{text[:40]}".')

    def _date_cells(self, name: str, texts: list[str]) -> list[str]:
        """As in 2025-01-31, which no other cell can put in doubt."""
        others = [
            text for text in dict.fromkeys(texts) if text.lower() not in MISSING and not _ISO_DATE.fullmatch(text)
        ]
        if not others:
            return texts
        _check_worded(others)
        column = self._columns[name]
        days = _days(others, column)
        if np.isnan(days).any():  # perhaps only for the company that it keeps
            days = np.array([_day_alone(text, column, texts.index(text), name) for text in others])
        iso = dict(zip(others, map(iso_date, days), strict=True))
        return [iso.get(text, text) for text in texts]

    def _check_read(self, name: str, cells: pd.Series) -> None:
        role = self._columns[name].role
        filled = cells[[cell.lower() not in MISSING for cell in cells.tolist()]]
        if len(filled):
            read = read_points(filled)[:, 0] if role == "place" else date_part(filled, role)
            for at in filled.index[np.isnan(read)]:
                raise bad_cell(at, name, f'must be a {role}, and is "{cells[at][:40]}".')


def _checked(cell: object, home: int, name: str) -> object:
    if isinstance(cell, str):
        if len(cell) > MAX_CELL:
            raise bad_cell(home, name, f"has over {MAX_CELL:,} characters, which is the limit.")
        if not cell.isascii() and _HALF_CHARACTER.search(cell):
            raise bad_cell(home, name, "is not valid Unicode.")
    elif isinstance(cell, int | float):
        if not abs(cell) < _LARGEST:
            raise bad_cell(home, name, f"must be a finite number, under {_LARGEST:g}.")
    elif cell is not None:
        raise bad_cell(home, name, "must be a number, a text, true, false or null.")
    return cell


def _text(cell: object) -> str:
    """As a DataFrame's cell is written."""
    return str(cell) if isinstance(cell, float) and not cell.is_integer() else cell_text(cell).strip()


def _check_worded(cells: list[str]) -> None:
    if len(cells) > MAX_WORDED and sum(not _WITH_POINT.fullmatch(cell) for cell in cells) > MAX_WORDED:
        problem = f"Over {MAX_WORDED:,} different cells are neither plain numbers nor dates like 2025-01-31."
        raise InputError(problem, "Send fewer homes at once, or send their table to /v1/table.")


def _is_binary(values: np.ndarray) -> bool:
    return values.dtype != object and bool(np.isin(values[~np.isnan(values)], [0, 1]).all())


def _spelled_number(name: str, column: Column, text: str) -> float:
    """NaN if it is none."""
    coordinate = column.role in _COORDINATES  # which never runs to thousands
    if (_WITH_POINT if coordinate or column.decimal != "comma" else _WHOLE).fullmatch(text):
        return float(text)
    cell = NumberColumn(pd.Series([text], name=name, dtype="str"))
    trained = "comma" if coordinate and "," in text else column.decimal
    mark = next(iter(cell.decimal_votes()), trained or "point")
    try:
        return float(cell.values(mark, column.unit)[0])
    except InputError:
        return math.nan


def _days(texts: list[str], column: Column) -> np.ndarray:
    """All NaN unless they are in the form of the training file, and its order of day and month settles them."""
    dates = DateColumn(pd.Series(texts, dtype="str"), column.unit)
    doubtful = not column.date_order and dates.either_way() is not None
    if dates.form != column.unit or doubtful:
        return np.full(len(texts), np.nan)
    return dates.values(column.date_order or "day-first")


def _day_alone(text: str, column: Column, home: int, name: str) -> float:
    date = DateColumn(pd.Series([text], dtype="str"), column.unit)
    order = column.date_order or next(iter(date.order_votes()), None)
    day = date.values(order or "day-first")[0]
    if np.isnan(day) or (not order and date.either_way() is not None):
        raise bad_cell(home, name, f'must be a clear date, such as 2025-01-31, and is "{text[:40]}".')
    return float(day)
