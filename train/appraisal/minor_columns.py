"""A wide table's least telling columns, as one part.

Explaining a home takes two values for each part, and each value reads every column. With a part for every column, the
time would grow with their square.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from train.appraisal.parts import Part
from train.rows.homes import Arrays, Homes

OTHER_COLUMNS = "other columns"
_MOST_COLUMNS = 100
_SCREENED_HOMES = 2_000
_BINS = 8


def pool_minor_columns(homes: Homes, parts: dict[str, Part], value: Callable[[Homes], np.ndarray]) -> dict[str, Part]:
    """The parts, with no more than `_MOST_COLUMNS` columns left as parts of their own."""
    columns = homes.columns
    names = [name for name, part in parts.items() if part.inputs[0].key == name and name in columns]
    if len(names) <= _MOST_COLUMNS:
        return parts
    rows = np.random.default_rng(0).permutation(len(homes))[:_SCREENED_HOMES]
    candidates = {name: _binned(columns[name][rows]) for name in names if name != OTHER_COLUMNS}
    minor = set(names) - _most_telling(candidates, value(homes.take(rows)))
    pooled = Part([each for name in names if name in minor for each in parts[name].inputs])
    return {name: part for name, part in parts.items() if name not in minor} | {OTHER_COLUMNS: pooled}


def _binned(cells: np.ndarray) -> np.ndarray:
    """A number from 0 for each label, or each range of numbers. The few cells that are not 0 get a range too."""
    if cells.dtype != object:
        cells = pd.Series(cells).rank(pct=True).to_numpy() * _BINS // 1
    return pd.factorize(cells, use_na_sentinel=False)[0]


def _most_telling(bins: Arrays, values: np.ndarray) -> set[str]:
    """Each is chosen for what the earlier ones leave unexplained, so that many alike do not crowd out the rest."""
    names = list(bins)
    sizes = np.array([each.max() + 1 for each in bins.values()])
    starts = np.cumsum(sizes) - sizes
    cells = (np.column_stack(list(bins.values())) + starts).ravel()  # homes x columns, flattened
    members = sparse.csc_array((np.ones(len(cells)), cells, np.arange(0, len(cells) + 1, len(names))))  # bins x homes
    counts = members.sum(axis=1)
    residuals = values - values.mean()
    chosen: list[int] = []
    for _ in range(_MOST_COLUMNS):
        means = members @ residuals / counts
        beyond_chance = np.add.reduceat(counts * means**2, starts) - (sizes - 1) * residuals.var()
        scores = beyond_chance / np.sqrt(sizes)  # chance itself varies more among many bins
        scores[chosen] = -np.inf
        best = int(np.argmax(scores))
        chosen.append(best)
        residuals = residuals - means[starts[best] + bins[names[best]]]
    return {names[at] for at in chosen}
