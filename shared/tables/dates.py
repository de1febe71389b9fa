"""Dates as listings spell them, to the day. A month or a quarter is its first day."""

import re
from collections import Counter
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from shared.errors import InputError
from shared.tables.arrow import EMPTY, Texts, factorised, matches, texts_of
from shared.tables.cells import says_nothing, whole_numbers
from shared.tables.months import date_words, month_numbers
from shared.tables.names import hints_at, name_data

DateOrder = Literal["day-first", "month-first"]

_CLOCK = (
    r"(?i)(?:[T ,]+|\b)(?:at )?\d\d?:\d\d[\d:.]*(?: ?[ap]\.?m\.?)?"
    r"(?: ?(?:Z|UTC|[A-Z]{2,3}T)\b)?(?: ?[-+]\d\d(?::?\d\d)?\b)?(?: \(.*\))?|(\d\d)T\d{4,6}Z?$"
)
_NUMBER = r"[0-9]{4,13}(?:[.,][0-9]+)?"
_WORDED = r"(?:^|\D)(?:1[89]|2[015])\d\d(?:\D|$)|[^\d\s][-/]\d\d$"  # only these are worth looking up in every language
_DOTTED = r"\d\d?\. ?\d\d?\. ?\d+\.?"
_FISCAL_YEAR = re.compile(r"(?:FY ?)?((?:19|20)\d\d)[-/](?:19|20)?(\d\d)", re.ASCII)
_WRITTEN = "written"
_SPREADSHEET = "days since 1900"
_UNIX = "Unix time"
_DECIMAL = "decimal years"
_FISCAL = "fiscal years"
_UNMISTAKABLE = (_WRITTEN, "YYYYMMDD", "YYYYMM")
_MOST_WORDS = 4
_READ = 0.9
_NEARLY_ALL = 0.98
_MISREAD_DAYS = 25 * 365  # days of the month that are taken for years span more than this
_LEAST_DISTINCT = 30
_NONE = (np.nan, np.nan, np.nan)


class DateColumn:
    """One column's cells, each distinct spelling examined once. `form` is how an earlier file wrote them."""

    def __init__(self, cells: pd.Series, form: str | None = None) -> None:
        rows, distinct = factorised(texts_of(cells))
        clockless = pc.replace_substring_regex(pc.utf8_slice_codeunits(distinct, 0, 80), _CLOCK, r"\1")
        codes, self._texts = factorised(pc.utf8_trim(clockless, "\"' "))
        self._codes = codes[rows]
        self._counts = np.bincount(self._codes, minlength=len(self._texts)) * ~says_nothing(self._texts)
        numeric = matches(self._texts, _NUMBER)
        self._numbers = np.full(len(numeric), np.nan)
        self._numbers[numeric] = pc.replace_substring(self._texts.filter(numeric), ",", ".").cast("float64")
        forms = _written(self._texts, ~numeric & (self._counts > 0))
        if numeric.any():
            forms |= _numbered(self._numbers, matches(self._texts, r"0\d{6}"))
        self.form = self._likeliest(forms, form)
        self._days = forms[self.form].copy()  # distinct cells x (day-first, month-first)
        for other in (*_UNMISTAKABLE, _SPREADSHEET, _UNIX):  # some columns are partly in each
            unread = np.isnan(self._days).all(axis=1)
            self._days[unread] = forms.get(other, self._days)[unread]

    def is_dates(self, named: bool) -> bool:
        """Numbers that could be amounts or codes must be `named` as dates, or else fall as only dates do."""
        if not self._counts.any() or self._share(self._days) < _READ:
            return False
        if self.form == _DECIMAL:
            return bool(np.average(self._numbers % 1 > 0, weights=self._counts) >= 0.5)
        if named or self.form in (_WRITTEN, _FISCAL, "YY-MM-DD", "YYYYMMDD"):
            return True
        days = pd.to_datetime(pd.Series(self.values("day-first")).dropna(), unit="D").dt
        many = len(self._texts) >= _LEAST_DISTINCT
        if self.form == _SPREADSHEET:
            return many and bool((days.day_of_week >= 5).mean() < 0.05)
        if self.form == _UNIX:
            return many and not np.nansum(self._numbers % 900)
        monthly = self.form in ("YYYYMM", "YYYY.MM")
        spread = days.month.nunique() > 1 if monthly else days.month.nunique() >= 6 and days.day.nunique() >= 20
        return bool(spread) and self._share(self._days) >= _NEARLY_ALL

    def order_votes(self) -> Counter[DateOrder]:
        """How many distinct cells prove each order, as 25/01/2024 proves day-first. Failing proof, so do dots."""
        day_first, month_first = ~np.isnan(self._days).T
        votes: Counter[DateOrder] = Counter()
        votes["month-first"] = int((month_first & ~day_first).sum())
        dotted = matches(self._texts, _DOTTED) & (not votes["month-first"])
        votes["day-first"] = int((day_first & (dotted | ~month_first)).sum())
        return +votes

    def either_way(self) -> int | None:
        """The position of a cell, such as 01/02/2024, whose day depends on the order."""
        differ = np.ptp(self._days, axis=1) > 0
        return int(np.argmax(differ[self._codes])) if differ.any() else None

    def values(self, order: DateOrder) -> np.ndarray:
        """Days since 1970 as floats, of shape (cells,); NaN where a cell is empty or unreadable."""
        first, second = self._days.T[::-1] if order == "month-first" else self._days.T
        return np.where(np.isnan(first), second, first)[self._codes]

    def _share(self, days: np.ndarray) -> float:
        return float(self._counts[~np.isnan(days).all(axis=1)].sum() / max(self._counts.sum(), 1))

    def _likeliest(self, forms: dict[str, np.ndarray], earlier: str | None) -> str:
        shares = {form: self._share(days) for form, days in forms.items()}
        best = [form for form, share in shares.items() if share >= _NEARLY_ALL * max(shares.values())]
        if earlier in best:
            return earlier
        if not shares[best[0]]:
            return _WRITTEN
        return next((form for form in best if np.nanmax(forms[form]) - np.nanmin(forms[form]) < _MISREAD_DAYS), best[0])


