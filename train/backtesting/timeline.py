"""The tables of a backtest in order of time, and the part of them that each period may see."""

from dataclasses import dataclass, replace

import numpy as np

from shared.errors import InputError, Option
from shared.tables.roles import DATE_ROLES, Column
from train.backtesting.periods import Period
from train.cleaning.dataset import Dataset
from train.config.layers import ConfigLayers
from train.data.sales import Sales
from train.data.selection import take_sales
from train.roles.sale_date import OF_THE_RECORD


@dataclass(frozen=True)
class Trial:
    """One period's test. It holds no row that is dated after the period, so none can have a say."""

    period: Period
    sales: Sales
    config: ConfigLayers
    rows: np.ndarray
    """Where each row of `sales` stands in the whole tables."""
    days: np.ndarray

    @property
    def earlier(self) -> np.ndarray:
        return self.days <= self.period.cutoff


@dataclass(frozen=True)
class Timeline:
    sales: Sales
    config: ConfigLayers
    days: np.ndarray
    """For each row; NaN unless it has a date and a price."""
    sale_days: np.ndarray
    """Those of the real sales."""

    @classmethod
    def of(cls, sales: Sales, config: ConfigLayers, data: Dataset, until: float | None) -> "Timeline":
        """`data` is all of the tables. It settles only which column is the target, and which dates are the sale's."""
        days = data.subjects.homes.days
        if not data.subjects.homes.dated:
            problem = f"A backtest needs sale dates, and none were found in {sales.listings.source}."
            remedy = ". Without dates, `python -m train` validates at random."
            raise InputError(problem, "Name their column with ", Option("role", "COLUMN=date"), remedy)
        days = np.where(np.isnan(data.y) | sales.only_valued | (days > (until or np.inf)), np.nan, days)
        sale_days = days[np.r_[data.training, data.held_out]]
        settled = {
            name: each for name, each in data.columns.items() if each.role in DATE_ROLES or each == OF_THE_RECORD
        }
        return cls(
            replace(sales, remembered=sales.remembered | settled | {data.target: Column("target")}),
            replace(config, layers=[*config.layers, {"until": None, "as_of": None}]),
            days,
            sale_days[~np.isnan(sale_days)],
        )

    def trial(self, period: Period) -> Trial:
        rows = np.flatnonzero(self.earlier(period) | self.within(period))
        return Trial(period, take_sales(self.sales, rows), self.config, rows, self.days[rows])

    def earlier(self, period: Period) -> np.ndarray:
        return (self.days <= period.cutoff) & ~self.sales.held_out

    def within(self, period: Period) -> np.ndarray:
        return (self.days >= period.start) & (self.days <= period.end)
