"""Typed values as the `Homes` that the pipeline takes. Training and prediction share this."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, closest, quoted
from shared.store.texts import prepared_texts
from shared.tables.layout import Table, name_key
from shared.tables.listings import Listings
from shared.tables.roles import DATE_PARTS, PLACE_ROLES, Column, named, sole
from train.data.meanings import sale_time_columns
from train.data.parsing import Parsed
from train.numerics.geography import about_meridian
from train.rows.homes import Homes


def assemble(
    listings: Listings, parsed: Parsed, meridian: float | None, columns: Mapping[str, Column] | None = None
) -> Homes:
    """Of `columns`, or else of all that were parsed."""
    columns = parsed.columns if columns is None else columns
    arrays = parsed.arrays

    def in_order(*roles: str) -> list[str]:
        return sorted(named(columns, *roles), key=name_key)  # so that the order of a file's columns is of no account

    blank = Homes.blank(len(parsed.frame))
    ids = listings.ids(columns).to_numpy(dtype=object) if sole(columns, "id") else blank.ids
    home = sole(columns, "home")
    places = parsed.places if meridian is None else about_meridian(parsed.places, meridian)
    numbers = {name: arrays[name] for name in in_order("number", *DATE_PARTS, *PLACE_ROLES)}
    numbers |= dict(zip(parsed.place_columns, places.T, strict=False))
    return replace(
        blank.on_days(parsed.days),
        ids=ids,
        homes=arrays[home] if home else ids,
        places=places,
        numbers=numbers,
        categories={name: arrays[name] for name in in_order("category")},
        texts={name: _texts(listings.cells[name], columns[name]) for name in in_order("text")},
        summaries=(*parsed.place_columns, *in_order(*DATE_PARTS)),
        place_columns=parsed.place_columns,
    )


def _texts(cells: pd.Series, column: Column) -> np.ndarray:
    texts = prepared_texts(cells)
    return (texts.str.replace(r"\p{Nd}+", "0", regex=True) if column.masked else texts).to_numpy(dtype=object)


def needed_columns(columns: Mapping[str, Column], mapped: Mapping[str, str]) -> list[str]:
    """What a table to value must have. A home that has not sold may lack the year and month of sale."""
    optional = sale_time_columns(named(columns, "number", *DATE_PARTS), mapped)
    return [name for name in named(columns, "number", "category", *PLACE_ROLES) if name not in optional]


def require_columns(table: Table, needed: Iterable[str], *or_else: str | Option) -> None:
    if missing := [name for name in needed if name not in table.cells]:
        spare = set(table.cells.columns) - set(needed)
        problem = f"{table.path} lacks {quoted(missing)}, which the model uses.{closest(missing[0], spare)}"
        remedy = f"Add {'it' if len(missing) == 1 else 'them'} to the file, empty where unknown"
        raise InputError(problem, remedy, *or_else, ".", column=missing[0])
