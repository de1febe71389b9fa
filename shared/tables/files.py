"""Each file format that listings come in: rows of text, or for Parquet a frame."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from shared.errors import InputError, Option, first_line
from shared.overrides import Override
from shared.tables.cells import cell_text

MAX_BYTES = 2 << 30
MAX_COLUMNS = 2_000
MAX_CELL_CHARACTERS = 1_000_000
_SEPARATORS = ",;\t|"
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030"]
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")  # io.StringIO would copy the text at four bytes a character
_JSON = {".jsonl", ".ndjson", ".json"}
TABLE_SUFFIXES = {".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", *_WORKBOOKS}
_our_cell_limit = Override(csv.field_size_limit, MAX_CELL_CHARACTERS)

Row = tuple[int, list[str]]
"""A row's line number and its cells."""


@dataclass(frozen=True)
class Sheet:
    rows: Iterator[Row]
    name: str = ""
    decimal_point: bool = True
    """Whether the format itself says that 1.234 is a fraction."""


def format_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def table_name(path: Path) -> str:
    return path.name.lower().split(".")[0]


def is_test_table(path: Path) -> bool:
    """Whether its name says that it must never be trained on."""
    return table_name(path) == "test"


def open_sheets(path: Path) -> list[Sheet]:
    """A text file's or a workbook's grids, the largest first. Only a workbook has several."""
    _check_file(path)
    suffix = format_suffix(path)
    if suffix in _WORKBOOKS:
        return _workbook_sheets(path)
    text = _text(path)
    if suffix in _JSON:
        return [Sheet(_json_rows(path, text))]
    separator = _separator(text)
    return [Sheet(_delimited_rows(path, text, separator), decimal_point=separator == ",")]


def read_parquet(path: Path) -> pd.DataFrame:
    """A Parquet file's columns in their own types. A saved index is a column like the rest."""
    with _parquet_file(path) as file:
        check_width(path, len(file.schema_arrow.names))
        # Arrow's types, because NumPy's would round a column of large integers that has a gap.
        return file.read().to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def first_rows(path: Path) -> list[list[str]]:
    """The first row of each of a file's grids. For Parquet, its column names."""
    if format_suffix(path) == ".parquet":
        with _parquet_file(path) as file:
            return [file.schema_arrow.names]
    return [cells for sheet in open_sheets(path) for _, cells in islice(sheet.rows, 1)]


def check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{path} has over {MAX_COLUMNS:,} columns, which is the limit.", "Drop some.")


def _check_file(path: Path) -> None:
    if not path.is_file():
        cause = "is a folder, not a table" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {cause}.", "Name the listings table with ", Option("listings"), ".")
    _check_size(path, path.stat().st_size)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} holds over {MAX_BYTES >> 30} GiB, which is the limit.", "Split it into files.")


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} could not be read: {first_line(error)}.", "Export it again.")


def _text(path: Path) -> str:
    import chardet

    try:
        if path.suffix.lower() == ".gz":
            with gzip.open(path) as stream:  # measured first, so that a huge one is never held in memory
                _check_size(path, stream.seek(MAX_BYTES + 1))
            raw = gzip.decompress(path.read_bytes())
        else:
            raw = path.read_bytes()
    except (OSError, EOFError, zlib.error) as error:
        raise _unreadable(path, error) from error
    try:
        encoding = chardet.detect(raw, max_bytes=len(raw) or 1, include_encodings=_ENCODINGS)["encoding"]
        return raw.decode(encoding or "utf-8").replace("\0", "")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not text in a usual encoding.", "Save it as UTF-8 CSV, Excel or Parquet."
        ) from error


def _separator(text: str) -> str:
    sample = text[:60_000]
    present = [separator for separator in _SEPARATORS if separator in sample]
    if len(present) < 2:
        return present[0] if present else ","
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    # CleverCSV's `Sniffer` picks the same, but scores up to six times the dialects, and stalls on a very long URL.
    dialects = {separator: SimpleDialect(separator, '"', "") for separator in present}
    scores = ConsistencyDetector().compute_consistency_scores(sample, list(dialects.values()))
    return max(present, key=lambda separator: scores[dialects[separator]].Q or 0)


def _delimited_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    # Strict, because a lenient reader lets one unclosed quote swallow the rows that follow it.
    reader = csv.reader(
        (line[0] for line in _LINE.finditer(text)), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        with _our_cell_limit:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quotation mark is not closed, "
            f"or a cell is over {MAX_CELL_CHARACTERS:,} characters ({error}).",
            "Mend that line, or export the file again.",
        ) from error


def _workbook_sheets(path: Path) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        grids = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    except (CalamineError, OSError) as error:
        raise _unreadable(path, error) from error
    grids.sort(key=lambda grid: -grid.height * grid.width)
    return [
        Sheet(enumerate((list(map(cell_text, row)) for row in grid.iter_rows()), 1), grid.name)
        for grid in grids
        if grid.height
    ]


@contextmanager
def _parquet_file(path: Path) -> Iterator[Any]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    _check_file(path)
    try:
        with ParquetFile(path) as file:
            yield file
    except (pyarrow.ArrowException, OSError) as error:
        raise _unreadable(path, error) from error


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    records: list[tuple[int, object]] = []
    lines = [text] if text.lstrip().startswith("[") else re.split("\r\n?|\n", text)
    for line, source in enumerate(lines, 1):
        try:
            parsed = json.loads(source) if source.strip() else []
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path}, line {line}: {first_line(error)}.", "Each line must be one JSON object."
            ) from error
        records += enumerate(parsed, line) if isinstance(parsed, list) else [(line, parsed)]
    objects = [(line, _flattened(record)) for line, record in records if isinstance(record, dict)]
    if len(objects) < len(records):
        raise InputError(f"{path} holds values that are not JSON objects.", "Write one object a listing.")
    names = list(dict.fromkeys(name for _, record in objects for name in record))
    yield 0, names
    for line, record in objects:
        yield line, [cell_text(record.get(name)) for name in names]


def _flattened(record: dict[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in record.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
