"""How far one sample lies from another, in bins, and the least change that would bring it back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from train.evaluation.intervals import share_estimate
from train.numerics.geography import Map
from train.numerics.partition import Partition
from train.rows.homes import is_empty

EMPTY = 0
STRANGE = 1
"""The bin of a number beyond nearly all earlier ones, of a new label, or of a place far from any."""
_FIRST = 2
_CUTS = np.array([0.002, *np.linspace(0.1, 0.9, 9), 0.998])
_MOST_LABELS = 30
_LEAST_COMMON = 5  # rarer labels share a bin
_MAP_CELLS = 16
_DRAWS = 200
_SURE_SPREADS = 5  # as there may be hundreds of columns, and the distance is skewed
_CONFIDENCE = 0.9999


@dataclass(frozen=True)
class Shift:
    before: np.ndarray
    """The bin of each earlier row."""
    now: np.ndarray

    @classmethod
    def of_numbers(cls, before: np.ndarray, now: np.ndarray, *, grows: bool = False) -> "Shift":
        """A number that `grows` with time, as the year of building does, is never strange for being later."""
        known = before[~np.isnan(before)]
        cuts = np.unique(np.quantile(known, _CUTS, method="nearest")) if len(known) else np.zeros(1)

        def bins(numbers: np.ndarray) -> np.ndarray:
            numbers = np.minimum(numbers, cuts[-1]) if grows else numbers
            # A number that equals a cut has a bin of its own, as many homes have just 3 bedrooms.
            among = _FIRST + np.searchsorted(cuts, numbers, "left") + np.searchsorted(cuts, numbers, "right")
            return np.select([np.isnan(numbers), (numbers < cuts[0]) | (numbers > cuts[-1])], [EMPTY, STRANGE], among)

        return cls(bins(before), bins(now))

    @classmethod
    def of_labels(cls, before: np.ndarray, now: np.ndarray) -> "Shift":
        """A label is strange if no other earlier row has it, so that earlier rows are as often so as later ones."""
        counts = pd.Series(before[~is_empty(before)]).value_counts()

        def bins(labels: np.ndarray, known: pd.Index) -> np.ndarray:
            ranks = known.get_indexer(labels)
            common = np.minimum(ranks, min(_MOST_LABELS, (counts >= _LEAST_COMMON).sum()))
            return np.select([is_empty(labels), ranks < 0], [EMPTY, STRANGE], _FIRST + common)

        return cls(bins(before, counts.index[counts > 1]), bins(now, counts.index))

    @classmethod
    def of_places(cls, map_: Map, before: np.ndarray, now: np.ndarray, far: np.ndarray) -> "Shift":
        """`far` marks the later places that are near no sale."""
        placed = map_.kilometres(before[~np.isnan(before[:, 0])])
        cells = Partition.of(placed, len(placed) // _MAP_CELLS + 1)

        def bins(places: np.ndarray) -> np.ndarray:
            return np.where(np.isnan(places[:, 0]), EMPTY, _FIRST + cells.find(map_.kilometres(places)))

        return cls(bins(before), np.where(far, STRANGE, bins(now)))

    @cached_property
    def shares(self) -> np.ndarray:
        """(before, now) x bins."""
        size = max(self.before.max(), self.now.max(), STRANGE) + 1
        return np.array([np.bincount(bins, minlength=size) / len(bins) for bins in (self.before, self.now)])

    @cached_property
    def _distances(self) -> tuple[float, np.ndarray]:
        """The total variation distance, and some that chance would give."""
        sizes = [len(self.before), len(self.now)]
        pooled = np.average(self.shares, axis=0, weights=sizes)
        random = np.random.default_rng(0)
        first, second = (random.multinomial(size, pooled, _DRAWS) / size for size in sizes)  # draws x bins
        return float(np.abs(np.subtract(*self.shares)).sum() / 2), np.abs(first - second).sum(axis=1) / 2

    @property
    def differing(self) -> float:
        """The share of later rows that would have to change for the samples to match, less what chance gives."""
        distance, by_chance = self._distances
        return max(distance - float(by_chance.mean()), 0.0)

    @property
    def sure(self) -> bool:
        return bool(self.differing > _SURE_SPREADS * self._distances[1].std())

    def rise(self, bin_: int) -> float:
        """In one bin's share; 0 unless it is beyond chance."""
        now, before = (share_estimate(bins == bin_, _CONFIDENCE) for bins in (self.now, self.before))
        gap = now.minus(before)
        return gap.value if gap.low > 0 else 0.0

    def undoing(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of some later rows that crowd their bins, and for each an earlier row from a bin that has thinned."""
        random = np.random.default_rng(0)
        before, now = self.shares
        bins = self.now[rows]
        moved = rows[random.random(len(rows)) < 1 - before[bins] / now[bins]]
        if not len(moved):
            return moved, moved
        weights = np.maximum(1 - now[self.before] / before[self.before], 0)
        return moved, random.choice(len(self.before), len(moved), p=weights / weights.sum())
