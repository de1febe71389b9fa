"""The training sales, to search and to draw."""

from functools import cached_property

import numpy as np
import pandas as pd

from train.model.model import Model
from train.numerics.geography import towns
from train.serve import schemas

MAX_FOUND = 50
_MAPPED = 20_000
_TOWNS = 300
_MOST_WORDS = 10
_PLACE_DIGITS = 5  # a metre, in degrees


class KnownSales:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._table = model.sales.table(model.columns)
        self._names = self._table[["id", "parcel", "address"]].astype("str").apply(lambda cells: cells.str.lower())
        self._text = self._names.id + " " + self._names.parcel + " " + self._names.address

    def find(self, words: str, most: int) -> list[schemas.KnownSale]:
        """The sales whose id, parcel and address hold all these words: exact matches first, and then the latest."""
        words = words.strip().lower()
        matching = np.ones(len(self._table), dtype=bool)
        for word in words.split()[:_MOST_WORDS]:
            matching &= self._text.str.contains(word, regex=False).to_numpy(dtype=bool)
        rows = np.flatnonzero(matching)[::-1]
        if words:
            exact = (self._names.iloc[rows] == words).any(axis=1).to_numpy(dtype=bool)
            rows = rows[np.argsort(~exact, kind="stable")]
        return self._sales(rows[:most])

    def nearest(self, latitude: float, longitude: float, most: int) -> list[schemas.KnownSale]:
        if (chart := self._model.comparables.map_) is None:
            return []
        offsets = self._model.sales.places - [latitude, longitude]  # sales x (north, east)
        if chart.degrees:
            offsets[:, 1] *= np.cos(np.radians(latitude))
        distances = np.hypot(*offsets.T)
        rows = np.argsort(distances)[:most]
        return self._sales(rows[~np.isnan(distances[rows])])

    @cached_property
    def map(self) -> schemas.SalesMap:
        model = self._model
        sales = model.sales
        placed = np.flatnonzero(~np.isnan(sales.places[:, 0]))
        rows = np.random.default_rng(0).permutation(placed)[:_MAPPED]
        days = sales.days[rows]
        change = model.calendar.change(days, np.full(len(rows), model.calendar.sales.latest_ or 0))
        ranks = pd.Series(model.pipeline.scale.moved(sales.prices[rows], np.nan_to_num(change))).rank(pct=True)
        latitudes, longitudes = sales.places[rows].astype(float).round(_PLACE_DIGITS).T.tolist()
        percentiles = (100 * ranks).round().astype(int).tolist()
        chart = model.comparables.map_
        near = _towns_among(sales.places[rows]) if chart and chart.degrees else []
        return schemas.SalesMap(
            model=model.id, latitudes=latitudes, longitudes=longitudes, percentiles=percentiles, towns=near
        )

    def _sales(self, rows: np.ndarray) -> list[schemas.KnownSale]:
        if not len(rows):
            return []
        cells = self._model.sales.cells(rows, self._model.columns).to_dict("records")
        facts = self._table.iloc[rows].to_dict("records")
        return [
            schemas.KnownSale(**sale, sale=row, columns=_filled(columns))
            for row, sale, columns in zip(rows, facts, cells, strict=True)
        ]


def _filled(columns: dict[str, schemas.Cell]) -> dict[str, schemas.Cell]:
    return {name: cell for name, cell in columns.items() if pd.notna(cell) and cell != ""}


def _towns_among(places: np.ndarray) -> list[schemas.Town]:
    known = towns()
    inside = np.flatnonzero(((known.places >= places.min(axis=0)) & (known.places <= places.max(axis=0))).all(axis=1))
    largest = inside[np.argsort(-known.people[inside], kind="stable")[:_TOWNS]]
    return [
        schemas.Town(name=known.names[at], latitude=known.places[at, 0], longitude=known.places[at, 1])
        for at in largest
    ]
