"""Values new listings with a trained model."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from shared.atomic import can_create, replacing
from shared.cli.output import Say, silent
from shared.errors import InputError, Option, closest, count
from shared.tables.dates import DateOrder
from shared.tables.layout import TableSource, table_sources
from shared.tables.listings import Listings
from shared.tables.numbers import Decimal
from train.appraisal.result import Appraisal
from train.data.extract_process import fresh_store
from train.data.parsing import Spelling
from train.data.store_join import StoreMedia
from train.model.folder import default_store, read_model
from train.model.model import Asked, Model
from train.model.output_columns import comps_table, media_tables, reasons_table, values_table
from train.report.console import flag_lines
from train.report.csv_files import write_csv
from train.rows.homes import Subjects

_NAME_CHARACTERS = 150


@dataclass(frozen=True)
class Valuation:
    appraisal: Appraisal
    """The same figures under fixed names."""
    values: pd.DataFrame
    """A row for each row of the tables, in their order."""
    comps: pd.DataFrame | None = None
    reasons: pd.DataFrame | None = None
    sheets: dict[str, str] = field(default_factory=dict)
    """A page of HTML for each id asked for."""
    photos: pd.DataFrame | None = None
    phrases: pd.DataFrame | None = None

    def write(self, out: Path) -> list[Path]:
        """Write the values to `out`, and the rest beside it under names that start like its own."""
        tables = {out: self.values} | {path: getattr(self, name) for name, path in _extras(out).items()}
        pages = {_beside(out, f"{_file_name(id_)}.html"): page for id_, page in self.sheets.items()}
        contents = {path: table for path, table in tables.items() if table is not None} | pages
        out.parent.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            with replacing(path) as draft:
                if isinstance(content, str):
                    draft.write_text(content, encoding="utf-8")
                else:
                    write_csv(content, draft)
        return list(contents)


def predict(
    model: Model | Path | str,
    listings: TableSource | Sequence[TableSource],
    *,
    store: Path | str | None = None,
    images: Path | str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    as_of: str | None = None,
    coverage: float | None = None,
    comps: int = 0,
    explain: bool = False,
    sheets: str | Sequence[str] = (),
    out: Path | str | None = None,
    say: Say = silent,
) -> Valuation:
    """Value listings and, if `out` is given, write the files, as `python -m train.predict` does."""
    asked = Asked(as_of, coverage, comps, explain)
    tables = table_sources(listings)
    model = model if isinstance(model, Model) else read_model(model)
    store_path = Path(store) if store else default_store(model)
    if out:
        _check_output(Path(out), [*(table for table in tables if isinstance(table, Path)), store_path])

    read = Listings.read(tables, model.columns, model.labels)
    with (
        _store_of_vectors(model, read, store_path, images, say) as vectors,
        StoreMedia(vectors, say) as media,
    ):
        subjects, notes = model.read(read, media, Spelling(decimal, date_order))
        for line in notes:
            say(line)
        appraisal = model.appraise_subjects(subjects, asked)
        ids = map(str, [sheets] if isinstance(sheets, str | int) else sheets)
        chosen = {id_: _row_of(id_, appraisal, read.source) for id_ in ids}
        pages = _sheets(model, subjects, read, chosen, asked, store_path, vectors) if chosen else {}
    values = values_table(appraisal, model.target)
    valuation = Valuation(
        appraisal, values, comps_table(appraisal), reasons_table(appraisal), pages, *media_tables(appraisal)
    )

    valued = int(np.isfinite(appraisal.value).sum())
    if valued and appraisal.comps is not None and appraisal.comps.empty:
        say("No training sale is earlier than these homes' dates, so there are no comparables.")
    for line in flag_lines(appraisal):
        say(line)
    if out:
        written = valuation.write(Path(out))
        for path in _extras(Path(out)).values():
            if path.exists() and path not in written:
                say(f"{path} is from an earlier run, and does not go with these values.")
        say(f"Valued {count(valued, 'listing')}. Wrote {', '.join(map(str, written))}.")
    return valuation


def _store_of_vectors(
    model: Model, listings: Listings, store: Path, images: Path | str | None, say: Say
) -> AbstractContextManager[Path]:
    schema = model.input_schema(photos_by_id=True)
    if images and schema.blocks:
        return fresh_store(schema, listings, Path(images), store, say)
    if images:
        say(f"This model uses no photos, so {images} is not read.")
    return nullcontext(store)


def _sheets(
    model: Model, subjects: Subjects, read: Listings, rows: dict[str, int], asked: Asked, store: Path, vectors: Path
) -> dict[str, str]:
    """By id. `vectors` is the store that knows these homes' own photos, and `store` the comparables'."""
    from train.report.page import stored_photos
    from train.report.sheet import SHEET_PHOTOS, valuation_sheets

    keys = read.photo_keys({name: column for name, column in model.columns.items() if name in read.cells})
    found = stored_photos(vectors, {keys[row]: SHEET_PHOTOS for row in rows.values()})
    photos = {row: found[keys[row]] for row in rows.values()}
    pages = valuation_sheets(model, subjects, read, np.array(list(rows.values())), asked, store, photos)
    return dict(zip(rows, pages, strict=True))


def _row_of(id_: str, appraisal: Appraisal, source: str) -> int:
    rows = np.flatnonzero(appraisal.ids == id_)
    if not len(rows):
        raise InputError(
            f'--sheet names "{id_}", which is no listing of {source}.{closest(id_, appraisal.ids[:2_000])}'
        )
    valued = rows[~np.isnan(appraisal.value[rows])]
    if not len(valued):
        raise InputError(f'--sheet names "{id_}", which gets no value: {appraisal.flags[rows[-1]]}.', "Mend its row.")
    return int(valued[-1])


def _file_name(id_: str) -> str:
    """A name of its own for each id, however long."""
    name = quote(id_, safe="")
    if len(name) <= _NAME_CHARACTERS:
        return name
    return f"{name[:_NAME_CHARACTERS]}-{hashlib.sha256(id_.encode()).hexdigest()[:12]}"


def _beside(out: Path, ending: str) -> Path:
    return out.with_name(f"{out.stem}-{ending}")


def _extras(out: Path) -> dict[str, Path]:
    return {name: _beside(out, f"{name}.csv") for name in ("comps", "reasons", "photos", "phrases")}


def _check_output(out: Path, inputs: Sequence[Path]) -> None:
    another = ("Choose another ", Option("out"), ".")
    outputs = [out, *_extras(out).values()] if out.name else []
    if clashes := [path for path in inputs if path.resolve() in map(Path.resolve, outputs)]:
        raise InputError(f"{clashes[0]} is an input of this run, and would be overwritten.", *another)
    if (out.exists() and not out.is_file()) or out.suffix.lower() in (".xlsx", ".parquet", ".h5", ".json", ".gz"):
        problem = f"{out} is no place for the values, which are written as CSV."
        raise InputError(problem, "Name a .csv file with ", Option("out"), ".")
    if not can_create(out):
        raise InputError(f"{out} is in a folder that cannot be written.", *another)
