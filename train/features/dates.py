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
        self.latest_ = None
        if len(days := homes.days[~np.isnan(homes.days)]):
            early, late = np.quantile(days, [0.02, 0.98], method="lower")
            self.latest_ = float(days[days <= late + max(late - early, YEAR_DAYS)].max())  # 2204 is a slip for 2024

    def fit_transform(self, homes: Homes, lesson: Lesson) -> Homes:
        self.fit(homes, lesson)
        self._dated = homes.days <= (self.latest_ or -np.inf)
        return self.transform(replace(homes, days=np.where(self._dated, homes.days, np.nan)))

    def revise(self, homes: Homes, lesson: Lesson) -> Lesson:
        return replace(lesson, dated=self._dated)

    def days(self, homes: Homes) -> np.ndarray:
        """The date at which each home is valued."""
        return np.full(len(homes), np.nan) if self.latest_ is None else np.nan_to_num(homes.days, nan=self.latest_)

    def transform(self, homes: Homes) -> Homes:
        days = self.days(homes)
        return replace(homes, days=days).with_summaries({} if self.latest_ is None else {SALE_DATE: years(days)})
