"""Why a home's value differs from a typical home's. The whole stack is asked, so the parts add up to the value.

The typical home is changed into this one a part at a time, in one order and then in the reverse, and each part is
credited with its mean step. That is its Shapley value, exactly so where parts interact only in pairs.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shared.tables.layout import name_key, name_words
from shared.tables.roles import POSTCODE
from train.homes import Arrays, Homes, is_empty
from train.state import Saved

Valuing = Callable[[Homes], np.ndarray]
"""Gives values on the learners' scale."""
LOCATION, MARKET, PHOTOS, TEXT, EARLIER_SALE = "location", "market", "photos", "text", "earlier sale"
_PLACE = re.compile(
    r"^(town|city|state|county|district|borough|ward|suburb|commune|neighbou?rhood|location|block|street name)$"
)
_TRIED_PLACES = 60
_VALUED_AT_ONCE = 20_000
_MEASURED_HOMES, _LEAST_MEASURED, _MOST_MEASURED = 1_500, 16, 150  # in all, and for each part


def is_place(column: str) -> bool:
    return bool(POSTCODE.search(name_key(column)) or _PLACE.search(name_words(column)))


@dataclass
class Reasons(Saved):
    def fit(self, homes: Homes, sale_time: list[str], used: list[str], value: Valuing, *, history: bool) -> "Reasons":
        """`used` names the blocks and text columns that the model reads."""
        self.parts_: dict[str, list[list[str]]] = {}
        """For each part, the fields of `Homes` that it covers, each with its key or ""."""
        for field in ("numbers", "categories"):
            for name in getattr(homes, field):
                place = name in homes.place_columns or (field == "categories" and is_place(name))
                clashes = name in (LOCATION, MARKET, PHOTOS, TEXT, EARLIER_SALE)
                part = LOCATION if place else MARKET if name in sale_time else f"{name} (column)" if clashes else name
                self._cover(part, field, name)
        if homes.place_columns:
            self._cover(LOCATION, "places")
        if "ids" in used:
            self._cover(LOCATION, "ids")
        if not np.isnan(homes.days).all():
            self._cover(MARKET, "days")
            self._cover(MARKET, "horizons")
        self._cover(EARLIER_SALE if history else LOCATION if LOCATION in self.parts_ else "", "homes")
        self.parts_.pop("", None)
        for field in ("vectors", "texts"):
            for name in filter(used.__contains__, getattr(homes, field)):
                self._cover(PHOTOS if field == "vectors" and name.startswith("photos/") else TEXT, field, name)

        self.typical_ = _typical(homes, used)
        if LOCATION in self.parts_:  # of real locations, the one of middling worth
            donors = homes.take(np.random.default_rng(0).permutation(len(homes))[:_TRIED_PLACES])
            tried = self._mixed(
                replace(donors, homes=np.full(len(donors), "", dtype=object)),
                {LOCATION: np.ones(len(donors), dtype=bool)},
            )
            self.typical_ = tried.take(np.argsort(value(tried), kind="stable")[[len(tried) // 2]])
        self.base_ = float(value(self.typical_)[0])
        return self

    def effects(self, homes: Homes, values: np.ndarray, value: Valuing) -> pd.DataFrame:
        """Each part's effect on the learners' scale. A row adds up to its `values` less the typical home's."""
        if not self.parts_:
            return pd.DataFrame(index=range(len(homes)))
        step = max(1, _VALUED_AT_ONCE // (2 * len(self.parts_)))
        chunks = [slice(start, start + step) for start in range(0, len(homes), step)]
        effects = [self._effects(homes.take(rows), values[rows], value) for rows in chunks]
        return pd.DataFrame(np.concatenate(effects), columns=list(self.parts_))

    def strengths(self, homes: Homes, value: Valuing) -> dict[str, float]:
        """The root mean square of each part's effect on these homes, measured on some of those that differ in it.

        A random few would miss what is rare and dear, such as a waterfront.
        """
        if not self.parts_:
            return {}
        order = np.random.default_rng(0).permutation(len(homes))
        most = int(np.clip(_MEASURED_HOMES // len(self.parts_), _LEAST_MEASURED, _MOST_MEASURED))
        differing = [order[self._differs(homes, fields)[order]] for fields in self.parts_.values()]
        rows = np.concatenate([each[:most] for each in differing])
        if not len(rows):
            return dict.fromkeys(self.parts_, 0.0)
        measured = np.repeat(range(len(differing)), [len(each[:most]) for each in differing])
        sample, alone = homes.take(rows), {part: measured == at for at, part in enumerate(self.parts_)}
        distinct, position = np.unique(rows, return_inverse=True)
        whole = value(homes.take(distinct))[position]
        as_first = value(self._mixed(sample, alone)) - self.base_
        as_last = whole - value(self._mixed(sample, {part: ~own for part, own in alone.items()}))
        squares = ((as_first + as_last) / 2) ** 2
        return {
            part: float(np.sqrt(squares[own].mean() * len(differ) / len(homes))) if len(differ) else 0.0
            for (part, own), differ in zip(alone.items(), differing, strict=True)
        }

    def empty_parts(self, homes: Homes) -> Arrays:
        """For each part that columns, photos or text fill, the homes that say nothing of it."""
        found = {}
        for part, fields in self.parts_.items():
            arrays = [_array(homes, field, key) for field, key in fields if key]
            if arrays and part != MARKET:
                found[part] = np.all([is_empty(each if each.ndim == 1 else each[:, 0]) for each in arrays], axis=0)
        return found

    def _effects(self, homes: Homes, values: np.ndarray, value: Valuing) -> np.ndarray:
        size = len(self.parts_)
        differs = np.column_stack([self._differs(homes, fields) for fields in self.parts_.values()])
        first = np.tri(size, dtype=bool)
        orders = np.stack([first, first[:, ::-1]])  # which parts are the home's own after each step
        changes = np.stack([differs, differs[:, ::-1]], axis=1)
        # A step that changes nothing needs no valuing, and neither does the last that changes something.
        remaining = np.cumsum(changes[..., ::-1], axis=2)[..., ::-1] - changes
        rows, order, step = np.nonzero(changes & (remaining > 0))
        path = np.where(remaining == 0, values[:, None, None], np.nan)
        if len(rows):
            path[rows, order, step] = value(
                self._mixed(homes.take(rows), dict(zip(self.parts_, orders[order, step].T, strict=True)))
            )
        path = np.concatenate([np.full((len(homes), 2, 1), self.base_), path], axis=2)
        for at in range(1, size + 1):
            path[..., at] = np.where(np.isnan(path[..., at]), path[..., at - 1], path[..., at])
        steps = np.diff(path, axis=2)
        return (steps[:, 0] + steps[:, 1, ::-1]) / 2

    def _cover(self, part: str, field: str, key: str = "") -> None:
        self.parts_.setdefault(part, []).append([field, key])

    def _differs(self, homes: Homes, fields: list[list[str]]) -> np.ndarray:
        differs = np.zeros(len(homes), dtype=bool)
        for field, key in fields:
            mine, typical = _array(homes, field, key), _array(self.typical_, field, key)
            if field == "vectors":  # the typical home has none
                mine, typical = mine[:, 0], typical[:, 0]
            differs |= ((mine != typical) & ~(pd.isna(mine) & pd.isna(typical))).reshape(len(homes), -1).any(axis=1)
        return differs

    def _mixed(self, homes: Homes, own: Arrays) -> Homes:
        """Typical homes that take the marked parts from these."""
        mixed = self.typical_.take(np.zeros(len(homes), dtype=int))
        for part, rows in own.items():
            for field, key in self.parts_[part]:
                _array(mixed, field, key)[rows] = _array(homes, field, key)[rows]
        return mixed


def _array(homes: Homes, field: str, key: str) -> np.ndarray:
    return getattr(homes, field)[key] if key else getattr(homes, field)


def _typical(homes: Homes, used: list[str]) -> Homes:
    """Median numbers, the commonest labels, the middle sale date, and no photo, text or earlier sale."""

    def median(values: np.ndarray) -> np.ndarray:
        return np.array([np.nan if np.isnan(values).all() else np.nanquantile(values, 0.5, method="lower")])

    nothing = np.array([""], dtype=object)
    return replace(
        homes.take(slice(1)),
        ids=nothing,
        homes=nothing,
        days=median(homes.days),
        horizons=np.array([np.inf]),
        numbers={name: median(values) for name, values in homes.numbers.items()},
        categories={
            name: pd.Series(labels).mode().to_numpy(dtype=object)[:1] for name, labels in homes.categories.items()
        },
        vectors={name: np.full_like(block[:1], np.nan) for name, block in homes.vectors.items() if name in used},
        texts={name: nothing for name in homes.texts if name in used},
    )
