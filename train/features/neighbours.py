"""What nearby earlier sales fetched, beyond what their own columns explain. No row sees its own home."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from train.config.schema import NeighboursSettings
from train.features.baseline import BASELINE, LOCAL_BASELINE
from train.features.sale_time import years
from train.features.step import Step, Target
from train.numerics.geography import Map
from train.numerics.nearest import Nearest
from train.rows.homes import Homes

_SLICES = 40  # of time. A training row sees the slices before its own
_SPARE = 4  # neighbours fetched beyond those wanted, as the row's own home may be among them
_QUERIED_ROWS = 20_000
_TURNS = 6
_PRIOR_WEIGHT = 0.1  # of an average sale, so that far neighbours count for less


class Neighbours(Step, tag="neighbours"):
    switch = "neighbours.enabled"
    settings: NeighboursSettings
    map_: Map
    dated_: bool
    street_: float
    points_: np.ndarray
    """The sales that have a place x (north, east, time)."""
    centres_: np.ndarray
    days_: np.ndarray
    targets_: np.ndarray
    """Those sales x (residual, level)."""
    homes_: np.ndarray
    """Their keys, and then a 0 for row -1, which stands for no neighbour."""

    def __init__(self, settings: NeighboursSettings) -> None:
        self.settings = settings

    @property
    def active(self) -> bool:
        return hasattr(self, "map_")

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        if not (map_ := Map.of(homes.places)):
            return homes
        placed = np.flatnonzero(homes.placed)
        self.map_ = map_
        self.dated_ = homes.dated
        self.street_ = map_.street(homes.places)
        points = self._points(homes)[placed]
        self.points_ = points.astype(np.float32)
        self.centres_ = Nearest.centres(points)
        self.days_ = np.nan_to_num(homes.days[placed], nan=-np.inf)
        self.targets_ = np.column_stack([target.y - homes.signals[BASELINE], target.y - target.y.mean()])[placed]
        self.homes_ = np.append(homes.home_keys()[placed], np.uint64(0))

        groups = np.append(homes.groups[placed], -1)
        summary = self._no_summary(homes)
        for index, own in self._growing_index():
            for part in _in_parts(own):
                distances, rows = index.search(self.points_[part], self._fetched)
                distances[groups[rows] == groups[part, None]] = np.inf
                summary[placed[part]] = self._summary(distances, rows)
        return self._features(homes, summary)

    def transform(self, homes: Homes) -> Homes:
        index, by_date = self._index
        points = self._points(homes)
        keys = homes.home_keys()
        placed = homes.placed
        summary = self._no_summary(homes)
        ends = np.searchsorted(self.days_[by_date[:-1]], homes.horizons, side="right")
        for end in np.unique(ends[placed]).tolist():
            for part in _in_parts(np.flatnonzero(placed & (ends == end))):
                distances, ranks = index.search(points[part], self._fetched, end)
                rows = by_date[ranks]
                distances[(self.homes_[rows] == keys[part, None]) & (keys[part, None] != 0)] = np.inf
                summary[part] = self._summary(distances, rows)
        return self._features(homes, summary)

    def _growing_index(self) -> Iterator[tuple[Nearest, np.ndarray]]:
        """Each slice of the training sales, with an index of those before it. Without dates, all sales with all."""
        if not self.dated_:
            yield self._index[0], np.arange(len(self.points_))
            return
        index = Nearest(self.centres_)
        edges = np.unique(np.quantile(self.days_, np.arange(1, _SLICES) / _SLICES, method="higher"))
        slices = np.searchsorted(edges, self.days_, side="right")
        for at in np.unique(slices):
            own = np.flatnonzero(slices == at)
            yield index, own
            index.add(self.points_[own], own)

    @cached_property
    def _index(self) -> tuple[Nearest, np.ndarray]:
        """The sales under their ranks by date, and the row of each rank. Rank -1, for none, gives row -1."""
        by_date = np.argsort(self.days_, kind="stable")
        index = Nearest(self.centres_)
        index.add(self.points_, np.argsort(by_date))
        return index, np.append(by_date, -1)

    def __getstate__(self) -> dict[str, object]:
        """The index is built again, as it cannot travel to or from a cluster."""
        return {name: value for name, value in vars(self).items() if name != "_index"}

    @property
    def _fetched(self) -> int:
        return max(self.settings.counts) + _SPARE

    def _no_summary(self, homes: Homes) -> np.ndarray:
        return np.full((len(homes), 2 * len(self.settings.counts) + 1), np.nan)

    def _points(self, homes: Homes) -> np.ndarray:
        """Place and, a little, time, so that of the many sales in one building the latest come first."""
        time = np.zeros(len(homes))
        if self.dated_:
            time = (years(homes.days) - 2000) * self.street_ * self.settings.streets_a_year
        return np.column_stack([self.map_.kilometres(homes.places), time])

    def _summary(self, distances: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """From homes x neighbours to homes x (residual and level for each count, then closeness)."""
        order = np.argsort(distances, axis=1, kind="stable")
        rows = np.take_along_axis(rows, order, axis=1)
        weights = 1 / (1 + np.take_along_axis(distances, order, axis=1) / self.street_)
        columns = []
        for count in self.settings.counts:
            near = weights[:, :count]
            for targets in self.targets_.T:
                columns.append((near * targets[rows[:, :count]]).sum(axis=1) / (near.sum(axis=1) + _PRIOR_WEIGHT))
        closeness = weights[:, : min(self.settings.counts)].mean(axis=1) - 0.5
        return np.column_stack([*columns, closeness])

    def _features(self, homes: Homes, summary: np.ndarray) -> Homes:
        counts = self.settings.counts
        names = [f"nearest {count} {what}" for count in counts for what in ("premium", "level")]
        homes = homes.with_signals(dict(zip([*names, "nearest closeness"], summary.T, strict=True)), "nearby")
        premium = np.nan_to_num(homes.signals[f"nearest {counts[len(counts) // 2]} premium"])
        homes = homes.with_signals({LOCAL_BASELINE: homes.signals[BASELINE] + premium}, "estimate")
        # Trees cut along axes, and neighbourhoods do not.
        north, east = self.map_.kilometres(homes.places).T
        bearings = {}
        for angle in np.arange(1, _TURNS) * np.pi / _TURNS:
            bearings[f"nearest bearing {np.degrees(angle):.0f}"] = north * np.cos(angle) + east * np.sin(angle)
        return homes.with_signals(bearings, "nearby")


def _in_parts(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_QUERIED_ROWS, len(rows), _QUERIED_ROWS))
