"""Typed values as the `Homes` that the pipeline takes. Training and prediction share this."""

from collections.abc import Iterable, Mapping

import numpy as np

from shared.errors import InputError, closest, quoted
from shared.store.texts import prepared_texts
from shared.tables.layout import Table, name_key
from shared.tables.listings import Listings
from shared.tables.roles import Column, named, sole
from train.data.parsing import Values
from train.features.domain import sale_time_columns
from train.homes import Homes
from train.numerics.geography import about_meridian


def read_places(values: Values) -> np.ndarray:
    """Rows x (latitude, longitude), as written."""
    places = np.column_stack([_floats(values, "latitude"), _floats(values, "longitude")])
    places[(places == 0).all(axis=1) | np.isnan(places).any(axis=1)] = np.nan  # 0, 0 is a failed geocode
    return places


def _floats(values: Values, role: str) -> np.ndarray:
    name = sole(values.columns, role)
    return values.frame[name].to_numpy(dtype=float) if name else np.full(len(values.frame), np.nan)


def assemble(listings: Listings, values: Values, meridian: float | None) -> Homes:
    columns, frame = values.columns, values.frame

    def in_order(*roles: str) -> list[str]:
        return sorted(named(columns, *roles), key=name_key)  # so that the order of a file's columns is of no account

    ids = listings.ids(columns).to_numpy(dtype=object) if sole(columns, "id") else np.full(len(frame), "", dtype=object)
    home = sole(columns, "home")
    places = read_places(values) if meridian is None else about_meridian(read_places(values), meridian)
    days = _floats(values, "date")
    numbers = {name: frame[name].to_numpy(dtype=float) for name in in_order("number", "latitude", "longitude")}
    if placed := len(named(columns, "latitude", "longitude")) == 2:
        numbers |= dict(zip([*named(columns, "latitude"), *named(columns, "longitude")], places.T, strict=True))
    return Homes(
        ids=ids,
        homes=frame[home].to_numpy(dtype=object) if home else ids,
        groups=np.arange(len(frame)),
        days=days,
        horizons=np.nan_to_num(days, nan=np.inf),
        places=places,
        market=np.zeros(len(frame)),
        numbers=numbers,
        categories={name: frame[name].to_numpy(dtype=object) for name in in_order("category")},
        texts={name: prepared_texts(listings.cells[name]).to_numpy(dtype=object) for name in in_order("text")},
        summaries=tuple(named(columns, "latitude", "longitude")) if placed else (),
        place_columns=tuple(named(columns, "latitude", "longitude")) if placed else (),
    )


def needed_columns(columns: Mapping[str, Column], mapped: Mapping[str, str]) -> list[str]:
    """What a table to value must have. A home that has not sold may lack the year and month of sale."""
    optional = sale_time_columns(named(columns, "number"), mapped)
    return [name for name in named(columns, "number", "category", "latitude", "longitude") if name not in optional]


def require_columns(table: Table, needed: Iterable[str], way_out: str = "") -> None:
    if missing := [name for name in needed if name not in table.cells]:
        spare = set(table.cells.columns) - set(needed)
        raise InputError(
            f"{table.path} lacks {quoted(missing)}, which the model uses.{closest(missing[0], spare)} "
            f"Add {'it' if len(missing) == 1 else 'them'} to the file, empty where unknown{way_out}."
        )
