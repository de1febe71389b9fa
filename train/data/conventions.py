"""What the training tables settled for every later one, so that a row is read alike in any company."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from shared.tables.listings import Listings
from train.data.parsing import Parsed
from train.numerics.geography import central_meridian
from train.rows.homes import Arrays, is_empty
from train.state import Saved

_LEAST_BOUNDED_ROWS = 20
_WILD_SPANS = 3
_RARE_WORDS = 0.01
_LEAST_ODD_CELLS = 3


@dataclass
class Conventions(Saved, tag="conventions"):
    bounds: dict[str, list[float]]
    """For each numeric column, the range outside which a value looks as if it came from another column."""
    wordless: list[str]
    """Those of them in which a word is no ordinary thing."""
    meridian: float | None
    """The longitude about which places lie, if they are in degrees."""
    constants: dict[str, float | str] = field(default_factory=dict)
    """The one value of each column that taught nothing for having no other."""

    @classmethod
    def of(cls, parsed: Parsed, rows: np.ndarray) -> "Conventions":
        bounds = {}
        for name in parsed.unreadable.columns:
            known = parsed.frame[name][rows].dropna().to_numpy()
            if len(known) >= _LEAST_BOUNDED_ROWS:
                low = np.quantile(known, 0.01, method="higher")
                high = np.quantile(known, 0.99, method="lower")
                if high > low:
                    bounds[name] = [float(low - _WILD_SPANS * (high - low)), float(high + _WILD_SPANS * (high - low))]
        words = parsed.unreadable[rows].sum()
        wordless = [name for name in bounds if words[name] <= 1 + _RARE_WORDS * rows.sum()]
        return cls(bounds, wordless, central_meridian(parsed.places[rows]))

    def shifted_rows(self, listings: Listings, parsed: Parsed) -> np.ndarray:
        """Rows with more cells than the header, or with several cells that cannot belong where they stand.

        A mansion is far above the range in many columns, so being too large never suffices. On a row that stops short,
        as many do that end in empty cells, a large cell counts if it would fit the next column.
        """
        wordless = [name in self.wordless for name in parsed.unreadable.columns.tolist()]
        words = parsed.unreadable.to_numpy(dtype=bool)[:, wordless].sum(axis=1)
        names = [name for name in self.bounds if name in parsed.arrays]
        following = dict(pairwise(listings.cells.columns.tolist()))
        values = np.reshape([parsed.arrays[name] for name in names], (len(names), len(words))).T  # rows x names
        low, high = self._bounds_of(names)
        next_low, next_high = self._bounds_of([following.get(name, "") for name in names])
        below = (values < low).sum(axis=1)
        above = (values > high).sum(axis=1)
        displaced = ((values > high) & (values >= next_low) & (values <= next_high)).any(axis=1)
        jumbled = (words + below > 0) & (above > 0) & (words + below + above >= _LEAST_ODD_CELLS)
        excess = np.concatenate([table.excess for table in listings.tables])
        return (excess > 0) | jumbled | ((excess < 0) & (displaced | (words + below > 0)))

    def _bounds_of(self, names: list[str]) -> np.ndarray:
        """(low, high) x names; NaN for a column that has none."""
        return np.reshape([self.bounds.get(name, (np.nan, np.nan)) for name in names], (-1, 2)).T

    def unlike_constants(self, parsed: Parsed) -> Arrays:
        """The rows that have another value, under the words of their flag."""
        flags = {}
        for name, constant in self.constants.items():
            cells = parsed.arrays[name]
            flags[f"{name} is new to the model"] = ~is_empty(cells) & (cells != constant)
        return flags
