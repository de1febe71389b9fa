"""Cells that are empty because nobody filled them in, and not because the home has no garage.

A model has learned nothing of them, and any one filler would tilt every value the same way. So such a home is valued
several times, each with the cells of a similar training home.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from train.homes import Homes, is_empty
from train.state import Saved

COPIES = 8
_DONORS = 3_000
_MATCHED_ROWS = 2_000
_CHANCE = 1e-4


@dataclass
class Unknowns(Saved):
    empty_shares: dict[str, float]
    donors: dict[str, np.ndarray]
    """Columns of some training homes. Under "", their places."""
    rarely: float
    """The share of empty cells below which nothing was learned of them."""

    @classmethod
    def of(cls, homes: Homes, spared: list[str], rarely: float) -> "Unknowns":
        columns = {name: values for name, values in (homes.numbers | homes.categories).items() if name not in spared}
        shares = {name: float(is_empty(values).mean()) for name, values in columns.items()}
        rows = np.random.default_rng(0).permutation(len(homes))[:_DONORS]
        return cls(shares, {name: values[rows] for name, values in (columns | {"": homes.places}).items()}, rarely)

    def cells(self, homes: Homes) -> dict[str, np.ndarray]:
        """The empty cells of the columns that were never or rarely empty in training."""
        columns = homes.numbers | homes.categories
        empty = {name: is_empty(columns[name]) for name, share in self.empty_shares.items() if share <= self.rarely}
        return {name: rows for name, rows in empty.items() if rows.any()}

    def notes(self, homes: Homes) -> list[str]:
        """Of columns that seem not to have been filled in. Only their user can know, so no value depends on it."""
        columns = homes.numbers | homes.categories
        return [
            f'"{name}" is empty on every row, and is read as on the {share:.0%} of training rows where it was empty. '
            f'If it was never filled in, train with --role "{name}=ignore".'
            for name, share in self.empty_shares.items()
            if share > self.rarely and share ** len(homes) < _CHANCE and is_empty(columns[name]).all()
        ]

    def filled(self, homes: Homes, unknown: dict[str, np.ndarray]) -> list[Homes]:
        """Copies of the homes, with the unknown cells taken from their nearest donors in turn."""
        columns = homes.numbers | homes.categories
        nearest = np.concatenate(
            [
                self._nearest(columns, unknown, slice(at, at + _MATCHED_ROWS))
                for at in range(0, len(homes), _MATCHED_ROWS)
            ]
        )
        moved = np.isnan(homes.places[:, 0]) & any(name in unknown for name in homes.place_columns)

        def copy(donors: np.ndarray) -> Homes:
            def fill(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
                return {
                    k: np.where(unknown[k], self.donors[k][donors], v) if k in unknown else v for k, v in arrays.items()
                }

            places = np.where(moved[:, None], self.donors[""][donors], homes.places)
            return replace(homes, numbers=fill(homes.numbers), categories=fill(homes.categories), places=places)

        return [copy(donors) for donors in nearest.T]

    def _nearest(self, columns: dict[str, np.ndarray], unknown: dict[str, np.ndarray], rows: slice) -> np.ndarray:
        distances: np.ndarray | float = 0.0
        for name in self.empty_shares:
            mine, theirs = columns[name][rows], self.donors[name]
            if mine.dtype == object:
                codes = pd.factorize(np.concatenate([mine, theirs]))[0]
                apart = (codes[: len(mine), None] != codes[len(mine) :]).astype(np.float32) / 4
            else:  # in ranks, so that no unit or long tail counts for more
                order = np.sort(theirs)
                ranks = [(np.searchsorted(order, each) / len(order)).astype(np.float32) for each in (mine, theirs)]
                apart = np.abs(ranks[0][:, None] - ranks[1])
            if name in unknown:
                apart[unknown[name][rows]] = 0
            distances = distances + apart
        # A tie goes by the donors' own order, which is random.
        return np.argsort(distances, axis=1, kind="stable")[:, :COPIES]
