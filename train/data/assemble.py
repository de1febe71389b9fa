"""Typed values as the `Homes` that the pipeline takes. Training and prediction share this."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from shared.errors import InputError, Option, closest, quoted
from shared.store.texts import prepared_texts
from shared.tables.layout import Table, name_key
from shared.tables.listings import Listings
from shared.tables.roles import Column, named, sole
from train.data.meanings import sale_time_columns
from train.data.parsing import Parsed
from train.numerics.geography import about_meridian
from train.rows.homes import Homes


def read_places(parsed: Parsed) -> np.ndarray:
    """Rows x (latitude, longitude), as written."""
    places = np.column_stack([_floats(parsed, "latitude"), _floats(parsed, "longitude")])
    places[(places == 0).all(axis=1) | np.isnan(places).any(axis=1)] = np.nan  # 0, 0 is a failed geocode
    return places


def _floats(parsed: Parsed, role: str) -> np.ndarray:
    name = sole(parsed.columns, role)
    return parsed.frame[name].to_numpy(dtype=float) if name else np.full(len(parsed.frame), np.nan)


def assemble(listings: Listings, parsed: Parsed, meridian: float | None) -> Homes:
    columns = parsed.columns
    frame = parsed.frame

    def in_order(*roles: str) -> list[str]:
        return sorted(named(columns, *roles), key=name_key)  # so that the order of a file's columns is of no account

    blank = Homes.blank(len(frame))
    ids = listings.ids(columns).to_numpy(dtype=object) if sole(columns, "id") else blank.ids
    home = sole(columns, "home")
    places = read_places(parsed) if meridian is None else about_meridian(read_places(parsed), meridian)
    numbers = {name: frame[name].to_numpy(dtype=float) for name in in_order("number", "latitude", "longitude")}
    place_columns = (*named(columns, "latitude"), *named(columns, "longitude"))
    if len(place_columns) == 2:
        numbers |= dict(zip(place_columns, places.T, strict=True))
    else:
        place_columns = ()
    return replace(
        blank.on_days(_floats(parsed, "date")),
        ids=ids,
        homes=frame[home].to_numpy(dtype=object) if home else ids,
        places=places,
        numbers=numbers,
        categories={name: frame[name].to_numpy(dtype=object) for name in in_order("category")},
        texts={name: prepared_texts(listings.cells[name]).to_numpy(dtype=object) for name in in_order("text")},
        summaries=place_columns,
        place_columns=place_columns,
    )


def needed_columns(columns: Mapping[str, Column], mapped: Mapping[str, str]) -> list[str]:
    """What a table to value must have. A home that has not sold may lack the year and month of sale."""
    optional = sale_time_columns(named(columns, "number"), mapped)
    return [name for name in named(columns, "number", "category", "latitude", "longitude") if name not in optional]


def require_columns(table: Table, needed: Iterable[str], *or_else: str | Option) -> None:
    if missing := [name for name in needed if name not in table.cells]:
        spare = set(table.cells.columns) - set(needed)
        problem = f"{table.path} lacks {quoted(missing)}, which the model uses.{closest(missing[0], spare)}"
        remedy = f"Add {'it' if len(missing) == 1 else 'them'} to the file, empty where unknown"
        raise InputError(problem, remedy, *or_else, ".", column=missing[0])
