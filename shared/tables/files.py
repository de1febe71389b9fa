"""Each file format that listings come in: rows of text, or for Parquet a frame."""

import csv
import gzip
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from shared.errors import InputError, Option, first_line, quoted
from shared.overrides import Override
from shared.tables.cells import cell_text

MAX_BYTES = 2 << 30
MAX_COLUMNS = 2_000
MAX_CELL_CHARACTERS = 1_000_000
_SEPARATORS = ",;\t|"
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_LEGACY = ["cp874", "cp932", "cp949", "euc-jp", "gbk", "big5", "koi8-r", "mac-roman", *(f"cp125{n}" for n in range(9))]
_HEAD_START = {"cp1252": 0.03, "mac-roman": -0.01}  # for how common they are: a lone £ or é scores alike in several
_LETTER = rb"[^\0-/;]"  # no encoding uses the bytes left out inside a character
_SMALL_GRID_CELLS = 1_000_000
_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*+(?<!/)>')
_POSITION = re.compile(r"\[(-?\d[\d.e+-]*), (-?\d[\d.e+-]*)")
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")  # io.StringIO would copy the text at four bytes a character
_VISIBLE = re.compile(r"\S")
_JSON = {".json", ".jsonl", ".ndjson", ".geojson", ".geojsonl", ".geojsons"}
TABLE_SUFFIXES = {".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", *_WORKBOOKS}
_our_cell_limit = Override(csv.field_size_limit, MAX_CELL_CHARACTERS)

Row = tuple[int, list[str]]  # its line number and its cells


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


def open_sheets(path: Path, known: Iterable[str] = ()) -> tuple[list[Sheet], list[str]]:
    """A text file's or a workbook's grids, the largest first, and notes on them. Only a workbook has several."""
    suffix = format_suffix(path)
    if suffix in _WORKBOOKS:
        return _workbook_sheets(path)
    text, notes = _text(path, known)
    if suffix in _JSON:
        return [Sheet(_json_rows(path, text))], notes
    separator = _separator(text)
    return [Sheet(_delimited_rows(path, text, separator), decimal_point=separator == ",")], notes


@contextmanager
def parquet_file(path: Path) -> Iterator[Any]:
    import pyarrow.parquet

    with _reading(path, pyarrow.ArrowException), pyarrow.parquet.ParquetFile(path) as file:
        check_width(path, len(file.schema_arrow.names))
        yield file


def first_rows(path: Path) -> list[list[str]]:
    """The first row of each of a file's grids. For Parquet, its column names."""
    if format_suffix(path) == ".parquet":
        with parquet_file(path) as file:
            return [file.schema_arrow.names]
    return [cells for sheet in open_sheets(path)[0] for _, cells in islice(sheet.rows, 1)]


def check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{path} has over {MAX_COLUMNS:,} columns, which is the limit.", "Drop some.")


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} holds over {MAX_BYTES >> 30} GiB, which is the limit.", "Split it into files.")


