"""Numbers as listings spell them: "$1,250,000", "120 m²", "1 250,5", "2100 - 2850", "1億280万円", "£300 pw"."""

import json
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shared.errors import InputError, Option, count, quoted
from shared.tables.amount_words import STEM, UNITS, Form, Meaning, ratio, read_form, units_named
from shared.tables.arrow import factorised, mask, matches, taken, texts_of
from shared.tables.cells import says_nothing
from shared.tables.layout import name_words

Decimal = Literal["point", "comma"]

_DIGITS = re.compile(
    r"""(?!(?<=[mм])[23](?![\d.,]?\d)|(?<=ft)2\b)      # part of a unit, as in m2
        ((?: \d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?  # 1 250 000,5
           | \d+(?:[.,]\d+)*                           # 1,250,000.5
           | (?<!\w)[.,]\d+                            # .5, but not Rs.5
         )(?:e[-+]?\d{1,3})?)""",
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}\.\d{3}"
_GROUPED = {
    "point": re.compile(r"(?:\d*|\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d+)?(?:[eE][-+]?\d+)?"),
    "comma": re.compile(r"(?:\d*|\d{1,3}(?:\.\d{3})+)(?:,\d+)?(?:[eE][-+]?\d+)?"),
}
_MOST_WORDINGS = 15
_MOST_TERMS = 4
_MOST_TAGS = 200  # rarer ones are taken to be on another scale
_COUNTS = np.arange(0, 20.5, 0.5)  # of rooms, baths or floors
_MOST_LABELS = 30  # more distinct numbers than this are amounts, whatever stands among them
_MOST_PHRASES = 10  # after amounts with a unit or a currency, as in "900 sqft carpet"; more make a text
_MOST_UNKNOWN_UNITS = 3  # among varied numbers. Among few, as in "1 Open" and "1 Covered", two words make labels
_LEAST_SHORT = 100  # "2 tỷ 5" and "2 tỷ 50" could be tenths or millions
_STRAY_SHARE = 0.02  # of cells that cannot be converted; more stop the run
# How many times larger one group of cells may typically be than another, for both to be on one scale.
_GAP_WITH_WORD = 3  # where a word is unknown
_GAP_WITH_UNIT = 20  # acres are given for the larger lots, and square feet for the smaller
_GAP_WITH_SCALE = 30  # about half way to the next scale word
_GAP_WITHOUT_WORD = 100  # "850" among "1.2 tỷ" has lost its scale


class _Tag(NamedTuple):
    """What a cell says that cannot be converted."""

    currency: str = ""
    word: str = ""
    scaled: bool = False


class _Reading(NamedTuple):
    """How a column is read, which a later file must follow."""

    unit: str
    tags: list[_Tag]
    """Those that are on the column's scale."""
    settled: dict[str, str]
    """The meanings of its words that have several."""
    size: float = 0.0
    """Its median in that unit, if known."""


_UNREAD = _Reading("", [], {})


