"""The earlier sales most like a home. Every difference is measured by what it does to a price."""

import zlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from train.appraisal.parts import LOCATION, PHOTOS, is_place
from train.config.schema import ComparablesSettings
from train.features.sale_time import years
from train.numerics.geography import Map, kilometres_between
from train.numerics.nearest import exact_nearest
from train.numerics.pca import Components
from train.rows.blocks import BlockKey
from train.rows.homes import Arrays, Homes
from train.state import Saved

_NUMBERS = 15
_CATEGORIES = 6
_LOOK_COMPONENTS = 8
_LABEL_WIDTH = 8
_SCORES = np.linspace(-3, 3, 61)
_SPARE = 8  # fetched beyond those wanted, as the home's own sales are passed over


class Comparables(Saved, tag="comparables"):
    settings: ComparablesSettings
    map_: Map | None
    street_: float
    dated_: bool
    weights_: dict[str, float]
    """Of the columns that count."""
    scores_: Arrays
    """For each number, (some values, their normal scores), so that a long tail counts for no more than its rank."""
    looks_: dict[BlockKey, Components]
    look_weight_: float
    ids_: np.ndarray
    """Of the training sales, by date. The rest have a row for each."""
    y_: np.ndarray
    homes_: np.ndarray
    days_: np.ndarray
    places_: np.ndarray
    points_: np.ndarray

    def __init__(self, settings: ComparablesSettings) -> None:
        self.settings = settings

    def fit(
        self,
        homes: Homes,
        keys: np.ndarray,
        ids: np.ndarray,
        y: np.ndarray,
        strengths: Mapping[str, float],
        look: BlockKey | None,
    ) -> "Comparables":
        """`keys` is a number for each home, and 0 where unknown. `look` is the block by which photos are compared."""
        self.map_ = Map.of(homes.places)
        self.street_ = self.map_.street(homes.places) if self.map_ else 0.0
        self.dated_ = homes.dated
        self.weights_ = self._weights(homes, strengths)
        self.scores_ = {name: _normal_scores(homes.numbers[name]) for name in self.weights_ if name in homes.numbers}
        self.looks_ = {}
        if look and (components := Components.fit(homes.vectors[look], _LOOK_COMPONENTS)):
            self.looks_[look] = components
        self.look_weight_ = strengths.get(PHOTOS, 0.0)

        order = np.argsort(homes.days, kind="stable")
        self.ids_ = ids[order]
        self.y_ = y[order]
        self.homes_ = keys[order]
        self.days_ = homes.days[order]
        self.places_ = homes.places[order]
        self.points_ = self._points(homes)[order]
        return self

    def nearest(self, homes: Homes, keys: np.ndarray, count: int) -> pd.DataFrame:
        """Up to `count` rows for each home: its `row`, a `rank` from 1, and the sale's id, price, day and distance."""
        points = self._points(homes)
        ends = np.full(len(homes), len(self.y_))
        if self.dated_:  # with no date of its own, a home is valued as of the last day, after that day's sales
            ends = np.searchsorted(self.days_, np.nan_to_num(homes.days, nan=np.inf))
        found = [pd.DataFrame({"row": [], "sale": []}, dtype=int)]
        for end in np.unique(ends[ends > 0]):
            rows = np.flatnonzero(ends == end)
            sales = exact_nearest(points[rows], self.points_[:end], int(min(count + _SPARE, end)))
            found.append(pd.DataFrame({"row": np.repeat(rows, sales.shape[1]), "sale": sales.ravel()}))
        pairs = pd.concat(found).sort_values("row", kind="stable")
        own = (keys[pairs.row] == self.homes_[pairs.sale]) & (keys[pairs.row] != 0)
        pairs = pairs[(pairs.sale >= 0) & ~own].groupby("row").head(count).reset_index(drop=True)
        sales = pairs.pop("sale").to_numpy()
        degrees = self.map_.degrees if self.map_ else True
        return pairs.assign(
            rank=pairs.groupby("row").cumcount() + 1,
            id=self.ids_[sales],
            price=self.y_[sales],
            day=self.days_[sales],
            distance=kilometres_between(homes.places[pairs.row], self.places_[sales], degrees=degrees),
        )

    def _weights(self, homes: Homes, strengths: Mapping[str, float]) -> dict[str, float]:
        weights = {name: strengths.get(name, 0.0) for name in homes.columns}
        if not self.map_:
            places = [name for name in homes.categories if is_place(name)]
            weights |= {name: strengths.get(LOCATION, 0.0) / len(places) ** 0.5 for name in places}
        strongest = [name for name in sorted(weights, key=lambda name: -weights[name]) if weights[name] > 0]
        numbers = [name for name in strongest if name in homes.numbers and not np.isnan(homes.numbers[name]).all()]
        chosen = {name: weights[name] for name in numbers[:_NUMBERS]}
        for name in [name for name in strongest if name in homes.categories][:_CATEGORIES]:
            # A rare label's effect falls on few homes, and is the larger for each.
            differing = 1 - pd.Series(homes.categories[name]).value_counts(normalize=True).iloc[0]
            chosen[name] = weights[name] / (np.sqrt(min(2 * differing, 1)) or 1)
        return chosen

    def _points(self, homes: Homes) -> np.ndarray:
        """Homes x dimensions, in which a distance is about a share of the price."""
        columns = [np.zeros(len(homes))]
        for name, weight in self.weights_.items():
            if name in self.scores_:
                columns.append(weight * np.nan_to_num(np.interp(homes.numbers[name], *self.scores_[name])))
            else:
                rows, labels = pd.factorize(homes.categories[name])
                columns.append(weight * np.array([_label_point(label) for label in labels])[rows])
        for block, components in self.looks_.items():
            columns.append(self.look_weight_ * components.project(homes.vectors[block]))
        if self.map_:
            columns.append(self.map_.kilometres(homes.places) * self.settings.street / self.street_)
        if self.dated_:
            latest = np.nanmax(self.days_)
            columns.append((years(np.fmin(homes.days, latest)) - years(latest)) * self.settings.year)
        return np.column_stack(columns).astype(np.float32)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """2 x quantiles: values, and scores with a median of 0 and a root mean square of 1."""
    from scipy.special import ndtr

    quantiles = pd.Series(_SCORES).groupby(np.nanquantile(values, ndtr(_SCORES), method="lower")).mean()
    scores = np.interp(values, quantiles.index, quantiles)
    middle = np.nanmedian(scores)
    spread = np.sqrt(np.nanmean((scores - middle) ** 2)) or 1
    return np.array([quantiles.index, (quantiles - middle) / spread])


def _label_point(label: str) -> np.ndarray:
    """A point that lies about as far from every other label's."""
    point = np.random.default_rng(zlib.crc32(label.lstrip("0").encode())).normal(size=_LABEL_WIDTH)
    return point / np.linalg.norm(point)
