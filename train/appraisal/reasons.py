"""Why a home's value differs from a typical home's. The whole stack is asked, so the parts add up to the value.

The typical home is changed into this one a part at a time, in one order and then in the reverse, and each part is
credited with its mean step. That is its Shapley value, exactly so where parts interact only in pairs.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from train.appraisal.minor_columns import pool_minor_columns
from train.appraisal.parts import LOCATION, Part, mixed
from train.rows.homes import Homes
from train.state import Saved

Valuing = Callable[[Homes], np.ndarray]
"""Gives values on the learners' scale."""
_TRIED_PLACES = 60
_VALUED_AT_ONCE = 20_000
_CELLS_AT_ONCE = 10_000_000  # the pipeline holds several copies of each
_MEASURED_HOMES = 1_500  # for all the parts' strengths together, and for each within these bounds
_LEAST_MEASURED = 16
_MOST_MEASURED = 150


@dataclass
class Reasons(Saved, tag="reasons"):
    parts: dict[str, Part]
    base: float
    """The typical home's value."""

    @classmethod
    def of(cls, homes: Homes, parts: dict[str, Part], value: Valuing) -> "Reasons":
        """Puts the typical home at that real location, of some that are tried, which is of middling worth."""
        parts = pool_minor_columns(homes, parts, value)
        if LOCATION in parts:
            donors = homes.take(np.random.default_rng(0).permutation(len(homes))[:_TRIED_PLACES])
            donors = replace(donors, homes=np.full(len(donors), "", dtype=object))
            values = value(mixed(donors, parts, {LOCATION: np.ones(len(donors), dtype=bool)}))
            middling = donors.take(np.argsort(values, kind="stable")[[len(donors) // 2]])
            location = Part([replace(each, typical=each.of(middling)) for each in parts[LOCATION].inputs])
            parts = parts | {LOCATION: location}
        return cls(parts, float(value(mixed(homes.take(slice(1)), parts, {}))[0]))

    def effects(self, homes: Homes, values: np.ndarray, value: Valuing) -> pd.DataFrame:
        """Homes x parts, on the learners' scale. A row adds up to its `values` less the typical home's."""
        if not self.parts:
            return pd.DataFrame(index=range(len(homes)))
        names = list(self.parts)
        at_once = min(_VALUED_AT_ONCE, _CELLS_AT_ONCE // max(len(homes.columns), 1))
        step = max(1, at_once // len(names))
        chunks = []
        for start in range(0, len(homes), step):
            rows = slice(start, start + step)
            forward = self._steps(homes.take(rows), values[rows], names, value)
            backward = self._steps(homes.take(rows), values[rows], names[::-1], value)
            chunks.append((forward + backward[:, ::-1]) / 2)
        return pd.DataFrame(np.concatenate(chunks), columns=names)

    def strengths(self, homes: Homes, value: Valuing) -> dict[str, float]:
        """The root mean square of each part's effect on these homes, measured on some of those that differ in it.

        A random few would miss what is rare and dear, such as a waterfront.
        """
        strengths = dict.fromkeys(self.parts, 0.0)
        order = np.random.default_rng(0).permutation(len(homes))
        differing = {name: order[part.differs(homes)[order]] for name, part in self.parts.items()}
        differing = {name: rows for name, rows in differing.items() if len(rows)}
        if not differing:
            return strengths
        most = int(np.clip(_MEASURED_HOMES // len(self.parts), _LEAST_MEASURED, _MOST_MEASURED))
        rows = np.concatenate([each[:most] for each in differing.values()])
        measured = np.repeat(list(differing), [len(each[:most]) for each in differing.values()])
        sample = homes.take(rows)
        distinct, position = np.unique(rows, return_inverse=True)
        with_all = value(homes.take(distinct))[position]
        with_it_alone = value(mixed(sample, self.parts, {name: measured == name for name in self.parts}))
        without_it = value(mixed(sample, self.parts, {name: measured != name for name in self.parts}))
        effects = ((with_it_alone - self.base) + (with_all - without_it)) / 2
        for name, each in differing.items():
            strengths[name] = float(np.sqrt(np.mean(effects[measured == name] ** 2) * len(each) / len(homes)))
        return strengths

    def _steps(self, homes: Homes, values: np.ndarray, order: list[str], value: Valuing) -> np.ndarray:
        """Homes x parts: how far the value moves as each part in turn becomes the home's own."""
        changes = np.column_stack([self.parts[name].differs(homes) for name in order])
        changes_left = changes.sum(axis=1, keepdims=True) - changes.cumsum(axis=1)
        # The value after each step. One that changes nothing needs no valuing, nor does the last that changes anything.
        path = np.where(changes_left == 0, values[:, None], np.nan)
        rows, steps = np.nonzero(changes & (changes_left > 0))
        if len(rows):
            own = {name: steps >= at for at, name in enumerate(order)}
            path[rows, steps] = value(mixed(homes.take(rows), self.parts, own))
        from_typical = np.column_stack([np.full(len(homes), self.base), path])
        return np.diff(pd.DataFrame(from_typical).ffill(axis=1).to_numpy(), axis=1)
