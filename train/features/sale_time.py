"""When a home sold, as features. One that does not say is valued as of the latest training sale."""

from dataclasses import replace

import numpy as np
import pandas as pd

from train.data.meanings import recognise
from train.features.step import UnsupervisedStep
from train.rows.homes import Homes

YEAR_DAYS = 365.2425
SALE_DATE = "(sale date)"


def years(days: np.ndarray) -> np.ndarray:
    return 1970 + days / YEAR_DAYS


class SaleTime(UnsupervisedStep, tag="sale time"):
    meanings: dict[str, str]
    earliest_: float | None
    latest_: float | None
    """The first and last sale dates, if there are any."""
    latest_cells_: dict[str, float]
    """Where the year of sale is a column, that of the latest sale, and then its month."""

    def __init__(self, meanings: dict[str, str]) -> None:
        self.meanings = meanings

    def fit(self, homes: Homes) -> None:
        self.earliest_ = float(homes.days.min()) if homes.dated else None
        self.latest_ = float(homes.days.max()) if homes.dated else None
        self.latest_cells_ = {}
        found = recognise(homes.numbers, self.meanings)
        if "year_sold" in found:
            names = [found[meaning] for meaning in ("year_sold", "month_sold") if meaning in found]
            sold = pd.DataFrame({name: homes.numbers[name] for name in names}).dropna()
            if len(sold):
                self.latest_cells_ = sold.sort_values(names).iloc[-1].to_dict()

    def transform(self, homes: Homes) -> Homes:
        filled = {name: np.nan_to_num(homes.numbers[name], nan=last) for name, last in self.latest_cells_.items()}
        if len(filled) == 2:  # learners hold a later year at the latest, so its month must not wrap round to January
            year, month = filled
            filled[month] = np.where(filled[year] > self.latest_cells_[year], 12, filled[month])
        homes = homes.with_numbers(filled)
        if self.latest_ is None:
            return replace(homes, days=np.full(len(homes), np.nan))
        days = np.nan_to_num(homes.days, nan=self.latest_)
        return replace(homes, days=days).with_summaries({SALE_DATE: years(days)})
