"""Cells that are empty because nobody filled them in, and not because the home has no garage.

A model has learned nothing of them, and any one filler would tilt every value the same way. So such a home is valued
several times, each with the cells of a similar training home.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from train.homes import Homes
from train.saving import Saved

COPIES = 8
_DONORS = 3_000
_LEAST_ROWS = 10
_SURPLUS = 0.4
_MATCHED_ROWS = 2_000


def _empty(values: np.ndarray) -> np.ndarray:
    return values == "" if values.dtype == object else np.isnan(values)


@dataclass
class Unknowns(Saved):
    empty_shares: dict[str, float]
    donors: dict[str, np.ndarray]
    """Columns of some training homes. Under "", their places."""

    @classmethod
    def of(cls, homes: Homes, spared: list[str]) -> "Unknowns":
        columns = {name: values for name, values in (homes.numbers | homes.categories).items() if name not in spared}
        shares = {name: float(_empty(values).mean()) for name, values in columns.items()}
        rows = np.random.default_rng(0).permutation(len(homes))[:_DONORS]
        return cls(shares, {name: values[rows] for name, values in (columns | {"": homes.places}).items()})

    def cells(self, homes: Homes, gappy: list[str] | None = None) -> dict[str, np.ndarray]:
        """The empty cells of the `gappy` columns: by default, those that had none in training or now have far more."""
        found, columns = {}, homes.numbers | homes.categories
        for name in self.empty_shares if gappy is None else gappy:
            empty, usual = _empty(columns[name]), self.empty_shares[name]
            emptied = len(homes) >= _LEAST_ROWS and usual < 0.8 and empty.mean() > usual + _SURPLUS * (1 - usual)
            if empty.any() and (gappy is not None or usual == 0 or emptied):
                found[name] = empty
        return found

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
