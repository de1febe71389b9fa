"""Reads listings for a trained model to value, just as training read its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from shared.cli.output import Say
from shared.errors import InputError
from shared.store.reader import Store, open_store
from shared.tables.listings import Listings
from shared.tables.roles import Column, named
from train.cleaning.odd_rows import shifted_rows
from train.data.assemble import assemble, needed_columns, require_columns
from train.data.parsing import Spelling, read_values, unreadable_notes, with_yes_and_no
from train.data.pending_uploads import wait_for_uploads
from train.data.store_join import Join, block_parts
from train.features.history import History
from train.homes import Subjects
from train.model.model import Model


def read_subjects(
    model: Model, tables: Sequence[Path | pd.DataFrame], store: Path, spelling: Spelling, say: Say
) -> tuple[Subjects, Listings]:
    listings = Listings.read(tables, model.columns)
    columns = _columns_to_read(model, listings)
    values = with_yes_and_no(listings, read_values(listings, columns, spelling), _examples(model))
    conventions = model.conventions
    sound = ~shifted_rows(listings, values, conventions.bounds, conventions.wordless)
    unlike = conventions.unlike_constants(values.frame)
    values = replace(
        values, columns={name: each for name, each in values.columns.items() if name not in conventions.constants}
    )
    homes, photos = assemble(listings, values, conventions.meridian), np.zeros(len(sound), dtype=int)
    for note in [
        *(note for table in listings.tables for note in table.notes),
        *unreadable_notes(listings, values, sound),
        *model.pipeline.unknowns_.notes(homes),
    ]:
        say(note)
    if not sound.all():
        say(f"Cells are shifted into the wrong columns: {listings.places(np.flatnonzero(~sound))}.")

    if blocks := model.pipeline.blocks():
        wait_for_uploads(store, say, listings.photo_keys(columns))
        with open_store(store) as opened:
            _check_encoders(model, opened)
            join = Join(opened, listings, columns, sound)
            join.refuse_unseen(blocks, sound)
            homes, photos = replace(homes, vectors=join.vectors(blocks)), join.photo_counts
    refused = {}
    reused = model.known.reused_ids(homes)
    if model.uses_photos and store.resolve() == model.store and not named(columns, "home"):
        refused["its id, and so its photos, were another home's in training"] = reused & (photos > 0)
    homes = replace(homes, homes=np.where(reused, "", homes.homes))
    return Subjects(homes, listings.ids(columns), photos, sound, unlike, refused), listings


def _examples(model: Model) -> dict[str, np.ndarray]:
    """Cells of each column, as training read them."""
    constants = {name: np.array([constant]) for name, constant in model.conventions.constants.items()}
    return {name: cells for name, cells in model.pipeline.unknowns_.donors.items() if name} | constants


def _columns_to_read(model: Model, listings: Listings) -> dict[str, Column]:
    """The model's columns, less those that it does not use. Refuses a table that lacks one that it does."""
    pipeline, columns = model.pipeline, model.columns
    needed = needed_columns(columns, pipeline.domain_columns)
    needed += pipeline.text_columns()
    if "ids" in pipeline.inputs() or model.uses_photos:
        needed += named(columns, "id") or named(columns, "photos")
    if pipeline.step(History):
        needed += named(columns, "home") or named(columns, "id")
    for table in listings.tables:
        require_columns(table, list(dict.fromkeys(needed)))
    optional = [
        *named(columns, "number", "date"),
        *(name for name in named(columns, "id", "home") if name in listings.cells),
    ]
    read = {name: column for name, column in columns.items() if name in needed or name in optional}
    for name, constant in model.conventions.constants.items():
        read[name] = replace(columns[name], role="category" if isinstance(constant, str) else "number")
    return read


def _check_encoders(model: Model, store: Store) -> None:
    for block, fingerprint in model.encoders.items():
        kind, name, _ = block_parts(block)
        if name in store.blocks[kind] and store.blocks[kind][name].fingerprint != fingerprint:
            raise InputError(
                f'The "{name}" vectors in {store.path} have another fingerprint than the model\'s: they were made with '
                "other weights or preprocessing. Name the store that it was trained with by --store, or train again."
            )
