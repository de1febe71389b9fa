"""The periods of a backtest, and the last day that each may learn from. Days count from 1970."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, count
from shared.tables.dates import asked_day, iso_date

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_USUAL_PERIODS = 8  # each costs a whole training run
_FIRST_SHARE = 1 / 3  # of the sales are only learned from, as a model of fewer says little about today's
_SHORT_DAYS = 2 * 365  # a longer history is tested by the quarter, so that the periods see more than one season
_STEADY_SALES = 30  # the scores of a period with fewer are mostly chance
_NEARLY_ALL = 0.95
_MOST_DAYS = 36_500


@dataclass(frozen=True)
class Period:
    name: str
    cutoff: int
    """The last day whose sales are learned from."""
    start: int
    end: int
    """The last day whose sales are valued."""


@dataclass(frozen=True)
class Schedule:
    """What the user asked for: calendar periods, or else cutoffs of their own."""

    every: str | None = None
    periods: int | None = None
    gap: int = 0
    cutoffs: Sequence[str | date] | None = None
    horizon: int | None = None

    def __post_init__(self) -> None:
        if self.every is not None and self.every not in _MONTHS:
            raise InputError(f'"{self.every}" is not a period.', Option("every"), " must be month, quarter or year.")
        for name, least in (("periods", 1), ("gap", 0), ("horizon", 1)):
            number = getattr(self, name)
            if number is not None and not (isinstance(number, int | np.integer) and least <= number <= _MOST_DAYS):
                remedy = f" must be a whole number from {least} to {_MOST_DAYS:,}."
                raise InputError(f"{number} was given for the {name}.", Option(name), remedy)
        if self.cutoffs is None:
            if self.horizon:
                raise InputError("A horizon was given without cutoffs.", "Give both, or neither.")
        elif self.every or self.periods:
            raise InputError("Both cutoffs and calendar periods were given.", "Give one or the other.")
        elif isinstance(self.cutoffs, str | date) or not len(self.cutoffs):
            raise InputError("The cutoffs are not a list of dates.", 'Give them as ["2024-06-30", "2024-12-31"].')

    def plan(self, days: np.ndarray) -> tuple[list[Period], list[str]]:
        """The periods for sales on these days, in order, and notes on where they differ from what was asked."""
        if self.cutoffs is not None:
            return self._after(self.cutoffs, int(days.max())), []
        notes = []
        grain = _grain(days)
        every = self.every or _suitable(days, grain)
        if grain and _MONTHS[every] < _MONTHS[grain]:
            notes.append(f"The sales are dated by the {grain}, so each period is a {grain}.")
            every = grain
        numbers = _numbers(days, every)
        last = int(numbers.max())
        spanned = last - int(numbers.min()) + 1
        wanted = self.periods or max(1, _usual_count(numbers))
        if wanted > spanned:
            notes.append(f"The sales span only {count(spanned, every)}.")
        first = last - min(wanted, spanned) + 1
        return [self._calendar_period(number, every, grain) for number in range(first, last + 1)], notes

    def _calendar_period(self, number: int, every: str, grain: str | None) -> Period:
        start = _first_day(number, every)
        unknown = start - self.gap
        if grain:  # a sale that is dated by its month may have been on the last day of it
            unknown = _first_day(int(_numbers(np.array(unknown), grain)), grain)
        year, month, _ = iso_date(start).split("-")
        names = {"month": f"{year}-{month}", "quarter": f"{year} Q{(int(month) + 2) // 3}", "year": year}
        return Period(names[every], unknown - 1, start, _first_day(number + 1, every) - 1)

    def _after(self, cutoffs: Sequence[str | date], last_sale: int) -> list[Period]:
        """With no horizon, each period runs until the next begins."""
        days = sorted({int(asked_day(str(cutoff))) for cutoff in cutoffs})
        periods = []
        for cutoff, following in pairwise([*days, max(last_sale - self.gap, days[-1] + 1)]):
            end = self.gap + (cutoff + self.horizon if self.horizon else following)
            periods.append(Period(f"after {iso_date(cutoff)}", cutoff, cutoff + self.gap + 1, end))
        return periods


def months_since(cutoffs: pd.Series, dates: pd.Series) -> pd.Series:
    """1 for a date in the month that follows its cutoff, 2 in the next, and so on."""
    first = (cutoffs + pd.Timedelta(days=1)).dt
    return 12 * (dates.dt.year - first.year) + dates.dt.month - first.month + (dates.dt.day >= first.day)


def _numbers(days: np.ndarray, unit: str) -> np.ndarray:
    """Each day's month, quarter or year, counted from 1970."""
    return days.astype(int).astype("datetime64[D]").astype("datetime64[M]").astype(int) // _MONTHS[unit]


def _first_day(number: int, unit: str) -> int:
    return int(np.datetime64(number * _MONTHS[unit], "M").astype("datetime64[D]").astype(int))


def _grain(days: np.ndarray) -> str | None:
    """The longest unit within which all sales have one date. None if they are dated by the day."""
    on_the_first = _numbers(days, "month") > _numbers(days - 1, "month")
    distinct = np.unique(days[on_the_first] if on_the_first.mean() > _NEARLY_ALL else days)
    return next((unit for unit in reversed(_MONTHS) if np.diff(_numbers(distinct, unit)).all()), None)


def _usual_count(numbers: np.ndarray) -> int:
    return int(min(_USUAL_PERIODS, numbers.max() - np.quantile(numbers, _FIRST_SHARE, method="lower")))


def _suitable(days: np.ndarray, grain: str | None) -> str:
    """The shortest unit whose periods have enough sales, or else the longest that gives more than one period."""
    shortest = max(_MONTHS[grain or "month"], 3 if np.ptp(days) > _SHORT_DAYS else 1)
    units = [unit for unit, months in _MONTHS.items() if months >= shortest]
    for unit, longer in pairwise(units):
        numbers = _numbers(days, unit)
        periods = _usual_count(numbers)
        tested = (numbers > numbers.max() - periods).sum()
        if tested >= _STEADY_SALES * periods or _usual_count(_numbers(days, longer)) < 2:
            return unit
    return units[-1]