class NumberColumn:
    """One column's cells. Each distinct cell is split once, and each distinct wording is read once."""

    def __init__(self, cells: pd.Series, source: object = "the table") -> None:
        self.name = str(cells.name)
        self._source = source
        self._codes, self._distinct = factorised(texts_of(cells))
        self._counts = np.bincount(self._codes, minlength=len(self._distinct))
        self._present = ~says_nothing(self._distinct)
        self._filled = int(self._counts[self._present].sum())
        self._plain = matches(self._distinct, _PLAIN)
        self._digits: dict[int, list[str]] = {}
        self._wording = np.where(self._plain, 1, 0)
        """Each distinct cell's place in `_wordings`, which starts with no number and with a plain one."""
        self._wordings: dict[tuple[tuple[str, ...], bool], int] = {((), False): 0, (("", ""), False): 1}
        others = np.flatnonzero(self._present & ~self._plain)
        for at, cell in zip(others.tolist(), taken(self._distinct, others), strict=True):
            parts = _DIGITS.split(_tidied(cell), maxsplit=_MOST_TERMS)
            if len(parts) > 1:
                self._digits[at] = parts[1::2]
                like_code = parts[1].isdigit() and (len(parts[1]) < 3 or len(parts[0]) == 1)
                self._wording[at] = self._wordings.setdefault((tuple(parts[::2]), like_code), len(self._wordings))
        self._cells_worded = np.bincount(self._wording, self._counts, minlength=len(self._wordings))

    def has_comma(self) -> bool:
        return bool(mask(pc.match_substring(self._distinct, ",")).any())

    def share_read(self) -> float:
        """The share of the filled cells that give a number, whether or not they are all on one scale."""
        readable = np.isfinite(self._amounts(self._own[0], "point"))
        return float(self._counts[readable].sum() / max(self._filled, 1))

    def is_numeric(self) -> bool:
        """Whether these are numbers with a few stray cells, and not phrases or labels such as "4 ROOM", "EXECUTIVE"."""
        # Amounts are worded in a few ways. This spares labels the look-up of their words.
        if np.sort(self._cells_worded[1:])[-_MOST_WORDINGS:].sum() < self._filled / 2:
            return False
        forms = self._own[0]
        readable = np.isfinite(self._amounts(forms, "point"))
        read = self._counts[readable].sum()
        varied = len(np.unique(self._numbers["point"][readable, 0])) > _MOST_LABELS
        worded = {at: form for at, form in forms.items() if form.phrase is not None}
        loose = {at: form for at, form in worded.items() if not (form.currency or form.unit)}
        units = _MOST_UNKNOWN_UNITS if varied else 1
        if max(self._share_beyond(worded, _MOST_PHRASES), self._share_beyond(loose, units)) > 0.1:
            return False
        if loose and not varied:
            tags = self._reading(*self._own, _UNREAD).tags
            if not self._are_few([at for at, form in loose.items() if _tag(form) not in tags]):
                return False
        filled = self._filled
        if varied:
            repeated = self._counts[self._present & ~readable & (self._counts > 1)]
            filled -= np.sort(repeated)[-2:].sum()  # "on request"
        if self._cells_worded[list(loose)].sum() > 0.1 * filled:
            return bool(read >= 0.99 * filled)
        return bool(read >= 0.9 * filled or (filled > 3 and read == filled - 1))

    def decimal_votes(self) -> Counter[Decimal]:
        """How many distinct cells can be read with only one of the two decimal marks."""
        if not self._digits:  # plain numbers, of which some may have a point that cannot stand between thousands
            points = np.isfinite(self._plains[0]) & np.isnan(self._plains[1])
            return +Counter[Decimal]({"point": int(points.sum())})
        forms = self._own[0]
        point = np.abs(self._strict_amounts(forms, "point"))
        comma = np.abs(self._strict_amounts(forms, "comma"))
        money = self._having([at for at, form in forms.items() if form.currency and not form.scaled])
        points = (~np.isnan(point) & np.isnan(comma)) | (money & (point > comma))  # money has no third decimal
        commas = (np.isnan(point) & ~np.isnan(comma)) | (money & (point < comma))
        return +Counter[Decimal]({"point": int(points.sum()), "comma": int(commas.sum())})

    @np.errstate(all="ignore")
    def either_way(self) -> int | None:
        """The position of a cell, such as 1.234, whose value depends on the decimal mark."""
        forms = self._own[0]
        differ = np.flatnonzero(np.abs(self._amounts(forms, "point") - self._amounts(forms, "comma")) > 0)
        return int(np.argmax(self._codes == differ[0])) if len(differ) else None

    def unit(self, decimal: Decimal | None = None) -> str | None:
        """What `values` needs to read a later file as this one: JSON or, with no numbers to go by, a unit's name."""
        reading = self._reading(*self._own, _UNREAD)
        size = self._size(self._own[0], reading.unit, decimal)
        if np.isnan(size) and reading.tags == [_Tag()]:
            return reading.unit or None
        return json.dumps(reading._replace(size=float(f"{np.nan_to_num(size):.1g}")), ensure_ascii=False)

    @np.errstate(all="ignore")
    def values(self, decimal: Decimal, unit: str | None) -> np.ndarray:
        """Floats in `unit`, of shape (cells,); NaN where a cell is empty, unreadable, or one of a few on another scale.

        Raises `InputError` if more than a few cannot be converted.
        """
        saved = _saved_reading(unit)
        forms, settled = self._settle(saved) if unit else self._own
        reading = self._reading(forms, settled, saved)
        ratios = np.full(len(self._wordings), np.nan)
        for at, form in forms.items():
            if _tag(form) in reading.tags:
                ratios[at] = ratio(form.unit, UNITS.get(reading.unit)) if form.unit else 1
        apart = [at for at in forms if np.isnan(ratios[at]) and self._cells_worded[at]]
        if not self._are_few(apart):
            raise self._refusal(forms, apart, reading)
        values = self._amounts(forms, decimal) * ratios[self._wording]
        return np.where(np.isfinite(values), values, np.nan)[self._codes]

    @cached_property
    def _own(self) -> tuple[dict[int, Form], dict[str, str]]:
        return self._settle(_UNREAD)

    def _settle(self, saved: _Reading) -> tuple[dict[int, Form], dict[str, str]]:
        """The readable wordings' forms. A word with several meanings gets the one that fits the column's size."""
        wordings = list(self._wordings)
        unit, settled = saved.unit, saved.settled

        def read(which: list[int], meanings: dict[str, str]) -> dict[int, Form]:
            return {at: form for at in which if (form := read_form(*wordings[at], meanings))}

        forms = read(list(range(1, len(wordings))), settled)
        doubts = {word: meanings for form in forms.values() for word, meanings in form.doubts.items()}
        for word, meanings in sorted(doubts.items(), key=lambda doubt: doubt[1][0].kind != "scale"):
            having = [at for at, form in forms.items() if word in form.doubts]
            sure = {at: form for at, form in forms.items() if not form.doubts and not _tag(form).word}
            kinds = {"scale", meanings[0].kind, *(form.unit.kind for form in sure.values() if form.unit)}
            known = [meaning for meaning in meanings if meaning.name and meaning.kind in kinds]
            usual = saved.size or self._size(sure, unit)
            gaps = {each: _gap(self._size(read(having, settled | {word: each.name}), unit), usual) for each in known}
            fitting = [each for each in known if gaps[each] <= _GAP_WITH_SCALE]
            settled = settled | {word: min(fitting, key=gaps.__getitem__, default=meanings[0]).name}
            forms = {at: form for at, form in forms.items() if word not in form.doubts} | read(having, settled)
        return forms, settled

    def _reading(self, forms: dict[int, Form], settled: dict[str, str], saved: _Reading) -> _Reading:
        forms = {at: form for at, form in forms.items() if self._cells_worded[at]}
        unit = saved.unit or self._find_unit(forms, saved.size)
        if f"/{unit}" in UNITS and {form.unit.kind for form in forms.values() if form.unit} == {"period"}:
            unit = f"/{unit}"  # a header's "month" over rents
        groups: dict[_Tag, dict[int, Form]] = {}
        for at, form in forms.items():
            groups.setdefault(_tag(form), {})[at] = form
        by_count = sorted(groups, key=lambda tag: -self._cells_worded[list(groups[tag])].sum())
        tags = list(saved.tags or by_count[:1] or [_Tag()])
        if others := [tag for tag in by_count if tag not in tags][:_MOST_TAGS]:
            usual = saved.size or self._size({at: form for at, form in forms.items() if _tag(form) in tags}, unit)
            for tag in others:
                if self._on_one_scale(tag, groups[tag], tags, usual, unit):
                    tags.append(tag)
        return _Reading(unit, tags, settled, saved.size)

    def _find_unit(self, forms: dict[int, Form], usual: float) -> str:
        """That of the bare numbers, by the header or else by their size, which training found to be `usual`.

        Without any, the cells' commonest.
        """
        in_header = units_named(name_words(self.name))
        units: Counter[Meaning] = Counter()
        for at, form in forms.items():
            if form.unit:
                units[form.unit] += self._cells_worded[at]
        if not units:
            return in_header[0].name if in_header else ""
        commonest = units.most_common(1)[0][0]
        bare = {at: form for at, form in forms.items() if not form.unit and not _tag(form).word}
        if not usual and self._are_few(list(bare)):
            return commonest.name
        if named := [unit.name for unit in in_header if unit.kind == commonest.kind]:
            return named[0]
        alike = {at: form for at, form in forms.items() if form.unit == commonest}
        size = usual or self._size(bare)
        gaps = {name: _gap(self._size(alike, name), size) for name in (commonest.name, *commonest.beside)}
        if not gaps[commonest.name] > _GAP_WITH_WORD:
            return commonest.name
        best, *others = sorted(gaps, key=gaps.__getitem__)
        if usual and best != commonest.name and gaps[commonest.name] < _GAP_WITHOUT_WORD:
            return ""  # a lone "2 years" may be a new home, and no sign that the others are in months
        unclear = gaps[best] > _GAP_WITH_UNIT or any(gaps[other] < _GAP_WITH_WORD * gaps[best] for other in others)
        return "" if unclear else best

    def _on_one_scale(self, tag: _Tag, forms: dict[int, Form], tags: list[_Tag], usual: float, unit: str) -> bool:
        """Whether these cells can stand beside those with `tags`, whose size is `usual`: NaN if none is known."""
        codes = set(tag.currency.split())
        if codes and any(other.currency and codes.isdisjoint(other.currency.split()) for other in tags):
            return False
        main = tags[0]
        gap = _gap(self._size(forms, unit), usual)
        if tag.word == main.word:
            return not gap > _GAP_WITHOUT_WORD
        amounts = self._amounts(forms, self._likely_mark)[self._having(list(forms))]
        counts = not (unit or codes or main.currency or usual > _COUNTS[-1]) and bool(np.isin(amounts, _COUNTS).all())
        if np.isnan(usual):
            return counts or not tag.word or bool(units_named(tag.word.removesuffix("3")))  # m3, /sqft
        complete = bool(codes) or all(form.unit for form in forms.values())
        related = complete or tag.word[:STEM] == main.word[:STEM] or _Tag() in (tag, main)
        return (related and counts) or ((related or counts) and not gap > _GAP_WITH_WORD)

    def _refusal(self, forms: dict[int, Form], apart: list[int], reading: _Reading) -> InputError:
        def examples(which: list[int]) -> str:
            kinds = {(_tag(forms[at]), forms[at].unit): at for at in reversed(which) if self._cells_worded[at]}
            return quoted(
                (self._distinct[np.argmax(self._wording == at)].as_py()[:40] for at in sorted(kinds.values())), 4
            )

        main = reading.tags[0]
        trained = " ".join(filter(None, [main.currency[:3], main.word, reading.unit])) or "plain numbers"
        trained += f", around {reading.size:,.10g}" if reading.size else ""
        others = examples(sorted(set(forms) - set(apart))) or f"what it held before ({trained})"
        cells = count(int(self._cells_worded[apart].sum()), "cell")
        return InputError(
            f'In {self._source}, "{self.name}" has {cells} such as {examples(apart)}, which cannot be converted to '
            f"match {others}.",
            "Write them all in one unit and currency, or name the unit of bare numbers in the header, or pass ",
            *(Option("role", f'"{self.name}=category"'), " or "),
            *(Option("role", f'"{self.name}=ignore"'), " when training."),
            column=self.name,
        )

    def _are_few(self, wordings: list[int]) -> bool:
        """Two cells are always few, unless they are over a quarter of the column."""
        return bool(self._cells_worded[wordings].sum() <= max(_STRAY_SHARE * self._filled, min(2, self._filled / 4)))

    def _share_beyond(self, forms: dict[int, Form], commonest: int) -> float:
        """The share of the filled cells whose phrase is not among so many commonest."""
        cells: Counter[str] = Counter()
        for at, form in forms.items():
            if form.phrase:
                cells[form.phrase] += self._cells_worded[at]
        return sum(each for _, each in cells.most_common()[commonest:]) / max(self._filled, 1)

    def _having(self, wordings: list[int]) -> np.ndarray:
        chosen = np.zeros(len(self._wordings), dtype=bool)
        chosen[wordings] = True
        return chosen[self._wording]

    @np.errstate(all="ignore")
    def _size(self, forms: dict[int, Form], unit: str = "", decimal: Decimal | None = None) -> float:
        """The median of these cells, other than zeros, in `unit` or else in square metres, metres or years."""
        sizes = np.ones(len(self._wordings))
        for at, form in forms.items():
            if form.unit:
                sizes[at] = form.unit.size / (UNITS[unit].size if unit else 1)
        amounts = np.abs(self._amounts(forms, decimal or self._likely_mark)) * sizes[self._wording]
        usable = np.isfinite(amounts) & (amounts > 0)
        return float(np.median(amounts[usable].repeat(self._counts[usable]))) if usable.any() else np.nan

    @cached_property
    def _likely_mark(self) -> Decimal:
        """The mark that more numbers allow or, in a tie, the one that makes thousands."""
        point, comma = (self._numbers[mark][:, 0] for mark in ("point", "comma"))
        lead = np.isnan(comma).sum() - np.isnan(point).sum() or (point > comma).sum() - (point < comma).sum()
        return "comma" if lead < 0 else "point"

    @cached_property
    def _plains(self) -> np.ndarray:
        """Read with a point and with a comma: 2 x distinct cells, and 0 for a cell that is no plain number."""
        plains = np.zeros((2, len(self._distinct)))
        plain = self._distinct if self._plain.all() else self._distinct.filter(self._plain)
        plains[:, self._plain] = plain.cast(pa.float64()).to_numpy()
        if (pointed := self._plain & mask(pc.match_substring(self._distinct, "."))).any():
            grouped = matches(self._distinct, _EITHER_WAY)
            plains[1, pointed] = np.nan
            plains[1, grouped] = np.round(plains[0, grouped] * 1000)
        return plains

    @cached_property
    def _numbers(self) -> dict[str, np.ndarray]:
        """By decimal mark, distinct cells x terms; NaN where that mark does not fit."""
        point, comma = np.zeros((2, len(self._distinct), max([2, *map(len, self._digits.values())])))
        point[:, 0], comma[:, 0] = self._plains
        for at, terms in self._digits.items():
            for term, digits in enumerate(terms):
                point[at, term] = _number(digits, "point")
                comma[at, term] = _number(digits, "comma")
        return {"point": point, "comma": comma}

    @np.errstate(all="ignore")
    def _strict_amounts(self, forms: dict[int, Form], decimal: Decimal) -> np.ndarray:
        """Each distinct cell's, in its own unit; NaN where it has none of these forms, or needs the other mark."""
        numbers = self._numbers[decimal]
        if not self._digits:  # no words, and so no factors
            return np.where(self._having(list(forms)) & np.isfinite(numbers[:, 0]), numbers[:, 0], np.nan)
        factors = np.zeros((len(self._wordings), numbers.shape[1]))  # wordings x terms
        factors[:, 0] = np.nan
        for at, form in forms.items():
            factors[at, : len(form.factors)] = form.factors
        factors = factors[self._wording]
        terms = np.where(factors == 0, 0, numbers * factors)
        ranges = self._having([at for at, form in forms.items() if form.shape == "range"])
        short = self._having([at for at, form in forms.items() if form.shape == "short"])
        unsound = (ranges & (terms[:, 0] > terms[:, 1])) | (short & (numbers[:, 1] < _LEAST_SHORT))
        amounts = terms.sum(axis=1)
        return np.where(unsound | np.isinf(amounts), np.nan, amounts)

    def _amounts(self, forms: dict[int, Form], decimal: Decimal) -> np.ndarray:
        amounts = self._strict_amounts(forms, decimal)
        if not np.isnan(amounts[self._wording > 0]).any():
            return amounts
        other = self._strict_amounts(forms, "comma" if decimal == "point" else "point")
        return np.where(np.isnan(amounts), other, amounts)


