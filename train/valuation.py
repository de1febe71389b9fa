"""Values new listings with a trained model."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from shared.atomic import can_create, replacing
from shared.cli.output import Say, silent
from shared.errors import InputError, closest, count
from shared.store.reader import DEFAULT_STORE
from shared.tables.dates import DateOrder, asked_day
from shared.tables.layout import TableSource, table_sources
from shared.tables.numbers import Decimal
from train.data.parsing import Spelling
from train.data.subjects import read_subjects
from train.model.folder import read_model
from train.model.model import Appraisal, Model
from train.report.tables import write_csv

MAX_COMPS = 100
_NAME_CHARACTERS = 150


@dataclass(frozen=True)
class Valuation:
    values: pd.DataFrame
    """A row for each row of the tables, in their order."""
    comps: pd.DataFrame | None = None
    reasons: pd.DataFrame | None = None
    sheets: dict[str, str] = field(default_factory=dict)
    """A page of HTML for each id asked for."""
    guesses: np.ndarray | None = None
    """A figure for every row, also where there is no value, as in submission.csv."""

    def write(self, out: Path) -> list[Path]:
        """Write the values to `out`, and the rest beside it under names that start like its own."""
        tables = {out: self.values, _beside(out, "comps.csv"): self.comps, _beside(out, "reasons.csv"): self.reasons}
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
    if coverage is not None and not 0 < coverage < 1:
        raise InputError(f"--coverage must lie between 0 and 1, such as 0.9, and is {coverage:g}.")
    if not 0 <= comps <= MAX_COMPS:
        raise InputError(f"--comps must be from 0 to {MAX_COMPS}, and is {comps}.")
    day, tables = asked_day(as_of) if as_of else None, table_sources(listings)
    model = model if isinstance(model, Model) else read_model(Path(model))
    store_path = Path(
        store or (DEFAULT_STORE if DEFAULT_STORE.exists() or not model.store else os.path.relpath(model.store))
    )
    if out:
        _check_output(Path(out), [*(table for table in tables if isinstance(table, Path)), store_path])

    subjects, read = read_subjects(model, tables, store_path, Spelling(decimal, date_order), say)
    subjects = model.at_date(subjects, day)
    appraisal = model.appraise(subjects, coverage)
    asked = [sheets] if isinstance(sheets, str | int) else sheets
    chosen = {id_: _row_of(id_, appraisal, read.source) for id_ in map(str, asked)}
    values, pages = appraisal.table(model.target), {}
    if chosen:
        from train.report.sheet import valuation_sheets

        rows = np.array(list(chosen.values()))
        pages = dict(
            zip(chosen, valuation_sheets(model, subjects, read, values, rows, comps, coverage, store_path), strict=True)
        )
    valuation = Valuation(
        values,
        model.comparable_sales(subjects, appraisal.value, comps).reset_index(drop=True) if comps else None,
        model.explain(subjects, appraisal.value) if explain else None,
        pages,
        appraisal.guess,
    )
    if valuation.comps is not None and valuation.comps.empty and not np.isnan(appraisal.value).all():
        say("No training sale is earlier than these homes' dates, so there are no comparables.")
    for line in appraisal.notes():
        say(line)
    if out:
        written = valuation.write(Path(out))
        for path in (_beside(Path(out), "comps.csv"), _beside(Path(out), "reasons.csv")):
            if path.exists() and path not in written:
                say(f"{path} is from an earlier run, and does not go with these values.")
        say(f"Valued {count(values.iloc[:, 1].count(), 'listing')}. Wrote {', '.join(map(str, written))}.")
    return valuation


def _row_of(id_: str, appraisal: Appraisal, source: str) -> int:
    rows = np.flatnonzero(appraisal.ids == id_)
    if not len(rows):
        raise InputError(
            f'--sheet names "{id_}", which is no listing of {source}.{closest(id_, appraisal.ids[:2_000])}'
        )
    valued = rows[~np.isnan(appraisal.value[rows])]
    if not len(valued):
        raise InputError(f'--sheet names "{id_}", which gets no value: {appraisal.flags[rows[-1]]}. Mend its row.')
    return int(valued[-1])


def _file_name(id_: str) -> str:
    """A name of its own for each id, however long."""
    name = quote(id_, safe="")
    if len(name) <= _NAME_CHARACTERS:
        return name
    return f"{name[:_NAME_CHARACTERS]}-{hashlib.sha256(id_.encode()).hexdigest()[:12]}"


def _beside(out: Path, ending: str) -> Path:
    return out.with_name(f"{out.stem}-{ending}")


def _check_output(out: Path, inputs: Sequence[Path]) -> None:
    outputs = (
        {path.resolve() for path in (out, _beside(out, "comps.csv"), _beside(out, "reasons.csv"))}
        if out.name
        else set()
    )
    if clashes := [path for path in inputs if path.resolve() in outputs]:
        raise InputError(f"{clashes[0]} is an input of this run, and would be overwritten. Choose another --out.")
    if (out.exists() and not out.is_file()) or out.suffix.lower() in (".xlsx", ".parquet", ".h5", ".json", ".gz"):
        raise InputError(f"{out} is no place for the values, which are written as CSV. Name a .csv file with --out.")
    if not can_create(out):
        raise InputError(f"{out} is in a folder that cannot be written. Choose another --out.")