def days_since_1970(year: np.ndarray, month: np.ndarray, day: np.ndarray | float) -> np.ndarray:
    """NaN where there is no such day. A year may have two digits, or be Buddhist."""
    year = year + 100 * (year < 69) + 1900 * (year < 100) - 543 * (year > 2400)
    real = (year >= 1600) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1) & (day % 1 == 0)
    months = np.where(real, 12 * (year - 1970) + month - 1, 0).astype(int).astype("datetime64[M]")
    first, following = np.array([months, months + 1]).astype("datetime64[D]").astype(float)
    return np.where(real & (first + day <= following), first + day - 1, np.nan)


def _between(numbers: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.where((numbers >= low) & (numbers < high), numbers, np.nan)


def _numbered(numbers: np.ndarray, taiwanese: np.ndarray) -> dict[str, np.ndarray]:
    """Each way to read them, the likeliest first, as numbers x (day-first, month-first)."""

    def pairs(low: float, high: float, last: int = 100) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        within = _between(numbers, low, high)
        return within // (100 * last), within // last % 100, within % last

    def year_last(first: np.ndarray, second: np.ndarray, year: np.ndarray) -> np.ndarray:
        return np.column_stack([days_since_1970(year, second, first), days_since_1970(year, first, second)])

    months = _between(numbers, 190_001, 210_000)
    years = _between(numbers, 1900, 2100)
    hundredths = (100 * (years % 1)).round(6)
    taiwan, month, day = pairs(10_101, 1_400_000)
    numbers = np.where(taiwanese, np.nan, numbers)  # no other form has a zero in front of seven digits
    first, second, year = pairs(1_011_900, 31_122_100, 10_000)
    seconds = np.where(numbers > 1e11, numbers / 1000, numbers)
    forms = {
        "YYYYMMDD": days_since_1970(*pairs(19_000_101, 26_000_000)),
        "YYYYMM": days_since_1970(months // 100, np.where(months % 1, np.nan, months % 100), 1),
        "YYMMDD": days_since_1970(*pairs(10_101, 1_000_000)),
        "DDMMYY": year_last(*pairs(10_100, 320_000)),
        "DDMMYYYY": year_last(first, second, _between(year, 1900, 2100)),
        "YYYMMDD": days_since_1970(taiwan + name_data()["eras"]["民國"], month, day),
        "YYYY.MM": days_since_1970(years // 1, np.where(hundredths % 1, np.nan, hundredths), 1),
        _DECIMAL: days_since_1970(years // 1, np.ones(len(years)), 1) + np.floor(365 * (years % 1)),
        _SPREADSHEET: np.floor(_between(numbers, 10_000, 80_000)) - 25_569,
        _UNIX: _between(seconds // 86_400, 1_200, 50_000),
    }
    return {form: np.broadcast_to(days.reshape(len(days), -1), (len(days), 2)) for form, days in forms.items()}


def _written(texts: Texts, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Likewise, for these rows' cells, which have separators or words."""
    if not rows.any():
        return {_WRITTEN: np.full((len(texts), 2), np.nan)}
    rows = rows & matches(texts, "[0-9０-９٠-٩۰-۹]", anywhere=True)
    texts = pc.if_else(rows, texts, EMPTY)
    cells = [re.findall(r"\d+|[^\d ]+", date_words(text)) if text else [] for text in texts.to_pylist()]
    words = [[token for token in cell if not token.isdecimal()] for cell in cells]
    worded = [each for each in words if 0 < len(each) <= _MOST_WORDS and not all(map(_is_filler, each))]
    months = {}
    if worded:
        dated = matches(texts, _WORDED, anywhere=True).sum() >= 0.5 * rows.sum()
        months = month_numbers(Counter(word for each in worded for word in each), _READ * len(worded) * dated)
    numbers = [[token for token in cell if token.isdecimal()] for cell in cells]
    parts = [_parts(*cell, months) for cell in zip(numbers, words, strict=True)]
    year, month, day, either = np.array(parts, dtype=float).reshape(-1, 4).T
    day_first = days_since_1970(year, month, day)
    year_first = days_since_1970(np.where((either > 0) & (year < 100), day, np.nan), month, year)
    spans = [_FISCAL_YEAR.fullmatch(text) for text in texts.to_pylist()]
    ends = np.array([span.groups() if span else _NONE[:2] for span in spans], dtype=float)  # cells x 2
    new_year = days_since_1970(
        np.where((ends[:, 0] + 1) % 100 == ends[:, 1], ends[:, 0] + 1, np.nan), np.ones(len(ends)), 1
    )
    fiscal = {_FISCAL: np.column_stack([new_year, new_year])}
    forms = {
        _WRITTEN: np.column_stack([day_first, np.where(either, days_since_1970(year, day, month), day_first)]),
        "YY-MM-DD": np.column_stack([year_first, year_first]),
    }
    return fiscal | forms if np.isfinite(new_year).sum() > 1 else forms | fiscal  # one such as 2005-06 is a month


def _is_filler(word: str) -> bool:
    return hints_at(word, "year", "month", "quarter", "day", "in_dates", "sale", "filler")


def _parts(digits: list[str], words: list[str], months: dict[str, int]) -> tuple[float, float, float, bool]:
    """The year, month and day, and whether the last two could be the other way round."""
    if not 0 < len(digits) <= 3 or len(words) > _MOST_WORDS:
        return *_NONE, False
    numbers = [float(each) for each in digits]
    era = next((before for era, before in name_data()["eras"].items() if words and era in words[0]), 0)
    if len(digits) == 3 and len(digits[0]) == 3:  # as Taiwan writes them
        era = name_data()["eras"]["民國"]
    year_first = bool(era) or len(digits[0]) == 4
    year = numbers.pop(0) + era if year_first else numbers.pop()
    whole_year = year_first or len(digits[-1]) == 4
    if not whole_year and len(digits[-1]) != 2:
        return *_NONE, False
    if (named := [months[word] for word in words if word in months]) and len(numbers) < 2:
        return year, named[-1], numbers[0] if numbers else 1, False  # a weekday, as Spanish "mar", stands before
    if not numbers or not (all(map(_is_filler, words)) or (len(numbers) == 2 and len(words) == 1 and whole_year)):
        return *_NONE, False
    if len(numbers) == 2:
        return (year, numbers[0], numbers[1], False) if year_first else (year, numbers[1], numbers[0], True)
    if any(hints_at(word, "quarter") for word in words) and (whole_year or words == ["q"]):
        return year, 3 * numbers[0] - 2, 1, False
    return (year, numbers[0], 1, False) if whole_year else (*_NONE, False)


def date_part(cells: pd.Series, part: str) -> np.ndarray:
    """The "year" or "month" that each cell names, or the first month of its "quarter"; NaN where it names none."""
    before, after = {"year": ("", "-7"), "month": ("2000-", ""), "quarter": ("2000-Q ", "")}[part]
    spelled = pd.Series([before + cell + after for cell in whole_numbers(cells).tolist()], dtype="str")
    days = DateColumn(spelled).values("day-first")
    months = np.nan_to_num(days).astype("datetime64[D]").astype("datetime64[M]").astype(int)  # since 1970
    return np.where(np.isnan(days), np.nan, 1970 + months // 12 if part == "year" else 1 + months % 12)


def asked_day(text: str) -> float:
    """The day that a user typed."""
    column = DateColumn(pd.Series([str(date.today()) if text == "today" else text], dtype="str"))
    day = column.values("day-first")[0]
    if np.isnan(day) or column.form not in _UNMISTAKABLE or (column.either_way() is not None and "." not in text):
        raise InputError(f'The date "{text}" is not clear.', "Write it as 2025-01-31.")
    return float(day)


def iso_date(days: float) -> str:
    return str(np.datetime64(int(days), "D"))


def iso_dates(days: np.ndarray) -> np.ndarray:
    """An unknown day is an empty text."""
    return np.array(["" if np.isnan(day) else iso_date(day) for day in days.tolist()], dtype=object)
