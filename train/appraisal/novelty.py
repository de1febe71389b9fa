"""Flags for homes that are unlike those that the model learned from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from train.features.columns import level_codes
from train.homes import Arrays, Homes
from train.numerics.geography import Map
from train.state import Saved

_RARE = 0.01
_CELL_STREETS, _LEAST_CELL_KM = 5, 1.0
_AREA_SHARE = 0.5  # a label whose homes typically lie within this share of the market's radius names an area
_AREA_RADII = 2


@dataclass
class Areas(Saved):
    """Where the homes with each label of one column lie, such as those of each postcode."""

    labels: np.ndarray
    centres: np.ndarray
    reaches: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, places: np.ndarray, street: float) -> "Areas | None":
        """None unless the labels name areas. `places` are in kilometres."""
        named = labels != ""
        codes, distinct = pd.factorize(labels[named])
        if not 1 < len(distinct) <= named.sum() / 3:
            return None
        centres = pd.DataFrame(places[named]).groupby(codes).median().to_numpy()
        distances = np.linalg.norm(places[named] - centres[codes], axis=1)
        radii = pd.Series(distances).groupby(codes).quantile(0.95).to_numpy()
        typical = np.median(radii[codes])
        if typical > _AREA_SHARE * np.quantile(np.linalg.norm(places, axis=1), 0.95):
            return None
        # Were a label's few homes all in one spot, its area could still be as large as the others'.
        areas = cls(distinct, centres, _AREA_RADII * np.maximum(radii, typical) + street)
        return areas if areas.outside(labels, places).mean() < _RARE else None

    def outside(self, labels: np.ndarray, places: np.ndarray) -> np.ndarray:
        codes = level_codes(labels, self.labels)
        return (codes >= 0) & (np.linalg.norm(places - self.centres[codes], axis=1) > self.reaches[codes])


@dataclass
class Novelty(Saved):
    def fit(self, homes: Homes) -> "Novelty":
        self.levels_, self.areas_ = {}, {}
        for name, labels in homes.categories.items():
            counts = pd.Series(labels).value_counts()
            if (counts == 1).sum() < _RARE * len(labels):  # otherwise a new level is an everyday thing
                self.levels_[name] = counts.index.to_numpy(dtype=object)
        self.map_ = Map.of(homes.places)
        if self.map_:
            street = self.map_.street(homes.places)
            self.cell_ = max(_CELL_STREETS * street, _LEAST_CELL_KM)
            placed = homes.take(~np.isnan(homes.places[:, 0]))
            occupied = np.unique(self._cells(self.map_, placed))
            self.near_ = np.unique([occupied + north * 2**20 + east for north in (-1, 0, 1) for east in (-1, 0, 1)])
            for name, labels in placed.categories.items():
                if areas := Areas.of(labels, self.map_.kilometres(placed.places), street):
                    self.areas_[name] = areas
        return self

    def flags(self, homes: Homes) -> Arrays:
        """The rows to which each warning applies."""
        flags = {}
        for name, levels in self.levels_.items():
            labels = homes.categories[name]
            flags[f"{name} is new to the model"] = (labels != "") & (level_codes(labels, levels) < 0)
        if self.map_:
            far, placed = self._far(self.map_, homes), ~np.isnan(homes.places[:, 0])
            flags["far from every training sale"] = far
            for name, areas in self.areas_.items():
                outside = areas.outside(homes.categories[name], self.map_.kilometres(homes.places))
                flags[f"{name} contradicts the coordinates"] = outside & placed
        return flags

    def outside_region(self, homes: Homes, sales: np.ndarray, least_km: float) -> np.ndarray:
        """The homes so far from all the places of `sales` that those say nothing of them."""
        outside = np.zeros(len(homes), dtype=bool)
        if self.map_ and (far := self._far(self.map_, homes)).any():
            from scipy.spatial import KDTree

            tree = KDTree(self.map_.kilometres(sales[~np.isnan(sales[:, 0])]))
            outside[far] = tree.query(self.map_.kilometres(homes.places[far]))[0] > max(least_km, 3 * self.cell_)
        return outside

    def _far(self, map_: Map, homes: Homes) -> np.ndarray:
        return ~np.isin(self._cells(map_, homes), self.near_) & ~np.isnan(homes.places[:, 0])

    def _cells(self, map_: Map, homes: Homes) -> np.ndarray:
        return (map_.kilometres(homes.places) // self.cell_).astype(np.int64) @ [2**20, 1]
