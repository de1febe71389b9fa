"""The sale date as features. A home without one is valued as of the latest training date."""

from dataclasses import replace

import numpy as np

from train.features.step import Lesson, Step
from train.homes import Homes

YEAR_DAYS = 365.2425
SALE_DATE = "(sale date)"


def years(days: np.ndarray) -> np.ndarray:
    return 1970 + days / YEAR_DAYS


class SaleDate(Step):
    def fit(self, homes: Homes, lesson: Lesson) -> None:
        dated = not np.isnan(homes.days).all()
        self.earliest_ = float(homes.days.min()) if dated else None
        self.latest_ = float(homes.days.max()) if dated else None

    def days(self, homes: Homes) -> np.ndarray:
        """The date at which each home is valued."""
        return np.full(len(homes), np.nan) if self.latest_ is None else np.nan_to_num(homes.days, nan=self.latest_)

    def transform(self, homes: Homes) -> Homes:
        days = self.days(homes)
        return replace(homes, days=days).with_summaries({} if self.latest_ is None else {SALE_DATE: years(days)})