def unit_and_currency(unit: str | None) -> tuple[str, list[str]]:
    """Of what `NumberColumn.unit` gave: the unit's name, and the currencies that the cells' sign may stand for."""
    reading = _saved_reading(unit)
    return reading.unit, next((tag.currency.split() for tag in reading.tags if tag.currency), [])


def _saved_reading(unit: str | None) -> _Reading:
    if unit and unit.startswith("["):
        name, tags, *rest = json.loads(unit)
        return _Reading(name, [_Tag(*tag) for tag in tags], *rest)
    return _Reading(unit or "", [_Tag()] if unit else [], {})


def _tidied(cell: str) -> str:
    cell = cell[:120]
    if not cell.isascii():
        with suppress(UnicodeError):
            cell = cell.encode("cp1252").decode()  # UTF-8 that was once read as Windows-1252
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return " ".join(cell.split())


def _number(digits: str, decimal: Decimal) -> float:
    digits = digits.replace(" ", "").replace("'", "").replace("’", "")
    if not _GROUPED[decimal].fullmatch(digits):
        return np.nan
    return float(digits.replace(",", "") if decimal == "point" else digits.replace(".", "").replace(",", "."))


def _tag(form: Form) -> _Tag:
    return _Tag(form.currency, form.word, form.scaled)


def _gap(size: float, other: float) -> float:
    return max(size / other, other / size) if size and other else np.nan
