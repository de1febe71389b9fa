"""The table inside a file as people save it: below any titles, without blank, total and note rows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from shared.errors import InputError, count, quoted, some
from shared.tables.cells import is_missing
from shared.tables.files import Row, Sheet, check_width, frame_sheet, open_sheets

TableSource: TypeAlias = Path | str | pd.DataFrame
FRAME = Path("the DataFrame")
_HEADER_SEARCH_ROWS = 60
_CHUNK_CELLS = 500_000
_NUMERIC = re.compile(r"[\W\d]*\d[\W\d]*")
_TOTAL = re.compile(r"(grand |sub ?)?(totals?|sum|summe|gesamt|average|mean)\W*", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].{1,15}[)\]]|[-$€£¥%]|usd|eur|gbp|sq\.? ?(ft|m)|(m|ft)[2²]", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    path: Path
    cells: pd.DataFrame
    """Trimmed text, "" where empty, indexed by line number."""
    excess: np.ndarray
    """1 for a row with cells beyond the header's last column, -1 for one that stops short of it, else 0."""
    decimal_point: bool = True
    notes: list[str] = field(default_factory=list)
    sheet_rows: dict[str, int] = field(default_factory=dict)
    """For a workbook, how many rows each sheet gave, in order."""


def name_key(name: str) -> str:
    """What stays the same when a column's name is saved in another case or spacing."""
    return re.sub(r"[\s_.\-]+", "", unicodedata.normalize("NFKC", name).casefold())


def name_words(name: str) -> str:
    """A column's name as lower-case words with single spaces: `SalePrice` gives "sale price"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def spelled_as(table: Table, names: Iterable[str]) -> Table:
    """The table with its columns spelled as in `names`, wherever they differ only in case or spacing."""
    spelling = {name_key(name): name for name in names}
    return replace(table, cells=table.cells.rename(columns=lambda name: spelling.get(name_key(name), name)))


def table_sources(given: TableSource | Sequence[TableSource]) -> list[Path | pd.DataFrame]:
    each = [given] if isinstance(given, str | Path | pd.DataFrame) else given
    return [source if isinstance(source, pd.DataFrame) else Path(source) for source in each]


def _frame_table(frame: pd.DataFrame) -> Table:
    """Every row of a DataFrame is a listing, however it looks."""
    check_width(FRAME, frame.shape[1])
    if frame.empty:
        raise InputError("The DataFrame is empty.")
    cells = pd.concat([chunk for chunk, _ in _chunks(frame_sheet(frame).rows, frame.shape[1])])
    return Table(
        FRAME, _named(cells, [str(name).strip() for name in frame.columns])[0], np.zeros(len(cells), dtype=int)
    )


def read_table(path: Path | pd.DataFrame) -> Table:
    """Read a file's table. A workbook gives its largest sheet, and every other with the same header."""
    if isinstance(path, pd.DataFrame):
        return _frame_table(path)
    sheets = [(sheet, table) for sheet in open_sheets(path) if (table := _sheet_table(path, sheet))]
    if not sheets:
        raise InputError(f"{path} has no listings: it needs a header and at least one row below it.")
    names = list(sheets[0][1].cells)
    alike, notes, sheet_rows = [], [], {}
    for sheet, table in sheets:
        table = spelled_as(table, names)
        if set(table.cells) == set(names):
            alike.append(table)
            sheet_rows[sheet.name] = len(table.cells)
            notes += table.notes
        else:
            notes.append(f'{path}: sheet "{sheet.name}" has other columns than the largest sheet, and was not read.')
    if len(alike) > 1:
        notes.append(f"{path}: the sheets {quoted(sheet_rows)} have the same columns, and are read as one table.")
    cells = pd.concat([table.cells for table in alike])
    excess = np.concatenate([table.excess for table in alike])
    return Table(path, cells, excess, alike[0].decimal_point, notes, sheet_rows if sheets[0][0].name else {})


