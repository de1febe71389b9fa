"""All that a model knows of time: when its sales were, at what date a home is valued, and how the market moves."""

from dataclasses import dataclass

import numpy as np

from shared.errors import InputError, Option
from train.features.feature_set import FeatureSet
from train.features.market import Market
from train.features.sale_time import YEAR_DAYS, SaleTime
from train.rows.homes import Homes


def no_dates() -> InputError:
    problem = "A value at a given date needs a model that is trained with sale dates."
    return InputError(problem, "Name their column with ", Option("role", "COLUMN=date"), ".")


@dataclass(frozen=True)
class Calendar:
    sales: SaleTime
    index: Market | None

    @classmethod
    def of(cls, features: FeatureSet) -> "Calendar":
        return cls(features.always(SaleTime), features.step(Market))

    def at(self, homes: Homes, day: float) -> Homes:
        """The homes as if each were sold on this day."""
        if self.sales.latest_ is None and not self.sales.latest_cells_:
            raise no_dates()
        date = np.datetime64(int(day), "D").item()
        cells = zip(self.sales.latest_cells_, (date.year, date.month), strict=False)
        homes = homes.with_numbers({name: np.full(len(homes), float(value)) for name, value in cells})
        return homes.on_days(np.full(len(homes), day))

    def days(self, homes: Homes) -> np.ndarray:
        """The date at which each home is valued; NaN if neither it nor the training sales have one."""
        return homes.days if self.sales.latest_ is None else np.nan_to_num(homes.days, nan=self.sales.latest_)

    def years_before_first_sale(self, homes: Homes) -> np.ndarray:
        """NaN where there is no telling."""
        if self.sales.earliest_ is None:
            return np.full(len(homes), np.nan)
        return (self.sales.earliest_ - self.days(homes)) / YEAR_DAYS

    def years_past_last_sale(self, homes: Homes) -> np.ndarray:
        """Negative before it, and NaN where there is no telling."""
        if self.sales.latest_ is not None:
            return (self.days(homes) - self.sales.latest_) / YEAR_DAYS
        for year_column, latest_year in self.sales.latest_cells_.items():
            return homes.numbers[year_column] - latest_year
        return np.full(len(homes), np.nan)

    def change(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The market's move between these days, on the learners' scale."""
        return self.index.level(end) - self.index.level(start) if self.index else np.zeros(len(start))

    def drift(self, homes: Homes) -> np.ndarray:
        """The standard deviation of the market's move from the last training sale to each home's date."""
        return self.index.drift(self.days(homes)) if self.index else np.zeros(len(homes))
