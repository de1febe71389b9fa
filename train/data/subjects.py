"""Reads listings for a trained model to value, just as training read its own."""

from dataclasses import dataclass, replace

import numpy as np

from shared.store.reader import Fingerprint
from shared.tables.listings import Listings
from shared.tables.roles import DATE_ROLES, Column, named
from train.data.assemble import assemble, require_columns
from train.data.conventions import Conventions
from train.data.media import Media, Request
from train.data.parsing import Spelling, parse, unreadable_notes, with_yes_and_no
from train.rows.blocks import BlockKey
from train.rows.homes import Arrays, Subjects


@dataclass(frozen=True)
class InputSchema:
    """What a model asks of the listings that it values."""

    columns: dict[str, Column]
    required: list[str]
    """The columns that a table must have, though their cells may be empty."""
    examples: Arrays
    """Cells of each number and category, as training read them."""
    conventions: Conventions
    blocks: dict[BlockKey, int]
    """The vectors that it needs, each with its size, or 0 if it keeps only scores made from them."""
    fingerprints: dict[str, Fingerprint]


def read_subjects(
    schema: InputSchema, listings: Listings, media: Media, spelling: Spelling
) -> tuple[Subjects, list[str]]:
    """Also gives notes on how the tables were read."""
    for table in listings.tables:
        require_columns(table, schema.required)
    conventions = schema.conventions
    columns = _columns_to_read(schema, listings)
    constants = {
        name: replace(schema.columns[name], role="category" if isinstance(constant, str) else "number")
        for name, constant in conventions.constants.items()
    }
    examples = schema.examples | {name: np.array([constant]) for name, constant in conventions.constants.items()}
    parsed = with_yes_and_no(listings, parse(listings, columns | constants, spelling), examples)
    sound = ~conventions.shifted_rows(listings, parsed)
    notes = [*(note for table in listings.tables for note in table.notes), *unreadable_notes(listings, parsed, sound)]
    if not sound.all():
        notes.append(f"Cells are shifted into the wrong columns: {listings.places(np.flatnonzero(~sound))}.")

    homes = assemble(listings, parsed, conventions.meridian, columns)
    if schema.blocks:
        homes = media.attach(homes, Request(listings, columns, sound, schema.blocks, schema.fingerprints))
    unlike = conventions.unlike_constants(parsed)
    return Subjects(homes, listings.ids(columns), sound, unlike, parcels=listings.parcels(columns)), notes


def _columns_to_read(schema: InputSchema, listings: Listings) -> dict[str, Column]:
    given = [name for name in named(schema.columns, "id", "home", "text") if name in listings.cells]
    wanted = {*schema.required, *named(schema.columns, "number", *DATE_ROLES), *given}
    return {name: column for name, column in schema.columns.items() if name in wanted}
