"""What nearby earlier sales fetched, beyond what their own columns explain. No row sees its own home."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from train.config import schema as config
from train.features.baseline import BASELINE, LOCAL_BASELINE
from train.features.dates import SALE_DATE, years
from train.features.step import Lesson, Step
from train.homes import Arrays, Homes
from train.numerics.geography import Map, Nearest

_SLICES = 40
_SPARE = 4  # neighbours fetched beyond those wanted, as the row's own home may be among them
_QUERIED_ROWS = 20_000
_TURNS = 6


@dataclass
class Neighbours(Step):
    settings: config.Neighbours

    def fit_transform(self, homes: Homes, lesson: Lesson) -> Homes:
        self.map_ = Map.of(homes.places)
        if not self.map_:
            return homes
        self.dated_ = SALE_DATE in homes.numbers
        self.street_ = self.map_.street(homes.places)
        known = np.flatnonzero(~np.isnan(homes.places[:, 0]))
        points = self._points(homes)
        self.days_ = np.nan_to_num(homes.days[known], nan=-np.inf)
        self.points_, self.centres_ = points[known].astype(np.float32), Nearest.centres(points[known])
        self.targets_ = np.column_stack([lesson.y - homes.signals[BASELINE], lesson.y - lesson.y.mean()])[known]
        self.homes_ = np.append(homes.home_keys()[known], np.uint64(0))
        groups, index = np.append(homes.groups[known], -1), Nearest(self.centres_)
        summary = np.full((len(homes), self._width), np.nan)
        edges: np.ndarray | list[float] = (
            np.unique(np.quantile(homes.days[known], np.arange(1, _SLICES) / _SLICES, method="higher"))
            if self.dated_
            else []
        )
        slices = np.searchsorted(edges, homes.days[known], side="right")
        for at in np.unique(slices):
            own = np.flatnonzero(slices == at)
            if not self.dated_:
                index.add(self.points_[own], own)
            for part in np.split(own, range(_QUERIED_ROWS, len(own), _QUERIED_ROWS)):
                distances, rows = index.search(self.points_[part], max(self.settings.counts) + _SPARE)
                distances[groups[rows] == groups[part, None]] = np.inf
                summary[known[part]] = self._summary(distances, rows)
            if self.dated_:
                index.add(self.points_[own], own)
        return self._features(homes, summary)

    def transform(self, homes: Homes) -> Homes:
        if not self.map_:
            return homes
        index, by_date = self._index
        points, keys = self._points(homes), homes.home_keys()
        summary, known = np.full((len(homes), self._width), np.nan), ~np.isnan(homes.places[:, 0])
        ends = np.searchsorted(self.days_[by_date[:-1]], homes.horizons, side="right")
        for end in np.unique(ends[known]).tolist():
            alike = np.flatnonzero(known & (ends == end))
            for part in np.split(alike, range(_QUERIED_ROWS, len(alike), _QUERIED_ROWS)):
                distances, ranks = index.search(points[part], max(self.settings.counts) + _SPARE, end)
                rows = by_date[ranks]
                distances[(self.homes_[rows] == keys[part, None]) & (keys[part, None] != 0)] = np.inf
                summary[part] = self._summary(distances, rows)
        return self._features(homes, summary)

    def switch(self) -> str | None:
        return "neighbours.enabled" if self.map_ else None

    @cached_property
    def _index(self) -> tuple[Nearest, np.ndarray]:
        """The sales under their ranks by date, and the row of each rank. Rank -1, for none, gives row -1."""
        by_date = np.argsort(self.days_, kind="stable")
        index = Nearest(self.centres_)
        index.add(self.points_, np.argsort(by_date))
        return index, np.append(by_date, -1)

    @property
    def _width(self) -> int:
        return 2 * len(self.settings.counts) + 1

    def _points(self, homes: Homes) -> np.ndarray:
        """Place and, a little, time, so that of the many sales in one building the latest come first."""
        assert self.map_
        time = (
            (years(homes.days) - 2000) * self.street_ * self.settings.streets_a_year
            if self.dated_
            else np.zeros(len(homes))
        )
        return np.column_stack([self.map_.kilometres(homes.places), time])

    def _summary(self, distances: np.ndarray, rows: np.ndarray) -> np.ndarray:
        order = np.argsort(distances, axis=1, kind="stable")
        distances, rows = np.take_along_axis(distances, order, axis=1), np.take_along_axis(rows, order, axis=1)
        weights = 1 / (1 + distances / self.street_)
        columns = []
        for count in self.settings.counts:
            near = weights[:, :count]
            columns += [
                (near * self.targets_[rows[:, :count], at]).sum(axis=1) / (near.sum(axis=1) + 0.1) for at in (0, 1)
            ]
        closeness = weights[:, : min(self.settings.counts)].mean(axis=1) - 0.5
        return np.column_stack([*columns, closeness])

    def _features(self, homes: Homes, summary: np.ndarray) -> Homes:
        assert self.map_
        names = [f"nearest {count} {what}" for count in self.settings.counts for what in ("premium", "level")]
        signals: Arrays = dict(zip([*names, "nearest closeness"], summary.T, strict=True))
        premium = np.nan_to_num(summary[:, 2 * (len(self.settings.counts) // 2)])
        signals[LOCAL_BASELINE] = homes.signals[BASELINE] + premium
        # Trees cut along axes, and neighbourhoods do not.
        places = self.map_.kilometres(homes.places)
        for angle in np.arange(1, _TURNS) * np.pi / _TURNS:
            signals[f"nearest bearing {np.degrees(angle):.0f}"] = places[:, 0] * np.cos(angle) + places[:, 1] * np.sin(
                angle
            )
        return homes.with_signals(signals)
