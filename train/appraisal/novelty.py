"""Flags for homes that are unlike those that the model learned from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from train.features.columns import level_codes
from train.homes import Arrays, Homes
from train.places import Map
from train.saving import Saved

_MARGIN = 0.1  # of a column's range
_RARE = 0.01
_CELL_STREETS, _LEAST_CELL_KM = 5, 1.0


@dataclass
class Novelty(Saved):
    def fit(self, homes: Homes, spared: list[str]) -> "Novelty":
        self.limits_, self.levels_ = {}, {}
        for name, values in homes.numbers.items():
            if name not in (*spared, *homes.place_columns) and not np.isnan(values).all():
                low, high = np.nanmin(values), np.nanmax(values)
                # A tenth of a long-tailed range would reach below zero, and never flag a tiny home.
                self.limits_[name] = [
                    low - min(_MARGIN * (high - low), abs(low) / 2 or np.inf),
                    high + _MARGIN * (high - low),
                ]
        for name, labels in homes.categories.items():
            counts = pd.Series(labels).value_counts()
            if (counts == 1).sum() < _RARE * len(labels):  # otherwise a new level is an everyday thing
                self.levels_[name] = counts.index.to_numpy(dtype=object)
        self.map_ = Map.of(homes.places)
        if self.map_:
            self.cell_ = max(_CELL_STREETS * self.map_.street(homes.places), _LEAST_CELL_KM)
            occupied = np.unique(self._cells(self.map_, homes))
            self.near_ = np.unique([occupied + north * 2**20 + east for north in (-1, 0, 1) for east in (-1, 0, 1)])
        return self

    def flags(self, homes: Homes) -> Arrays:
        """The rows to which each warning applies."""
        flags = {}
        for name, (low, high) in self.limits_.items():
            flags[f"{name} is outside the training range"] = (homes.numbers[name] < low) | (homes.numbers[name] > high)
        for name, levels in self.levels_.items():
            labels = homes.categories[name]
            flags[f"{name} is new to the model"] = (labels != "") & (level_codes(labels, levels) < 0)
        if self.map_:
            flags["far from every training sale"] = ~np.isin(self._cells(self.map_, homes), self.near_) & ~np.isnan(
                homes.places[:, 0]
            )
        return flags

    def _cells(self, map_: Map, homes: Homes) -> np.ndarray:
        return (map_.kilometres(homes.places) // self.cell_).astype(np.int64) @ [2**20, 1]
