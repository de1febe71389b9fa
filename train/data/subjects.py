"""Reads listings for a trained model to value, just as training read its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from shared.console import Say
from shared.errors import InputError, count
from shared.listings import Listings
from shared.roles import Column, named
from shared.store import Store, open_store
from train.data.assemble import assemble, needed_columns, require_columns
from train.data.odd_rows import shifted_rows
from train.data.unpublished import wait_for_uploads
from train.data.values import Spelling, read_values, unreadable_notes
from train.data.vectors import Join, block_parts, block_source
from train.features.history import History
from train.homes import Subjects
from train.model import Model


def read_subjects(
    model: Model, tables: Sequence[Path | pd.DataFrame], store: Path, spelling: Spelling, say: Say
) -> tuple[Subjects, Listings]:
    listings = Listings.read(tables, model.columns)
    columns = _columns_to_read(model, listings)
    values = read_values(listings, columns, spelling)
    sound = ~shifted_rows(listings, values, model.valuer.bounds)
    for note in [
        *(note for table in listings.tables for note in table.notes),
        *unreadable_notes(listings, values, sound),
    ]:
        say(note)
    if not sound.all():
        places = listings.places(np.flatnonzero(~sound))
        say(f"No value for {count((~sound).sum(), 'row')} with cells shifted into the wrong columns: {places}.")

    homes, photos = assemble(listings, values), np.zeros(len(sound), dtype=int)
    if blocks := model.pipeline.blocks():
        wait_for_uploads(store, say, listings.photo_keys(columns))
        with open_store(store) as opened:
            _check_encoders(model, opened)
            join = Join(opened, listings, columns, homes.days, sound)
            join.refuse_unseen(blocks, sound)
            homes, photos = replace(homes, vectors=join.vectors(blocks)), join.photo_counts
    return Subjects(homes, listings.ids(columns), photos, sound), listings


def _columns_to_read(model: Model, listings: Listings) -> dict[str, Column]:
    """The model's columns, less those that it does not use. Refuses a table that lacks one that it does."""
    pipeline, columns = model.pipeline, model.columns
    inputs, sources = pipeline.inputs(), [block_source(block) for block in pipeline.blocks()]
    needed = needed_columns(columns, pipeline.domain_columns)
    needed += [name for name in named(columns, "text") if name in inputs or any(name == each[2] for each in sources)]
    if "ids" in inputs or any(kind == "photos" for kind, _, _ in sources):
        needed += named(columns, "id") or named(columns, "photos")
    if pipeline.step(History):
        needed += named(columns, "home") or named(columns, "id")
    for table in listings.tables:
        require_columns(table, list(dict.fromkeys(needed)))
    optional = [
        *named(columns, "number", "date"),
        *(name for name in named(columns, "id", "home") if name in listings.cells),
    ]
    return {name: column for name, column in columns.items() if name in needed or name in optional}


def _check_encoders(model: Model, store: Store) -> None:
    for block, fingerprint in model.encoders.items():
        kind, name, _ = block_parts(block)
        if name in store.blocks[kind] and store.blocks[kind][name].fingerprint != fingerprint:
            raise InputError(
                f'The "{name}" vectors in {store.path} have another fingerprint than the model\'s: they were made with '
                "other weights or preprocessing. Name the store that it was trained with by --store, or train again."
            )
