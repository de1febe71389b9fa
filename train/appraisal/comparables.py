"""The earlier sales most like a home. Every difference is measured by what it does to a price."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from train.appraisal.reasons import LOCATION, PHOTOS, is_place
from train.config import schema as config
from train.features.dates import years
from train.features.embeddings import Block
from train.homes import Homes
from train.numerics.geography import Map
from train.state import Saved

_NUMBERS, _CATEGORIES, _LOOK_COMPONENTS, _LABEL_WIDTH = 15, 6, 8, 8
_SCORES = np.linspace(-3, 3, 61)
_SPARE = 8  # fetched beyond those wanted, as the home's own sales are passed over
_EARTH_KM = 6_371


def _label_point(label: str) -> np.ndarray:
    """A point that lies about as far from every other label's."""
    point = np.random.default_rng(zlib.crc32(label.lstrip("0").encode())).normal(size=_LABEL_WIDTH)
    return point / np.linalg.norm(point)


@dataclass
class Comparables(Saved):
    settings: config.Comparables

    def fit(
        self,
        homes: Homes,
        keys: np.ndarray,
        ids: np.ndarray,
        y: np.ndarray,
        strengths: Mapping[str, float],
        looks: list[str],
    ) -> "Comparables":
        """`strengths` is how far each column, the location and the photos move a typical value.

        `keys` is a number for each home, and 0 where unknown.
        """
        from scipy.special import ndtr

        self.map_ = Map.of(homes.places)
        self.street_ = self.map_.street(homes.places) if self.map_ else 0.0
        weights = {name: strengths.get(name, 0.0) for name in homes.numbers | homes.categories}
        places = [name for name in homes.categories if is_place(name)]
        weights |= {} if self.map_ else {name: strengths.get(LOCATION, 0.0) / len(places) ** 0.5 for name in places}
        strongest = [name for name in sorted(weights, key=lambda name: -weights[name]) if weights[name] > 0]
        numbers = [name for name in strongest if name in homes.numbers and not np.isnan(homes.numbers[name]).all()][
            :_NUMBERS
        ]
        self.weights_ = {
            name: weights[name] for name in [*numbers, *[n for n in strongest if n in homes.categories][:_CATEGORIES]]
        }
        self.scores_ = {}
        for name in numbers:  # each value's normal score, so that a long tail counts for no more than its rank
            quantiles = (
                pd.Series(_SCORES).groupby(np.nanquantile(homes.numbers[name], ndtr(_SCORES), method="lower")).mean()
            )
            scores = np.interp(homes.numbers[name], quantiles.index, quantiles)
            middle = np.nanmedian(scores)
            spread = np.sqrt(np.nanmean((scores - middle) ** 2)) or 1
            self.scores_[name] = np.array([quantiles.index, (quantiles - middle) / spread])
        for name in self.weights_.keys() - self.scores_.keys():  # a rare label's effect falls on few homes
            differing = 1 - pd.Series(homes.categories[name]).value_counts(normalize=True).iloc[0]
            self.weights_[name] /= np.sqrt(min(2 * differing, 1)) or 1
        blocks = {name: Block.fit(homes.vectors[name], _LOOK_COMPONENTS) for name in looks[:1]}
        self.looks_ = {name: block for name, block in blocks.items() if block}
        self.look_weight_ = strengths.get(PHOTOS, 0.0)
        self.dated_ = not np.isnan(homes.days).all()

        order = np.argsort(homes.days, kind="stable")
        homes = homes.take(order)
        self.ids_, self.y_, self.homes_ = ids[order], y[order], keys[order]
        self.days_, self.places_ = homes.days, homes.places
        self.points_ = self._points(homes)
        return self

    def nearest(self, homes: Homes, keys: np.ndarray, count: int) -> pd.DataFrame:
        """Up to `count` rows for each home: its `row`, a `rank` from 1, and the sale's id, price, day and distance."""
        import faiss

        points, found = self._points(homes), []
        # With no date of its own, a home is valued as of the last day, after that day's sales.
        ends = (
            np.searchsorted(self.days_, np.nan_to_num(homes.days, nan=np.inf))
            if self.dated_
            else np.full(len(homes), len(self.y_))
        )
        for end in np.unique(ends[ends > 0]):
            rows = np.flatnonzero(ends == end)
            sales = faiss.knn(points[rows], self.points_[:end], int(min(count + _SPARE, end)))[1]
            found.append(pd.DataFrame({"row": np.repeat(rows, sales.shape[1]), "sale": sales.ravel()}))
        pairs = pd.concat([pd.DataFrame({"row": [], "sale": []}, dtype=int), *found]).sort_values("row", kind="stable")
        pairs = pairs[(pairs.sale >= 0) & ((keys[pairs.row] != self.homes_[pairs.sale]) | (keys[pairs.row] == 0))]
        pairs = pairs.groupby("row").head(count).reset_index(drop=True)
        sales = pairs.pop("sale").to_numpy()
        return pairs.assign(
            rank=pairs.groupby("row").cumcount() + 1,
            id=self.ids_[sales],
            price=self.y_[sales],
            day=self.days_[sales],
            distance=self._kilometres(homes.places[pairs.row], self.places_[sales]),
        )

    def _points(self, homes: Homes) -> np.ndarray:
        columns = [np.zeros(len(homes))]
        for name, weight in self.weights_.items():
            if name in self.scores_:
                columns.append(weight * np.nan_to_num(np.interp(homes.numbers[name], *self.scores_[name])))
            else:
                rows, labels = pd.factorize(homes.categories[name])
                columns.append(weight * np.array([_label_point(label) for label in labels])[rows])
        columns += [self.look_weight_ * block.project(homes.vectors[name]) for name, block in self.looks_.items()]
        if self.map_:
            columns.append(self.map_.kilometres(homes.places) * self.settings.street / self.street_)
        if self.dated_:
            latest = np.nanmax(self.days_)
            columns.append((years(np.fmin(homes.days, latest)) - years(latest)) * self.settings.year)
        return np.column_stack(columns).astype(np.float32)

    def _kilometres(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        if self.map_ and not self.map_.degrees:
            return np.linalg.norm(first - second, axis=1) / 1000
        (north, east), (other_north, other_east) = np.radians(first.T), np.radians(second.T)
        chord = (
            np.sin((north - other_north) / 2) ** 2
            + np.cos(north) * np.cos(other_north) * np.sin((east - other_east) / 2) ** 2
        )
        return 2 * _EARTH_KM * np.arcsin(np.sqrt(np.clip(chord, 0, 1)))
