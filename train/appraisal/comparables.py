"""The earlier sales most like a home. Every difference is measured by what it does to a price."""

import zlib
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from train.appraisal.parts import LOCATION, PHOTOS, is_place
from train.appraisal.rare_traits import RareTrait
from train.appraisal.training_sales import TrainingSales
from train.config.schema import ComparablesSettings
from train.features.sale_time import YEAR_DAYS
from train.numerics.geography import Map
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
_TRAIT_WEIGHT = 4  # an adjustment for what is rare rests on few sales, so it is worth going far to need none
_LEAST_AREAS = 8
_SPARE = 8  # fetched beyond those wanted, as some are passed over


class Comparables(Saved, tag="comparables"):
    settings: ComparablesSettings
    map_: Map | None
    street_: float
    latest_: float | None
    """The day of the last sale, if they have dates."""
    weights_: dict[str, float]
    """Of the columns that count."""
    scores_: Arrays
    """For each number, (some values, their normal scores), so that a long tail counts for no more than its rank."""
    looks_: dict[BlockKey, Components]
    look_weight_: float
    traits_: list[RareTrait]
    areas_: list[str]
    """The categories that name areas, the widest first. A home without coordinates keeps to its own."""
    spread_: float
    """Of the prices. A sale in another area altogether is as unlike as this."""
    points_: np.ndarray
    """The training sales, by date, x dimensions."""
    off_market_: np.ndarray
    """The positions of those whose price is too far from their worth to bear on another's."""

    def __init__(self, settings: ComparablesSettings) -> None:
        self.settings = settings

    def fit(
        self,
        homes: Homes,
        strengths: Mapping[str, float],
        look: BlockKey | None,
        *,
        traits: list[RareTrait],
        mapped_areas: Iterable[str],
        spread: float,
        off_market: np.ndarray,
    ) -> "Comparables":
        """The homes come in order of date. `look` is the block by which photos are compared."""
        self.map_ = Map.of(homes.places)
        self.street_ = self.map_.street(homes.places) if self.map_ else 0.0
        self.latest_ = float(np.nanmax(homes.days)) if homes.dated else None
        self.weights_ = self._weights(homes, strengths)
        self.scores_ = {name: _normal_scores(homes.numbers[name]) for name in self.weights_ if name in homes.numbers}
        self.looks_ = {}
        if look and (components := Components.fit(homes.vectors[look], _LOOK_COMPONENTS)):
            self.looks_[look] = components
        self.look_weight_ = strengths.get(PHOTOS, 0.0)
        self.traits_ = traits
        self.areas_ = self._areas(homes, strengths, set(mapped_areas))
        self.spread_ = spread
        self.off_market_ = off_market
        self.points_ = self._points(homes)
        return self

    def nearest(
        self, homes: Homes, keys: np.ndarray, own: np.ndarray, sales: TrainingSales, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Up to `count` sales for each home, the likest first: each one's row among the homes, and its position.

        None is of a home with the same key, or is the sale whose position is its `own`. No two are of one property.
        """
        points = self._points(homes)
        ends = np.full(len(homes), len(sales))
        # With no date of its own, a home is valued as of the last day, after that day's sales.
        if self.latest_ is not None:
            ends = np.searchsorted(sales.days, np.nan_to_num(homes.days, nan=np.inf))
        on_map = homes.placed & bool(self.map_)
        areas = [np.where(on_map, -1, sales.labels[name].codes_of(homes.categories[name])) for name in self.areas_]
        searches, search_of_row = np.unique(np.column_stack([ends, *areas]), axis=0, return_inverse=True)
        found = np.full((len(homes), 2 * count + _SPARE), -1)
        for at, (end, *codes) in enumerate(searches.tolist()):
            rows = np.flatnonzero(search_of_row.ravel() == at)
            own_areas = [
                sales.labels[name].codes[:end] == code
                for name, code in zip(self.areas_, codes, strict=True)
                if code >= 0
            ]
            if fetched := min(2 * count + _SPARE, end):
                found[rows, :fetched] = self._search(points[rows], self.points_[:end], own_areas, fetched)
        theirs = sales.keys[found]
        usable = (found >= 0) & (found != own[:, None]) & ~np.isin(found, self.off_market_)
        usable &= (theirs != keys[:, None]) | (theirs == 0)
        rows = np.nonzero(usable)[0]
        usable[usable] = ~pd.MultiIndex.from_arrays([rows, theirs[usable]]).duplicated() | (theirs[usable] == 0)
        chosen = usable & (usable.cumsum(axis=1) <= count)
        return np.nonzero(chosen)[0], found[chosen]

    def _search(self, points: np.ndarray, sales: np.ndarray, own_areas: list[np.ndarray], count: int) -> np.ndarray:
        """Points x count. `own_areas` mark the sales that lie in each of the points' areas, the widest first."""
        if not own_areas:
            return exact_nearest(points, sales, count)[1]
        if self.map_:  # these homes have no place on it
            end = sales.shape[1] - (self.latest_ is not None)
            off_map = np.delete(np.arange(sales.shape[1]), [end - 2, end - 1])
            points, sales = points[:, off_map], sales[:, off_map]
        left = len(own_areas) - np.cumprod(own_areas, axis=0).sum(axis=0)  # how many of the areas each sale is outside
        squares, found = [], []
        for outside in np.unique(left):
            members = np.flatnonzero(left == outside)
            own_squares, rows = exact_nearest(points, sales[members], min(count, len(members)))
            squares.append(own_squares + self.spread_**2 * outside / len(own_areas))
            found.append(members[rows])
        order = np.argsort(np.hstack(squares), axis=1, kind="stable")[:, :count]
        return np.take_along_axis(np.hstack(found), order, axis=1)

    def _areas(self, homes: Homes, strengths: Mapping[str, float], mapped: set[str]) -> list[str]:
        """Known by their names or by the map. Failing both, the many-levelled category that matters most is one."""
        levels = {name: len(pd.unique(labels)) for name, labels in homes.categories.items()}
        areas = [name for name in levels if is_place(name) or name in mapped]
        if not areas and not self.map_:
            many = [name for name in levels if levels[name] >= _LEAST_AREAS and strengths.get(name)]
            areas = sorted(many, key=lambda name: -strengths[name])[:1]
        return sorted((name for name in areas if levels[name] > 1), key=levels.__getitem__)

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
        """Homes x dimensions, in which a distance is about a share of the price. The place and time come last."""
        columns = [np.zeros(len(homes))]
        for name, weight in self.weights_.items():
            if name in self.scores_:
                columns.append(weight * np.nan_to_num(np.interp(homes.numbers[name], *self.scores_[name])))
            else:
                rows, labels = pd.factorize(homes.categories[name])
                columns.append(weight * np.array([label_point(label) for label in labels])[rows])
        for block, components in self.looks_.items():
            columns.append(self.look_weight_ * components.project(homes.vectors[block]))
        columns += [_TRAIT_WEIGHT * trait.effect(homes) for trait in self.traits_]
        if self.map_:
            columns.append(self.map_.kilometres(homes.places) * self.settings.street / self.street_)
        if self.latest_ is not None:
            columns.append(np.fmin(homes.days - self.latest_, 0) / YEAR_DAYS * self.settings.year)
        return np.column_stack(columns).astype(np.float32)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """2 x quantiles: values, and scores with a median of 0 and a root mean square of 1."""
    from scipy.special import ndtr

    quantiles = pd.Series(_SCORES).groupby(np.nanquantile(values, ndtr(_SCORES), method="lower")).mean()
    scores = np.interp(values, quantiles.index, quantiles)
    middle = np.nanmedian(scores)
    spread = np.sqrt(np.nanmean((scores - middle) ** 2)) or 1
    return np.array([quantiles.index, (quantiles - middle) / spread])


def label_point(label: str) -> np.ndarray:
    """A point that lies about as far from every other label's."""
    point = np.random.default_rng(zlib.crc32(label.lstrip("0").encode())).normal(size=_LABEL_WIDTH)
    return point / np.linalg.norm(point)
