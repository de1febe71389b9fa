"""Values new listings with a model folder."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from shared.atomic import replacing
from shared.console import DEFAULT_STORE, Say, silent
from shared.dates import DateOrder
from shared.errors import InputError, count
from shared.listings import Listings
from shared.numbers import Decimal
from shared.roles import Column, named
from shared.store import Store, open_store
from train.csv_output import write_csv
from train.data.assemble import assemble, needed_columns, require_columns
from train.data.odd_rows import shifted_rows
from train.data.values import Spelling, read_values, unreadable_notes
from train.data.vectors import Join, block_parts
from train.features.domain import SaleYear
from train.features.id_neighbours import IdNeighbours
from train.model import Model
from train.model_folder import read_model


def predict(
    model: Path | str,
    listings: Sequence[Path | str],
    *,
    store: Path | str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    out: Path | str | None = None,
    say: Say = silent,
) -> pd.DataFrame:
    """One row of values for each row of the tables, in their order, as `python -m train.predict` writes them."""
    folder, paths = Path(model), [Path(table) for table in listings]
    trained, manifest = read_model(folder)
    store_path = Path(store or DEFAULT_STORE)
    if store is None and not store_path.exists() and manifest["data"]["store"]:
        store_path = Path(os.path.relpath(folder.resolve() / manifest["data"]["store"]))
    if out:
        _check_output(Path(out), [*paths, store_path])

    read = Listings.read(paths, trained.columns)
    columns = _columns_to_read(trained, read)
    values = read_values(read, columns, Spelling(decimal, date_order))
    sound = ~shifted_rows(read, values, trained.valuer.bounds)
    for note in [*(note for table in read.tables for note in table.notes), *unreadable_notes(read, values, sound)]:
        say(note)
    if not sound.all():
        places = read.places(np.flatnonzero(~sound))
        say(f"No value for {count((~sound).sum(), 'row')} with cells shifted into the wrong columns: {places}.")

    homes, photos = assemble(read, values), np.zeros(len(sound), dtype=int)
    if blocks := trained.valuer.pipeline.blocks():
        with open_store(store_path) as opened:
            _check_encoders(trained, opened)
            join = Join(opened, read, columns, homes.days, sound)
            join.refuse_unseen(blocks, sound)
            homes, photos = replace(homes, vectors=join.vectors(blocks)), join.photo_counts
    valued = trained.predictions(homes, trained.valuer.pipeline.predict(homes), read.ids(columns), photos, sound)
    if out:
        Path(out).parent.mkdir(parents=True, exist_ok=True)
        with replacing(Path(out)) as draft:
            write_csv(valued, draft)
    return valued


def _check_output(out: Path, inputs: Sequence[Path]) -> None:
    if out.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"{out} is an input of this run, and would be overwritten. Choose another file with --out.")
    if (out.exists() and not out.is_file()) or out.suffix.lower() in (".xlsx", ".parquet", ".h5", ".json", ".gz"):
        raise InputError(f"{out} is no place for the values, which are written as CSV. Name a .csv file with --out.")


def _columns_to_read(model: Model, listings: Listings) -> dict[str, Column]:
    """The model's columns, less those that it does not use. Refuses a table that lacks one that it does."""
    pipeline = model.valuer.pipeline
    blocks = [block_parts(block) for block in pipeline.blocks()]
    sale_year, id_neighbours = pipeline.step(SaleYear), pipeline.step(IdNeighbours)
    needed = needed_columns(model.columns, sale_year.mapped if sale_year else {})
    needed += [column for _, _, column in blocks if column]
    if any(kind == "photos" for kind, _, _ in blocks) or (id_neighbours and id_neighbours.on_):
        needed += named(model.columns, "id") or named(model.columns, "photos")
    for table in listings.tables:
        require_columns(table, list(dict.fromkeys(needed)))
    optional = [
        *named(model.columns, "number", "date"),
        *(n for n in named(model.columns, "id") if n in listings.cells),
    ]
    return {name: column for name, column in model.columns.items() if name in needed or name in optional}


def _check_encoders(model: Model, store: Store) -> None:
    for block, fingerprint in model.encoders.items():
        kind, name, _ = block_parts(block)
        if name in store.blocks[kind] and store.blocks[kind][name].fingerprint != fingerprint:
            raise InputError(
                f'The "{name}" vectors in {store.path} have another fingerprint than the model\'s: they were made with '
                "other weights or preprocessing. Name the store that it was trained with by --store, or train again."
            )
