"""Numbers as listings spell them: "$1,250,000", "120 m²", "1 250,5", "2100 - 2850", "61 years 04 months"."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from shared.tables.cells import is_missing
from shared.tables.layout import name_words

Decimal = Literal["point", "comma"]

CURRENCY = r"(?:(?:us|au|ca|nz|hk|[acrs])?\$|[€£¥₹₩₽]|usd|eur|gbp|chf|cad|aud|sgd|inr|aed|sek|nok|dkk|pln|rs\.?|kr\.?)"

# Each unit's spellings, what it measures, and its size in square metres, metres or years.
_UNITS = {
    "m2": (r"m2|sq\.? ?m(?:eters?|etres?)?|square met(?:er|re)s?|qm", "area", 1.0),
    "sqft": (r"ft2|sf|sq\.? ?f(?:ee)?t|square f(?:ee|oo)t", "area", 0.09290304),
    "sqyd": (r"sq\.? ?y(?:ar)?ds?|square yards?", "area", 0.83612736),
    "acre": (r"ac|acres?", "area", 4046.8564224),
    "hectare": (r"ha|hectares?", "area", 10_000.0),
    "km": (r"km", "length", 1000.0),
    "m": (r"m|met(?:er|re)s?", "length", 1.0),
    "mile": (r"mi|miles?", "length", 1609.344),
    "ft": (r"ft|feet", "length", 0.3048),
    "year": (r"y(?:ea)?rs?", "time", 1.0),
    "month": (r"months?", "time", 1 / 12),
    "week": (r"weeks?", "time", 7 / 365.25),
    "day": (r"days?", "time", 1 / 365.25),
}
_UNIT = re.compile("|".join(rf"(?P<{name}>{spellings})\b" for name, (spellings, _, _) in _UNITS.items()))
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "lakh": 1e5, "lac": 1e5, "m": 1e6, "mn": 1e6, "mio": 1e6}
_MULTIPLES |= {"million": 1e6, "cr": 1e7, "crore": 1e7, "万": 1e4}
_DIGITS = r"(?:\d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|[.,]\d+)(?:e[-+]?\d{1,3})?"
_MULTIPLE = rf"(?:{'|'.join(_MULTIPLES)})s?\b"
_NUMBER = re.compile(
    r"(?:(?:about|approx\.?|ca\.?|circa|from|before|after|over|under|[~<>≈≤≥])\s?)?"
    rf"(?P<sign>[-+(]?)\s?(?P<currency>{CURRENCY})?\s?(?P<inner_sign>-?)(?P<low>{_DIGITS})"
    rf"(?:\s?(?P<low_multiple>{_MULTIPLE})?\s?(?:-|–|to)\s?{CURRENCY}?\s?(?P<high>{_DIGITS}))?"
    r"(?:[.,]-|\.(?!\S))?(?P<rest>.*)"
)
_TRAILING_CURRENCY = re.compile(rf"(?:{_MULTIPLE}\s?)?{CURRENCY}(?![a-z])")
_PLAIN = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    "point": re.compile(r"(?:\d*|\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d+)?(?:e[-+]?\d+)?"),
    "comma": re.compile(r"(?:\d*|\d{1,3}(?:\.\d{3})+)(?:,\d+)?(?:e[-+]?\d+)?"),
}


@dataclass(frozen=True)
class _Spelled:
    """A cell taken apart, before the decimal mark is known."""

    digits: tuple[str, ...]
    factors: tuple[float, ...]
    money: bool = False
    unit: str | None = None
    word: str = ""
    """The first word after the number, when it is no unit or currency."""
    extra: float = 0.0
    """The months of "61 years 04 months", in the first unit."""

    def value(self, decimal: Decimal) -> float:
        if not all(_GROUPED[decimal].fullmatch(part) for part in self.digits):
            return np.nan
        thousands = "," if decimal == "point" else "."
        mark = "." if decimal == "point" else ","
        ends = [float(part.replace(thousands, "").replace(mark, ".")) for part in self.digits]
        return sum(end * factor for end, factor in zip(ends, self.factors, strict=True)) / len(ends) + self.extra


def _take_apart(cell: str) -> _Spelled | None:
    found = _NUMBER.fullmatch(" ".join(unicodedata.normalize("NFKC", cell[:120]).lower().replace("−", "-").split()))
    if not found:
        return None
    rest = found["rest"].strip()
    negative = "-" in (found["sign"], found["inner_sign"], rest) or (found["sign"] == "(" and rest.endswith(")"))
    rest = rest.strip("-+) ")
    money = bool(found["currency"] or _TRAILING_CURRENCY.match(rest))
    factor = 1.0
    multiple = re.match(_MULTIPLE, rest)
    # "1.2M" and "$1.2 m" are millions; "120 m" is a length.
    if multiple and (multiple[0] != "m" or money or cell.endswith("M")):
        factor = _MULTIPLES[multiple[0].rstrip("s")]
        rest = rest[multiple.end() :].strip()
    digits = tuple(re.sub("[ '’]", "", part) for part in (found["low"], found["high"]) if part)
    low_factor = _MULTIPLES[found["low_multiple"].rstrip("s")] if found["low_multiple"] else factor
    factors = (-low_factor if negative else low_factor, factor)[: len(digits)]
    if money or rest in ("", "%"):
        return _Spelled(digits, factors, money)
    if (unit := _UNIT.match(rest)) and (name := unit.lastgroup):
        more = re.fullmatch(r",? (\d+) (.+)", rest[unit.end() :])
        smaller = _UNIT.fullmatch(more[2]) if more else None
        extra = int(more[1]) * _ratio(smaller.lastgroup, name) if more and smaller else 0.0
        return _Spelled(digits, factors, unit=name, extra=extra)
    word = re.match(r" ([^\W\d]\w*)", found["rest"])
    if not word:
        return None
    stem = word[1].removesuffix("s").removesuffix("ie").removesuffix("y")
    return _Spelled(digits, factors, word=stem)


def _ratio(unit: str | None, to: str | None) -> float:
    if unit is None or to is None:
        return 1.0
    return _UNITS[unit][2] / _UNITS[to][2] if _UNITS[unit][1] == _UNITS[to][1] else np.nan


class NumberColumn:
    """One column's cells, each distinct spelling examined once."""

    def __init__(self, cells: pd.Series) -> None:
        self.name = str(cells.name)
        self._codes, self._distinct = pd.factorize(cells)
        self._counts = np.bincount(self._codes, minlength=len(self._distinct))
        self._present = ~is_missing(pd.Series(self._distinct)).to_numpy()
        self._plain = np.asarray(self._distinct.str.fullmatch(_PLAIN))
        others = np.flatnonzero(self._present & ~self._plain)
        parts = zip(others, map(_take_apart, self._distinct[others].tolist()), strict=True)
        self._spelled = {at: spelled for at, spelled in parts if spelled}

    def is_numeric(self) -> bool:
        """Whether these are numbers with a few stray cells, and not labels such as "4 ROOM", "EXECUTIVE"."""
        present = self._counts[self._present].sum()
        read = self._counts[self._plain].sum() + sum(self._counts[at] for at in self._spelled)
        worded = [at for at, spelled in self._spelled.items() if spelled.word]
        if self._counts[worded].sum() > 0.1 * present:
            return read >= 0.99 * present and len({self._spelled[at].word for at in worded}) <= 3
        return bool(read >= 0.9 * present or (present > 3 and read == present - 1))

    def decimal_votes(self) -> Counter[Decimal]:
        """How many distinct cells can be read with only one of the two decimal marks."""
        plain = self._distinct[self._plain]
        pointed = plain.str.contains(".", regex=False) & ~plain.str.fullmatch(f"[-+]?{_EITHER_WAY.pattern}")
        votes: Counter[Decimal] = Counter({"point": int(pointed.sum())})
        for spelled in self._spelled.values():
            point = spelled.value("point")
            comma = spelled.value("comma")
            if np.isnan(point) != np.isnan(comma):
                votes["comma" if np.isnan(point) else "point"] += 1
            elif spelled.money and abs(spelled.factors[0]) == 1 and _EITHER_WAY.fullmatch(spelled.digits[0]):
                votes["point" if point > comma else "comma"] += 1  # money has no third decimal
        return +votes

    def either_way(self) -> int | None:
        """The position of a cell, such as 1.234, whose value depends on the decimal mark."""
        differ = np.flatnonzero(np.abs(self._distinct_values("point") - self._distinct_values("comma")) > 0)
        return int(np.argmax(self._codes == differ[0])) if len(differ) else None

    def unit(self) -> str | None:
        """The unit to give values in: the commonest in the cells or, if most have none, the header's."""
        units: Counter[str] = Counter()
        for at, spelled in self._spelled.items():
            if spelled.unit:
                units[spelled.unit] += self._counts[at]
        if units.total() > self._counts[self._present].sum() / 2:
            return units.most_common(1)[0][0]
        named = [_UNIT.fullmatch(word) for word in [*name_words(self.name).split(), name_words(self.name)]]
        return next((unit.lastgroup for unit in named if unit), None)

    def values(self, decimal: Decimal, unit: str | None) -> np.ndarray:
        """Floats in `unit`, of shape (cells,); NaN where a cell is empty, unreadable, or in an inconvertible unit."""
        values = self._distinct_values(decimal)
        unit = unit or self.unit()
        for at, spelled in self._spelled.items():
            values[at] *= _ratio(spelled.unit, unit)
        values[~np.isfinite(values)] = np.nan
        return values[self._codes]

    def _distinct_values(self, decimal: Decimal) -> np.ndarray:
        values = np.full(len(self._distinct), np.nan)
        plain = self._distinct[self._plain]
        if decimal == "comma":
            grouped = plain.str.fullmatch(f"[-+]?{_EITHER_WAY.pattern}")
            plain = plain.where(~grouped, plain.str.replace(".", "", regex=False))
        values[self._plain] = plain.astype(float)
        other: Decimal = "comma" if decimal == "point" else "point"
        for at, spelled in self._spelled.items():
            value = spelled.value(decimal)
            values[at] = spelled.value(other) if np.isnan(value) else value
        return values
