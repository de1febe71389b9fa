"""Why a home's value differs from a typical home's. The whole stack is asked, so the parts add up to the value.

The typical home is changed into this one a part at a time, in one order and then in the reverse, and each part is
credited with its mean step. That is its Shapley value, exactly so where parts interact only in pairs.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import exprel

from train.appraisal.minor_columns import pool_minor_columns
from train.appraisal.parts import LOCATION, Part, mixed
from train.appraisal.related_columns import related_columns
from train.features.target_scale import TargetScale
from train.rows.homes import Arrays, Homes
from train.state import Saved

Valuing = Callable[[Homes], np.ndarray]
"""Gives values on the learners' scale."""
_TRIED_PLACES = 60
_VALUED_AT_ONCE = 20_000
_CELLS_AT_ONCE = 10_000_000  # the pipeline holds several copies of each
_MEASURED_HOMES = 1_500  # for all the parts' strengths together, and for each within these bounds
_LEAST_MEASURED = 16
_MOST_MEASURED = 150
_MOST_NAMED = 3


@dataclass
class Reasons(Saved, tag="reasons"):
    parts: dict[str, Part]
    base: float
    """The typical home's value."""
    groups: dict[str, list[str]]
    """The parts behind each reason: one, or several columns of one meaning."""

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
        return cls(parts, float(value(mixed(homes.take(slice(1)), parts, {}))[0]), {name: [name] for name in parts})

    def grouped(self, homes: Homes, strengths: Mapping[str, float]) -> "Reasons":
        """With one reason for each set of related columns."""
        single = [name for name, part in self.parts.items() if part.columns == [name]]
        columns = homes.columns
        related = related_columns({name: columns[name] for name in sorted(single, key=lambda name: -strengths[name])})
        by_member = {name: group for group in related for name in group}
        groups = [by_member.get(name, [name]) for name in self.parts]
        return replace(self, groups={_group_name(group): group for group in groups})

    def joined(self) -> dict[str, Part]:
        """Each reason as one part."""
        return {
            reason: Part([each for name in names for each in self.parts[name].inputs])
            for reason, names in self.groups.items()
        }

    def effects(self, homes: Homes, values: np.ndarray, value: Valuing) -> pd.DataFrame:
        """Homes x reasons, on the learners' scale. A row adds up to its `values` less the typical home's."""
        if not self.parts:
            return pd.DataFrame(index=range(len(homes)))
        parts = self.joined()
        chunks = [
            self._shares(homes.take(rows), values[rows], parts, value) for rows in in_chunks(homes, 2 * len(parts))
        ]
        return pd.DataFrame(np.concatenate(chunks), columns=list(parts))

    def media_effects(self, homes: Homes, value: Valuing) -> Arrays:
        """What each home's photos, and its text, would add to the typical home."""
        effects = {name: np.zeros(len(homes)) for name, part in self.parts.items() if part.is_media}
        for name, effect in effects.items():
            having = np.flatnonzero(self.parts[name].differs(homes))
            for chunk in in_chunks(homes.take(having), 1):
                rows = having[chunk]
                effect[rows] = self.alone(homes.take(rows), np.full(len(rows), name), value)
        return effects

    def alone(self, homes: Homes, names: np.ndarray, value: Valuing) -> np.ndarray:
        """What one part of each home, which `names` gives, would add to the typical home."""
        return value(mixed(homes, self.parts, {name: names == name for name in np.unique(names)})) - self.base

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
        without_it = value(mixed(sample, self.parts, {name: measured != name for name in self.parts}))
        effects = (self.alone(sample, measured, value) + (with_all - without_it)) / 2
        for name, each in differing.items():
            strengths[name] = float(np.sqrt(np.mean(effects[measured == name] ** 2) * len(each) / len(homes)))
        return strengths

    def _shares(self, homes: Homes, values: np.ndarray, parts: dict[str, Part], value: Valuing) -> np.ndarray:
        """Homes x parts: the mean of how far the value moves as each in turn becomes the home's own, in both orders."""
        differing = np.column_stack([part.differs(homes) for part in parts.values()])
        changes = np.concatenate([differing, differing[:, ::-1]])  # each home twice x steps
        changes_left = changes.sum(axis=1, keepdims=True) - changes.cumsum(axis=1)
        # The value after each step. One that changes nothing needs no valuing, nor does the last that changes anything.
        path = np.where(changes_left == 0, np.tile(values, 2)[:, None], np.nan)
        paths, steps = np.nonzero(changes & (changes_left > 0))
        if len(paths):
            reversed_, rows = np.divmod(paths, len(homes))
            own = {name: steps >= np.where(reversed_, len(parts) - 1 - at, at) for at, name in enumerate(parts)}
            path[paths, steps] = value(mixed(homes.take(rows), parts, own))
        from_typical = np.column_stack([np.full(len(path), self.base), path])
        forward, backward = np.split(np.diff(pd.DataFrame(from_typical).ffill(axis=1).to_numpy(), axis=1), 2)
        return (forward + backward[:, ::-1]) / 2


def in_chunks(homes: Homes, values_a_home: int) -> list[slice]:
    """So many homes at a time that what is valued for them fits in memory."""
    at_once = min(_VALUED_AT_ONCE, _CELLS_AT_ONCE // max(len(homes.columns), 1))
    step = max(1, at_once // values_a_home)
    return [slice(start, start + step) for start in range(0, len(homes), step)]


def in_units(effects: np.ndarray, start: np.ndarray | float, scale: TargetScale) -> np.ndarray:
    """Effects on the learners' scale, rows x parts, as what each adds to `start` in the target's units.

    In logs the effects multiply. Each gets the same share of the change in money as it has of the change in logs.
    """
    if not scale.log:
        return effects * scale.spread
    return effects * (start * exprel(effects.sum(axis=1)))[:, None]


def _group_name(columns: list[str]) -> str:
    if len(columns) > _MOST_NAMED:
        columns = [*columns[: _MOST_NAMED - 1], f"{len(columns) - _MOST_NAMED + 1} more"]
    return " + ".join(columns)
