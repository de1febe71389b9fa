"""Dates as listings spell them, to the day."""

import re
from collections import Counter
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from shared.errors import InputError
from shared.tables.cells import is_missing

DateOrder = Literal["day-first", "month-first"]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CLOCK = re.compile(r"(?:[t ,]+(?:at )?\d{1,2}:\d\d.*|(?<=\d{8})t\d{4,6}.*)$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR_FIRST = re.compile(r"((?:1[6-9]|2[01])\d\d)[-/.年] ?(\d\d?)(?:(?:[-/.月] ?(\d\d?)日?)|月)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_MONTH_YEAR = re.compile(r"(\d\d?)[-/]((?:19|20)\d\d)")
_NAMED = re.compile(
    rf"(?:(\d\d?)(?:st|nd|rd|th)?\.?[-/ ]?)?({'|'.join(_MONTHS)})[a-z]*\.?"
    r"(?:[-/ ](\d\d?)(?!\d)(?:st|nd|rd|th)?)?[-/, ]*(\d{4}|\d\d)"
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_NOT_A_DATE: np.datetime64 = np.datetime64("NaT", "D")


def _day(year: str, month: str | int, day: str | None) -> np.datetime64:
    if len(year) == 2:
        year = ("19" if int(year) > 68 else "20") + year
    try:
        return np.datetime64(f"{year}-{int(month):02}-{int(day or 1):02}", "D")
    except ValueError:
        return _NOT_A_DATE


def _counted_day(text: str) -> np.datetime64:
    """A date saved as a number: 20240131, a spreadsheet's day count, or Unix time."""
    if found := _COMPACT.fullmatch(text.removesuffix(".0")):
        return _day(*found.groups())
    number = float(text.replace(",", "."))
    if 10_000 < number < 80_000:
        return np.datetime64("1899-12-30") + int(number)
    for per_day in (86_400, 86_400_000):
        if 1_200 < number / per_day < 50_000:
            return np.datetime64("1970-01-01") + int(number // per_day)
    return _NOT_A_DATE


def _readings(cell: str, numbers_too: bool) -> tuple[np.datetime64, np.datetime64]:
    """A cell read day-first and month-first. Most spellings give the same day twice."""
    text = _CLOCK.sub("", _WEEKDAY.sub("", cell[:60].lower()))
    day = _NOT_A_DATE
    if _NUMBER.fullmatch(cell):
        day = _counted_day(cell) if numbers_too and len(cell) < 30 else day
    elif found := _YEAR_LAST.fullmatch(text):
        first, separator, second, year = found.groups()
        day = _day(year, second, first)
        swapped = _day(year, first, second)
        # Nobody who writes dates with dots puts the month first.
        return day, day if separator == "." and not np.isnat(day) else swapped
    elif found := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        day = _day(*found.groups())
    elif found := _MONTH_YEAR.fullmatch(text):
        day = _day(found[2], found[1], None)
    elif found := _NAMED.fullmatch(text):
        day = _day(found[4], _MONTHS.index(found[2]) + 1, found[1] or found[3])
    return day, day


class DateColumn:
    """One column's cells, each distinct spelling examined once."""

    def __init__(self, cells: pd.Series, *, numbers_too: bool = True) -> None:
        self._codes, distinct = pd.factorize(cells)
        self._present = ~is_missing(cells).to_numpy()
        readings = np.array([_readings(cell, numbers_too) for cell in distinct.tolist()], dtype="datetime64[D]")
        self._day_first, self._month_first = readings.reshape(-1, 2).T

    def is_dates(self) -> bool:
        read = ~(np.isnat(self._day_first) & np.isnat(self._month_first))[self._codes]
        return bool(read.any() and read.sum() >= 0.9 * self._present.sum())

    def order_votes(self) -> Counter[DateOrder]:
        """How many distinct cells prove each order, as 25/01/2024 proves day-first."""
        day_first = ~np.isnat(self._day_first)
        month_first = ~np.isnat(self._month_first)
        votes: Counter[DateOrder] = Counter()
        votes["day-first"] = int((day_first & ~month_first).sum())
        votes["month-first"] = int((month_first & ~day_first).sum())
        return +votes

    def either_way(self) -> int | None:
        """The position of a cell, such as 01/02/2024, whose day depends on the order."""
        differ = (self._day_first < self._month_first) | (self._day_first > self._month_first)
        return int(np.argmax(differ[self._codes])) if differ.any() else None

    def values(self, order: DateOrder) -> np.ndarray:
        """Days since 1970 as floats, of shape (cells,); NaN where a cell is empty or unreadable."""
        first = self._month_first if order == "month-first" else self._day_first
        second = self._day_first if order == "month-first" else self._month_first
        days = first.copy()
        days[np.isnat(first)] = second[np.isnat(first)]
        return np.where(np.isnat(days), np.nan, days.astype(float))[self._codes]


def asked_day(text: str) -> float:
    """The day that a user typed."""
    day, swapped = _readings(str(date.today()) if text == "today" else text.strip(), numbers_too=False)
    if day != swapped:  # which is so for NaT too
        raise InputError(f'The date "{text}" is not clear.', "Write it as 2025-01-31.")
    return float(day.astype(float))


def iso_date(days: float) -> str:
    return str(np.datetime64(int(days), "D"))
