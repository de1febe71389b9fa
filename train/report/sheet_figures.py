"""The tables of a sheet, as text. Their figures are rounded so that what is printed adds up."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from train.appraisal.minor_columns import OTHER_COLUMNS
from train.appraisal.money import Money
from train.appraisal.parts import EARLIER_SALE, LOCATION, MARKET, Part
from train.appraisal.result import Grid
from train.model.guide import ColumnGuide, readable

_REASONS = 8
_FACTS_A_LINE = 3
_FACT_DIGITS = 4
_GROUPED_FROM = 10_000  # so that a year has no comma
_LABELS = {MARKET: "Date of value", EARLIER_SALE: "Its earlier sale", OTHER_COLUMNS: "Other facts"}


@dataclass(frozen=True)
class Reason:
    label: str
    fact: str
    amount: float
    text: str


@dataclass(frozen=True)
class Fact:
    label: str
    home: str
    comps: list[str]


@dataclass(frozen=True)
class Line:
    """Of the grid: one adjustment to each comparable, for one or more facts."""

    facts: list[Fact]
    adjustments: list[str]


@dataclass(frozen=True)
class Figures:
    """For one home."""

    money: Money
    guides: Mapping[str, ColumnGuide]
    value: float
    facts: Mapping[str, str]
    """The home's, by column."""

    def rounded(self, amount: float) -> str:
        return self.money.text(amount, self.money.step(self.value))

    def change(self, amount: float) -> str:
        return self.money.text(amount, self._fine, signed=True)

    def reasons(self, amounts: pd.Series, typical: float, parts: Mapping[str, Part]) -> list[Reason]:
        """The largest, and then all else as one."""
        step = self.money.step(self.value)
        steps = (amounts[amounts.abs().sort_values(ascending=False).index] / step).round()
        listed = [(_label(name), self._stating(parts[str(name)]), size) for name, size in steps[:_REASONS].items()]
        rest = round(self.value / step) - round(typical / step) - steps[:_REASONS].sum()
        return [
            Reason(label, fact, size * step, self.money.text(size * step, step, signed=True))
            for label, fact, size in [*listed, ("Everything else", "", rest)]
            if size
        ]

    def lines(self, grid: Grid, comps: pd.DataFrame, rows: np.ndarray, as_of: str) -> list[Line]:
        """For these rows of the comps. The date and the distance stand beside the adjustments that they call for."""
        adjustments = self._adjustments(grid, rows)
        leading = {}
        if as_of and any(comps.date.iloc[rows]):
            leading[MARKET] = [Fact("Date", as_of, comps.date.iloc[rows].tolist())]
        if comps.distance_km.iloc[rows].notna().any():
            distances = ["–" if np.isnan(each) else f"{each:,.2f}" for each in comps.distance_km.iloc[rows]]
            leading[LOCATION] = [Fact("Location, km away", "", distances)]
        lines = []
        for line in sorted(leading | grid.lines, key=lambda line: line != MARKET):
            stated = [self._stated(grid, rows, name) for name in grid.lines.get(line, [])[:_FACTS_A_LINE]]
            facts = leading.get(line, []) + stated or [Fact(_label(line), "", [""] * len(rows))]
            amounts = adjustments.get(line, np.zeros(len(rows)))
            texts = [self.money.text(amount, self._fine, signed=True) if amount else "" for amount in amounts]
            if line != OTHER_COLUMNS or any(texts):
                lines.append(Line(facts, texts))
        return lines

    def totals(self, grid: Grid, prices: np.ndarray, rows: np.ndarray) -> list[dict[str, str]]:
        """For these rows of the comps, which have these prices."""
        adjustments = self._adjustments(grid, rows)
        totals = []
        for price, net, gross in zip(prices, adjustments.sum(axis=1), adjustments.abs().sum(axis=1), strict=True):
            shares = "" if self.money.plain_step else f"{net / price:+z.0%} net, {gross / price:.0%} gross"
            adjusted = self.money.text(price + net, self._fine)
            totals.append({"price": self.money.exact(price), "shares": shares.replace("-", "−"), "adjusted": adjusted})
        return totals

    @property
    def _fine(self) -> float:
        """Adjustments are small beside the value, and have a digit more."""
        return self.money.step(self.value) / 10

    def _adjustments(self, grid: Grid, rows: np.ndarray) -> pd.DataFrame:
        return (grid.adjustments.iloc[rows] / self._fine).round() * self._fine

    def _stating(self, part: Part) -> str:
        return " · ".join([self.facts[name] for name in part.columns if self.facts.get(name)][:_FACTS_A_LINE])

    def _stated(self, grid: Grid, rows: np.ndarray, name: str) -> Fact:
        comps = [fact_text(cell, self.guides.get(name)) or "–" for cell in grid.comp_facts[name].iloc[rows]]
        return Fact(readable(name), self.facts.get(name) or "–", comps)


def fact_text(cell: float | str, guide: ColumnGuide | None) -> str:
    if isinstance(cell, str):
        return cell
    if np.isnan(cell):
        return ""
    if guide and guide.kind == "yes or no" and cell in (0, 1):
        return "yes" if cell else "no"
    if abs(cell) >= _GROUPED_FROM:
        return f"{cell:,.0f}"
    return np.format_float_positional(cell, precision=_FACT_DIGITS, fractional=False, trim="-")


def _label(reason: object) -> str:
    return _LABELS.get(str(reason)) or readable(str(reason))
