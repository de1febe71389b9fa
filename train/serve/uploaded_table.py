"""Reads a table that came in a request, as train.predict would read its file."""

from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from shared.errors import InputError
from shared.tables.files import TABLE_SUFFIXES
from shared.tables.listings import Listings
from train.data.assemble import require_columns
from train.model.model import Model

MAX_ROWS = 100_000
SUFFIXES = sorted({*TABLE_SUFFIXES, ".txt", ".json", ".geojson"})


def read_upload(model: Model, name: str, content: bytes) -> Listings:
    """The readers take a path, so the file lies in a private folder for as long as they need."""
    suffix = PurePath(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f'"{name}" is not named as a table.', f"Its name must end in one of {', '.join(SUFFIXES)}.")
    with TemporaryDirectory(prefix="homeworth-") as scratch:
        path = Path(scratch, f"table{suffix}")
        path.write_bytes(content)
        try:
            read = Listings.read([path], model.columns, model.labels)
        except InputError as error:
            raise InputError(error.problem.replace(str(path), name), error.remedy().replace(str(path), name)) from error
    if len(read.cells) > MAX_ROWS:
        problem = f"{name} has over {MAX_ROWS:,} rows, which is the limit."
        raise InputError(problem, "Split it, or value it with `python -m train.predict`.")
    (table,) = read.tables
    table = replace(table, path=Path(name), notes=[note.replace(str(path), name) for note in table.notes])
    require_columns(table, model.input_schema().required)
    return Listings([table], read.cells)
