"""Cells that are empty because nobody filled them in, and not because the home has no garage.

A model has learned nothing of them, and any one filler would tilt every value the same way. So such a home is valued
several times, each with the cells of a similar training home.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from train.rows.homes import Arrays, Homes, is_empty
from train.state import Saved

_COPIES = 8
_DONORS = 3_000
_MATCHED_ROWS = 2_000
_CHANCE = 1e-4
_LABEL_DISTANCE = 0.25  # another label is as far off as this share of a number's ranks


@dataclass
class Imputation(Saved, tag="imputation"):
    empty_shares: dict[str, float]
    rarely: float
    """The share of empty cells up to which nothing was learned of them."""
    donors: Arrays
    """The columns of some training homes."""
    donor_places: np.ndarray

    @classmethod
    def of(cls, homes: Homes, spared: list[str], rarely: float) -> "Imputation":
        columns = {name: values for name, values in homes.columns.items() if name not in spared}
        shares = {name: float(is_empty(values).mean()) for name, values in columns.items()}
        rows = np.random.default_rng(0).permutation(len(homes))[:_DONORS]
        return cls(shares, rarely, {name: values[rows] for name, values in columns.items()}, homes.places[rows])

    def unknown_cells(self, homes: Homes) -> Arrays:
        """The empty cells of the columns that were never or rarely empty in training."""
        columns = homes.columns
        empty = {name: is_empty(columns[name]) for name, share in self.empty_shares.items() if share <= self.rarely}
        return {name: rows for name, rows in empty.items() if rows.any()}

    def notes(self, homes: Homes) -> list[str]:
        """Of columns that seem not to have been filled in. Only their user can know, so no value depends on it."""
        columns = homes.columns
        return [
            f'"{name}" is empty on every row, and is read as on the {share:.0%} of training rows where it was empty. '
            f'If it was never filled in, train with --role "{name}=ignore".'
            for name, share in self.empty_shares.items()
            if share > self.rarely and share ** len(homes) < _CHANCE and is_empty(columns[name]).all()
        ]

    def imputed(self, homes: Homes) -> Iterator[tuple[slice, Homes]]:
        """Some rows at a time, each `_COPIES` times over, with the unknown cells of its nearest donors in turn."""
        for start in range(0, len(homes), _MATCHED_ROWS):
            rows = slice(start, start + _MATCHED_ROWS)
            some = homes.take(rows)
            nearest = self._nearest(some)
            yield rows, self._filled(some.take(np.arange(len(some)).repeat(nearest.shape[1])), nearest.ravel())

    def _filled(self, homes: Homes, donors: np.ndarray) -> Homes:
        unknown = self.unknown_cells(homes)
        moved = ~homes.placed & any(name in unknown for name in homes.place_columns)

        def filled(columns: Arrays) -> Arrays:
            gappy = [name for name in columns if name in unknown]
            return columns | {name: np.where(unknown[name], self.donors[name][donors], columns[name]) for name in gappy}

        places = np.where(moved[:, None], self.donor_places[donors], homes.places)
        return replace(homes, numbers=filled(homes.numbers), categories=filled(homes.categories), places=places)

    def _nearest(self, homes: Homes) -> np.ndarray:
        """Homes x donors, the nearest first."""
        columns = homes.columns
        unknown = self.unknown_cells(homes)
        distances = np.zeros((len(homes), len(self.donor_places)), dtype=np.float32)
        for name, (order, theirs) in self._ranked.items():
            cells, of_row = np.unique(columns[name], return_inverse=True)
            if cells.dtype == object:
                apart = (cells[:, None] != order).astype(np.float32)[:, theirs] * _LABEL_DISTANCE
            else:
                apart = np.abs(_ranks(order, cells)[:, None] - theirs)
            if name in unknown:
                apart[is_empty(cells)] = 0
            distances += apart[of_row]
        # A tie goes by the donors' own order, which is random. As integers, floats of one sign keep their order.
        donors = distances.shape[1]
        keys = distances.view(np.int32).astype(np.int64) * donors + np.arange(donors)
        copies = min(_COPIES, donors)
        return np.sort(np.partition(keys, copies - 1, axis=1)[:, :copies], axis=1) % donors

    @cached_property
    def _ranked(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each column, the donors' cells in order, and where each donor stands among them."""
        ranked: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        for name, cells in self.donors.items():
            if cells.dtype == object:
                codes, labels = pd.factorize(cells)
                ranked[name] = labels, codes
            else:
                ranked[name] = np.sort(cells), _ranks(np.sort(cells), cells)
        return ranked


def _ranks(order: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """From 0 to 1, so that no unit or long tail counts for more."""
    return (np.searchsorted(order, cells) / len(order)).astype(np.float32)
