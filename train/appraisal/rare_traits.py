"""What few homes have and prices heed, such as a waterfront. Comparables should share it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from train.appraisal.reasons import Reasons, Valuing
from train.features.columns import level_codes
from train.rows.homes import Homes
from train.state import Saved

_RARE = 0.1
_LEAST_SALES = 3
_DEAR = 0.25  # of the prices' standard deviation, either way
_MOST_LEVELS = 40  # among more, every level is rare
_MOST_TRAITS = 8


@dataclass
class RareTrait(Saved, tag="rare trait"):
    column: str
    usual: float | None
    """Of a number, the value that nearly all homes have."""
    labels: np.ndarray
    """Of a category, the levels that are rare and dear."""
    effects: np.ndarray
    """On the learners' scale: of each such level, or of any number but the usual."""

    def effect(self, homes: Homes) -> np.ndarray:
        """0 for a home without it."""
        if self.usual is None:
            return np.append(self.effects, 0)[level_codes(homes.categories[self.column], self.labels)]
        return self.effects[0] * (np.abs(homes.numbers[self.column] - self.usual) > 0)


def rare_traits(homes: Homes, reasons: Reasons, value: Valuing, spread: float) -> list[RareTrait]:
    """Each is measured by what it adds to the typical home. `spread` is the prices' standard deviation."""
    columns = homes.columns
    single = [name for name, part in reasons.parts.items() if part.columns == [name]]
    examples = [(name, row) for name in single for row in _rare_rows(columns[name])]
    if not examples:
        return []
    names, rows = map(np.array, zip(*examples, strict=True))
    effects = reasons.alone(homes.take(rows), names, value)
    dear = np.abs(effects) >= _DEAR * spread
    traits = []
    for name in dict.fromkeys(names[dear].tolist()):
        own = dear & (names == name)
        if name in homes.numbers:
            traits.append(RareTrait(name, float(np.nanmedian(columns[name])), np.zeros(0, dtype=object), effects[own]))
        else:
            traits.append(RareTrait(name, None, columns[name][rows[own]], effects[own]))
    return sorted(traits, key=lambda trait: -np.abs(trait.effects).max())[:_MOST_TRAITS]


def _rare_rows(cells: np.ndarray) -> list[int]:
    """A row for each rare level or, where nearly all homes have one number, a middling one of those that do not."""
    most = _RARE * len(cells)
    if cells.dtype == object:
        counts = pd.Series(cells).value_counts().drop("", errors="ignore")
        rare = counts.index[counts.between(_LEAST_SALES, most)] if len(counts) <= _MOST_LEVELS else []
        return [int(np.argmax(cells == label)) for label in rare]
    known = np.flatnonzero(~np.isnan(cells))
    if not len(known):
        return []
    unusual = known[cells[known] != np.median(cells[known])]
    if not _LEAST_SALES <= len(unusual) <= _RARE * len(known):
        return []
    return [int(unusual[np.argsort(cells[unusual], kind="stable")[len(unusual) // 2]])]