@contextmanager
def _reading(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Checks the file, and words the errors that its format's library raises."""
    if not path.is_file():
        cause = "is a folder, not a table" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {cause}.", "Name the listings table with ", Option("listings"), ".")
    _check_size(path, path.stat().st_size)
    errors += (OSError, EOFError, zlib.error)
    try:
        yield
    except errors as error:
        raise InputError(f"{path} could not be read: {first_line(error)}.", "Export it again.") from error


def _text(path: Path, known: Iterable[str]) -> tuple[str, list[str]]:
    with _reading(path):
        raw = path.read_bytes()
        if path.suffix.lower() == ".gz":
            with gzip.open(path) as stream:  # measured first, so that a huge one is never held in memory
                _check_size(path, stream.seek(MAX_BYTES + 1))
            raw = gzip.decompress(raw)
    sample = raw if raw[:1000].count(0) > 2 else _telling_words(raw)  # UTF-16 and UTF-32 are known by their zeros
    encoding = _encoding(sample, known)
    try:
        text = raw.decode(encoding).replace("\0", "")
    except UnicodeError as error:
        raise InputError(f"{path} is not text in one usual encoding.", "Save it as UTF-8 CSV or Excel.") from error
    if encoding in _UNICODE:
        return text, []
    words = quoted([word for word in sample[:200].decode(encoding, "ignore").split() if not word.isascii()][:3])
    return text, [f"{path}: the encoding was guessed as {encoding}. If {words} is garbled, save the file as UTF-8."]


def _telling_words(raw: bytes) -> bytes:
    """The distinct words that are not ASCII, which digits and repeats would drown, then a few for the language."""
    blocks = (block[0] for block in re.finditer(rb"(?s).{1,4000}%b*" % _LETTER, raw) if not block[0].isascii())
    words = [word for word in re.findall(_LETTER + b"+", b" ".join(islice(blocks, 100))) if not word.isascii()]
    plain = re.findall(rb"(?<!%b)[A-Za-z]+(?!%b)" % (_LETTER, _LETTER), raw[:4000])[:20]
    return b" ".join([*dict.fromkeys(words + plain), b""])


def _encoding(sample: bytes, known: Iterable[str]) -> str:
    """Chardet's best guess, unless it has several and another encoding gives more known words."""
    from chardet import detect_all

    guesses = detect_all(sample, ignore_threshold=True, include_encodings=_UNICODE + _LEGACY, compat_names=False)
    found = {guess["encoding"] or "utf-8": guess["confidence"] for guess in guesses}
    scores = dict.fromkeys(_LEGACY, -1.0) | {name: score + _HEAD_START.get(name, 0) for name, score in found.items()}
    words = re.compile(r"\w\w+").findall
    expected = {word for word in words(" ".join(known).casefold()) if not word.isascii()} if guesses[1:] else set()
    hits = {name: len(expected.intersection(words(sample[:9000].decode(name, "ignore").casefold()))) for name in scores}
    return max(scores, key=lambda name: (hits[name], scores[name]))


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
    lines = (line[0] for line in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        with _our_cell_limit:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a quotation mark is not closed, or a cell is over {MAX_CELL_CHARACTERS:,} characters ({error})"
        raise InputError(f"{path}, line {line}: {cause}.", "Mend that line, or export the file again.") from error


def _workbook_sheets(path: Path) -> tuple[list[Sheet], list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with _reading(path, CalamineError, zipfile.BadZipFile, KeyError, ElementTree.ParseError), path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if zipfile.is_zipfile(path) and zipfile.Path(path, "xl/workbook.xml").exists():
            _refuse_stray_cells(path, shown)
        grids = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
    grids = sorted((grid for grid in grids if grid.height), key=lambda grid: -grid.height * grid.width)
    sheets = [Sheet(enumerate((list(map(cell_text, row)) for row in grid.iter_rows()), 1), grid.name) for grid in grids]
    return sheets, [f'{path}: sheet "{name}" is hidden, so not read.' for name in book.sheet_names if name not in shown]


def _refuse_stray_cells(path: Path, names: list[str]) -> None:
    """Calamine spends 32 bytes on each empty cell up to the farthest filled one, so that is found first."""
    with zipfile.ZipFile(path) as archive:
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): "xl/" + link.attrib["Target"].lstrip("/").removeprefix("xl/") for link in links}
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
        link_of = {sheet.get("name"): link for sheet in sheets for key, link in sheet.items() if key.endswith("}id")}
        for name in names:
            part = archive.getinfo(parts[link_of[name]])
            _check_size(path, part.file_size)
            lowest = {cell[1]: int(cell[2]) for cell in _FILLED_CELL.finditer(archive.read(part))}
            width = {column: sum((letter - 64) * 26**at for at, letter in enumerate(column[::-1])) for column in lowest}
            area = max(lowest.values(), default=0) * max(width.values(), default=0)
            if area > max(_SMALL_GRID_CELLS, part.file_size) or len(width) < MAX_COLUMNS < max([0, *width.values()]):
                far = max(lowest, key=lambda column: lowest[column] + 64 * width[column])  # a sheet is 64 times as tall
                cell = f"{far.decode()}{lowest[far]}"
                raise InputError(f'{path}: sheet "{name}" has a stray cell at {cell}, far from the rest.', "Delete it.")


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    """A row for each object, numbered by its line or by its place in an array."""
    records: list[tuple[int, dict[str, Any]]] = []
    start, end, line = 0, 0, 1
    may_wrap = format_suffix(path) == ".json"
    while found := _VISIBLE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, from line {line}: {first_line(error)}.", "Mend the JSON there.") from error
        alone = may_wrap and not records and not _VISIBLE.search(text, end)
        for number, record in enumerate(_unwrapped(value, alone), line):
            if not isinstance(record, dict):
                raise InputError(f"{path} holds values that are not JSON objects.", "Write one object a listing.")
            records.append((number, _flattened(_feature_record(record))))
    names = list(dict.fromkeys(name for _, record in records for name in record))
    yield 0, names
    yield from ((number, [cell_text(record.get(name)) for name in names]) for number, record in records)


def _unwrapped(value: object, alone: bool) -> list[Any]:
    """The records in an array, a GeoJSON collection, or an object that is `alone` in its file and wraps one list."""
    if isinstance(value, dict) and value.get("type") == "FeatureCollection":
        value = value.get("features")
    elif isinstance(value, dict) and alone:
        lists = [each for each in _flattened(value).values() if isinstance(each, list) and dict in map(type, each)]
        value = lists[0] if len(lists) == 1 else value
    return value if isinstance(value, list) else [value]


def _feature_record(record: dict[str, Any]) -> dict[str, Any]:
    """A GeoJSON feature as its properties and the middle of its bounds. Any other record as it is."""
    properties = record.get("properties") or {}
    if record.get("type") != "Feature" or not isinstance(properties, dict):
        return record
    positions = np.array(_POSITION.findall(json.dumps(record.get("geometry"))), dtype=float)  # shape (points, 2)
    middle = [np.format_float_positional((axis.min() + axis.max()) / 2, 9, trim="-") for axis in positions.T]
    return properties | {"geometry": f"POINT ({' '.join(middle)})" if middle else ""}


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
