"""The table inside a file as people save it: below any titles, without blank, total and note rows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from shared.errors import InputError, count, quoted, some
from shared.tables.cells import MISSING, is_missing
from shared.tables.files import Row, Sheet, check_width, format_suffix, open_sheets, parquet_file
from shared.tables.frames import Numbers, read_frame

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
    typed: dict[str, np.ndarray] = field(default_factory=dict)
    """The columns that a DataFrame or Parquet file types as numbers: float64, shape (rows,), NaN where missing or
    infinite. Use these in place of parsing their `cells`, whose 1.234 could be taken for a thousand."""


@lru_cache(maxsize=10_000)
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
    renamed = {name: spelling.get(name_key(name), name) for name in table.cells.columns.tolist()}
    if list(renamed) == list(renamed.values()):
        return table
    typed = {renamed[name]: values for name, values in table.typed.items()}
    return replace(table, cells=table.cells.rename(columns=renamed), typed=typed)


def table_sources(given: TableSource | Sequence[TableSource]) -> list[Path | pd.DataFrame]:
    each = [given] if isinstance(given, str | Path | pd.DataFrame) else given
    return [source if isinstance(source, pd.DataFrame) else Path(source) for source in each]


def read_table(path: Path | pd.DataFrame, known: Iterable[str] = ()) -> Table:
    """Read a file's table. A workbook gives its largest sheet, and every other with the same header.

    Every row of a DataFrame is a listing, however it looks, and its index is left out.
    `known` are names and labels that the file may hold. They settle an encoding that its few words leave in doubt.
    """
    if not isinstance(path, pd.DataFrame):
        return _parquet_table(path) if format_suffix(path) == ".parquet" else _sheets_table(path, known)
    check_width(FRAME, path.shape[1])
    if path.empty:
        raise InputError("The DataFrame is empty.")
    cells, typed = read_frame(path)
    return _table(FRAME, cells, [str(name).strip() for name in path.columns.tolist()], typed=typed)


def _parquet_table(path: Path) -> Table:
    """The schema is the header. Blank rows and totals are passed over, as the file may be a converted sheet."""
    with parquet_file(path) as file:
        # Arrow's types, because NumPy's would round a column of large integers that has a gap.
        frame = file.read().to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    cells, typed = read_frame(frame)
    cells = cells[(cells != "").any(axis=1)]
    if cells.empty or (aside := _not_listings(cells)).all():
        raise InputError(f"{path} has no listings.")
    return _table(path, cells, [" ".join(name.split()) for name in frame.columns], aside, typed=typed)


def _sheets_table(path: Path, known: Iterable[str]) -> Table:
    sheets, notes = open_sheets(path, known)
    alike: dict[str, Table] = {}
    for sheet in sheets:
        if not (table := _sheet_table(path, sheet, needs_header=not alike)):
            continue
        names = list(next(iter(alike.values()), table).cells)
        table = spelled_as(table, names)
        if set(table.cells) == set(names):
            alike[sheet.name] = table
            notes += table.notes
        else:
            notes.append(f'{path}: sheet "{sheet.name}" has other columns than the largest sheet, and was not read.')
    if not alike:
        raise InputError(" ".join([f"{path} has no listings: it needs a header and a row below it.", *notes]))
    if len(alike) > 1:
        notes.append(f"{path}: the sheets {quoted(alike)} have the same columns, and are read as one table.")
    cells = pd.concat([table.cells for table in alike.values()])
    excess = np.concatenate([table.excess for table in alike.values()])
    sheet_rows = {name: len(table.cells) for name, table in alike.items() if name}
    return Table(path, cells, excess, sheets[0].decimal_point, notes, sheet_rows)


def _sheet_table(path: Path, sheet: Sheet, needs_header: bool) -> Table | None:
    rows = (row for row in sheet.rows if any(map(str.strip, row[1])))
    head = list(islice(rows, _HEADER_SEARCH_ROWS))
    check_width(path, max((_last_filled(cells) for _, cells in head), default=0))
    if len(head) < 2:
        return None
    at = _header_position([cells for _, cells in head])
    line, header_cells = head[at]
    width = max(_last_filled(cells) for _, cells in head[at:])
    header = [" ".join(name.split()) for name in header_cells[:width]]
    body = (row for row in chain(head[at + 1 :], rows) if row[1] != header_cells)
    chunks = list(_chunks(body, len(header)))
    if not chunks:
        return None
    cells = pd.concat([chunk for chunk, _ in chunks])
    if needs_header and _looks_like_data(header, cells[:_HEADER_SEARCH_ROWS]):
        problem = f"{path}, line {line}: the first row looks like data ({quoted(header, 4)}), and a header is needed."
        raise InputError(problem, "Add a row of column names above it.")
    aside = _not_listings(cells)
    excess = np.concatenate([flags for _, flags in chunks])
    return None if aside.all() else replace(_table(path, cells, header, aside), excess=excess[~aside])


def _looks_like_data(header: list[str], cells: pd.DataFrame) -> bool:
    """Whether more names are numbers shaped like those below them than are words over numbers."""
    votes = 0
    for name, below in zip(header, cells.to_numpy().T, strict=True):
        position_or_year = re.fullmatch(r"(19|20)\d\d", name) or name in map(str, range(2 * len(header)))
        if not _NUMERIC.fullmatch(name):
            votes -= name.lower() not in MISSING and all(map(_NUMERIC.fullmatch, below))
        elif not position_or_year:
            votes += re.sub(r"\d", "0", name) in {re.sub(r"\d", "0", cell) for cell in below}
    return votes > 0


def _table(
    path: Path, cells: pd.DataFrame, header: list[str], aside: np.ndarray | None = None, typed: Numbers | None = None
) -> Table:
    """Names the columns, given by position. One is dropped if it has no name or content, or repeats another's."""
    notes = []
    if aside is not None and aside.any():
        what = count(aside.sum(), "row")
        notes.append(f"{path}: passed over {what} of totals, units or notes (line {some(cells.index[aside])}).")
        cells = cells[~aside]
    names: dict[int, str] = {}
    position_of_key: dict[str, int] = {}
    for at, name in enumerate(header):
        if not name and (cells[at] == "").all():
            continue
        name = name or f"Unnamed: {at}"
        if name_key(name) in position_of_key:
            if cells[position_of_key[name_key(name)]].equals(cells[at]):
                continue
            name = f"{name} (column {at + 1})"
        position_of_key[name_key(name)] = at
        names[at] = name
    if repeated := [name for at, name in names.items() if header[at] not in ("", name)]:
        notes.append(f"{path}: columns that repeat a name are called {quoted(repeated)}.")
    rows = cells.index.to_numpy() - 1
    numbers = {names[at]: values[rows] for at, values in (typed or {}).items() if at in names}
    if len(names) < cells.shape[1]:
        cells = cells[list(names)]
    cells = cells.set_axis(list(names.values()), axis="columns")
    return Table(path, cells, np.zeros(len(cells), int), notes=notes, typed=numbers)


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
        excess = np.array([any(map(str.strip, cells[width:])) - (len(cells) < width) for _, cells in chunk])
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
        first = cells.iloc[0][filled[0]]
        rest = cells.iloc[1:20]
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