def _sheet_table(path: Path, sheet: Sheet) -> Table | None:
    rows = (row for row in sheet.rows if any(map(str.strip, row[1])))
    head = []
    for row in islice(rows, _HEADER_SEARCH_ROWS):
        check_width(path, _last_filled(row[1]))
        head.append(row)
    if len(head) < 2:
        return None
    at = _header_position([cells for _, cells in head])
    header = [" ".join(name.split()) for name in head[at][1]]
    header = header[: max(_last_filled(cells) for _, cells in head[at:])]
    body = (row for row in chain(head[at + 1 :], rows) if row[1] != head[at][1])
    chunks = list(_chunks(body, len(header)))
    if not chunks:
        return None
    cells = pd.concat([chunk for chunk, _ in chunks])
    aside = _not_listings(cells)
    if aside.all():
        return None
    notes = []
    if aside.any():
        what = count(aside.sum(), "row")
        notes.append(f"{path}: passed over {what} of totals, units or notes (line {some(cells.index[aside])}).")
    cells, repeated = _named(cells[~aside], header)
    if repeated:
        notes.append(f"{path}: columns that repeat a name are called {quoted(repeated)}.")
    excess = np.concatenate([flags for _, flags in chunks])[~aside]
    return Table(path, cells, excess, sheet.decimal_point, notes)


def _last_filled(cells: list[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _header_position(rows: list[list[str]]) -> int:
    """The first row about as full as the data, unless a fuller row of words follows, as under a title."""
    filled = [[cell for cell in cells if cell.strip()] for cells in rows]
    usual = np.percentile([len(cells) for cells in filled], 75, method="higher")
    at = next(at for at, cells in enumerate(filled) if len(cells) >= 0.6 * usual)
    for later, cells in enumerate(filled[at + 1 : -1], at + 1):
        if len(cells) >= usual and any(_NUMERIC.fullmatch(cell) for cell in cells):
            break
        if len(set(cells)) > len(set(filled[at])) and not any(_NUMERIC.fullmatch(cell) for cell in cells):
            at = later
        if len(set(filled[at])) >= usual:
            break
    return at


def _chunks(rows: Iterator[Row], width: int) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """Rows as compact frames, so that few Python strings are alive at once."""
    while chunk := list(islice(rows, _CHUNK_CELLS // width)):
        excess = np.array(
            [-1 if len(cells) < width else len(cells) > width < _last_filled(cells) for _, cells in chunk], dtype=int
        )
        even = [cells if len(cells) == width else (cells + [""] * width)[:width] for _, cells in chunk]
        frame = pd.DataFrame(even, index=[line for line, _ in chunk], dtype="str")
        yield frame.apply(lambda column: column.str.strip()), excess


def _not_listings(cells: pd.DataFrame) -> np.ndarray:
    """A row of units below the header, totals at the end, and sentences that stand alone on a row."""
    filled = (cells != "").to_numpy()
    aside = np.zeros(len(cells), dtype=bool)
    if cells.shape[1] > 2:
        alone = filled[:, 0] & (filled.sum(axis=1) == 1)
        aside = alone & cells[0].str.contains(r"\S \S+ \S|^#|: |^\W+$").to_numpy()
    if len(cells) > 1:
        first, rest = cells.iloc[0][filled[0]], cells.iloc[1:20]
        over_numbers = [cell for at, cell in first.items() if all(map(_NUMERIC.fullmatch, rest[at]))]
        words = [cell for cell in over_numbers if not re.search(r"^\W*\d", cell)]
        stated = set(words) - set(first[is_missing(first)])
        all_units = len(first) > 0 and all(map(_UNIT.fullmatch, first))
        aside[0] |= all_units or (len(words) == len(over_numbers) > 1 and bool(stated))
    for at in range(len(cells) - 1, max(len(cells) - 6, 0), -1):
        words = [cell for cell in cells.iloc[at][filled[at]] if not _NUMERIC.fullmatch(cell)]
        label = filled[at].argmax()
        # "Average" may be a level of that column, but then other rows have it too.
        if len(words) == 1 and _TOTAL.fullmatch(cells.iat[at, label]) and (cells[label] == words[0]).sum() == 1:
            aside[at] = True
    return aside


def _named(cells: pd.DataFrame, header: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Name the columns, and give the new names of those that repeat an earlier one's with other content."""
    columns: dict[str, pd.Series] = {}
    names: dict[str, str] = {}
    repeated = []
    for at, name in enumerate(header):
        if not name and (cells[at] == "").all():
            continue
        name = name or f"Unnamed: {at}"
        if earlier := names.get(name_key(name)):
            if columns[earlier].equals(cells[at]):
                continue
            name = f"{name} (column {at + 1})"
            repeated.append(name)
        names[name_key(name)] = name
        columns[name] = cells[at]
    return pd.DataFrame(columns), repeated
