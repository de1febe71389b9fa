"""Flags for homes that are unlike those that the model learned from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from train.features.columns import level_codes
from train.numerics.geography import Map
from train.rows.homes import Arrays, Homes
from train.state import Saved

_RARE = 0.01
_CELL_STREETS = 5
_LEAST_CELL_KM = 1.0
_REGION_CELLS = 3
_ROW = 2**20  # a map cell's number is its row times this, plus its column
_AREA_SHARE = 0.5  # a label whose homes typically lie within this share of the market's radius names an area
_AREA_RADII = 2


@dataclass
class Areas(Saved, tag="areas"):
    """Where the homes with each label of one column lie, such as those of each postcode."""

    labels: np.ndarray
    centres: np.ndarray
    """Labels x (north, east)."""
    radii: np.ndarray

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
        return (codes >= 0) & (np.linalg.norm(places - self.centres[codes], axis=1) > self.radii[codes])


class Novelty(Saved, tag="novelty"):
    levels_: Arrays
    """The labels of each category in which a new one is rare."""
    areas_: dict[str, Areas]
    map_: Map | None
    cell_: float
    """The side of a map cell, in kilometres."""
    near_: np.ndarray
    """The cells that hold a sale, and those that touch them, sorted."""

    def fit(self, homes: Homes) -> "Novelty":
        self.levels_ = {}
        self.areas_ = {}
        self.cell_ = _LEAST_CELL_KM
        self.near_ = np.zeros(0, dtype=int)
        for name, labels in homes.categories.items():
            counts = pd.Series(labels).value_counts()
            if (counts == 1).sum() < _RARE * len(labels):  # otherwise a new level is an everyday thing
                self.levels_[name] = counts.index.to_numpy(dtype=object)
        self.map_ = Map.of(homes.places)
        if self.map_:
            street = self.map_.street(homes.places)
            self.cell_ = max(_CELL_STREETS * street, _LEAST_CELL_KM)
            placed = homes.take(homes.placed)
            occupied = np.unique(self._cells(self.map_, placed))
            self.near_ = np.unique([occupied + north * _ROW + east for north in (-1, 0, 1) for east in (-1, 0, 1)])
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
            flags["far from every training sale"] = self._far(self.map_, homes)
            for name, areas in self.areas_.items():
                outside = areas.outside(homes.categories[name], self.map_.kilometres(homes.places))
                flags[f"{name} contradicts the coordinates"] = outside & homes.placed
        return flags

    def outside_region(self, homes: Homes, sales: np.ndarray, least_km: float) -> np.ndarray:
        """The homes so far from all the places of `sales` that those say nothing of them."""
        outside = np.zeros(len(homes), dtype=bool)
        if self.map_ and (far := self._far(self.map_, homes)).any():
            from scipy.spatial import KDTree

            tree = KDTree(self.map_.kilometres(sales[~np.isnan(sales[:, 0])]))
            outside[far] = tree.query(self.map_.kilometres(homes.places[far]))[0] > max(
                least_km, _REGION_CELLS * self.cell_
            )
        return outside

    def _far(self, map_: Map, homes: Homes) -> np.ndarray:
        cells = self._cells(map_, homes)
        return (np.searchsorted(self.near_, cells) == np.searchsorted(self.near_, cells, side="right")) & homes.placed

    def _cells(self, map_: Map, homes: Homes) -> np.ndarray:
        return (map_.kilometres(homes.places) // self.cell_).astype(np.int64) @ [_ROW, 1]
