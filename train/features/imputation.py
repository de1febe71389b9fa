"""Cells that are empty because nobody filled them in, and not because the home has no garage.

A model has learned nothing of them, and any one filler would tilt every value the same way. So such a home is valued
several times, each with the cells of a similar training home.
"""

from dataclasses import dataclass, replace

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

    def imputed(self, homes: Homes) -> list[Homes]:
        """Copies of the homes, with the unknown cells taken from their nearest donors in turn."""
        unknown = self.unknown_cells(homes)
        chunks = [slice(start, start + _MATCHED_ROWS) for start in range(0, len(homes), _MATCHED_ROWS)]
        nearest = np.concatenate([self._nearest(homes.take(rows)) for rows in chunks])
        moved = ~homes.placed & any(name in unknown for name in homes.place_columns)

        def filled(columns: Arrays, donors: np.ndarray) -> Arrays:
            gappy = [name for name in columns if name in unknown]
            return columns | {name: np.where(unknown[name], self.donors[name][donors], columns[name]) for name in gappy}

        return [
            replace(
                homes,
                numbers=filled(homes.numbers, donors),
                categories=filled(homes.categories, donors),
                places=np.where(moved[:, None], self.donor_places[donors], homes.places),
            )
            for donors in nearest.T
        ]

    def _nearest(self, homes: Homes) -> np.ndarray:
        """Homes x donors, the nearest first."""
        columns = homes.columns
        unknown = self.unknown_cells(homes)
        distances = np.zeros((len(homes), len(self.donor_places)), dtype=np.float32)
        for name, theirs in self.donors.items():
            mine = columns[name]
            if mine.dtype == object:
                codes = pd.factorize(np.concatenate([mine, theirs]))[0]
                apart = (codes[: len(mine), None] != codes[len(mine) :]).astype(np.float32) * _LABEL_DISTANCE
            else:  # in ranks, so that no unit or long tail counts for more
                order = np.sort(theirs)
                ranks = [(np.searchsorted(order, each) / len(order)).astype(np.float32) for each in (mine, theirs)]
                apart = np.abs(ranks[0][:, None] - ranks[1])
            if name in unknown:
                apart[unknown[name]] = 0
            distances += apart
        # A tie goes by the donors' own order, which is random.
        return np.argsort(distances, axis=1, kind="stable")[:, :_COPIES]
