"""A home's own last sale before this one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from train.config import schema as config
from train.features.baseline import BASELINE, baseline_errors
from train.features.dates import SALE_DATE
from train.features.step import Lesson, Step
from train.homes import Homes

RESALE_GAIN = "last sale gain"
_LEAST_RESALES = 10
_RESALE_DAYS = 180
_MEMORY_DAYS = 365
_DOUBT = 2  # as many resales that gained nothing


@dataclass
class History(Step):
    settings: config.History

    def fit_transform(self, homes: Homes, lesson: Lesson) -> Homes:
        known = np.flatnonzero((homes.homes != "") & (SALE_DATE in homes.numbers))
        known = known[np.argsort(homes.days[known], kind="stable")]
        self.homes_, self.days_ = homes.homes[known], homes.days[known]
        self.levels_, self.baselines_ = lesson.y[known], homes.signals[BASELINE][known]
        last = self._last_sale(homes)
        # The very same price is one sale recorded twice.
        paid = np.append((lesson.y + homes.market)[known], np.nan)
        last[np.isclose(paid[last], lesson.y + homes.market, rtol=0, atol=1e-9)] = -1
        self.on_ = bool((last >= 0).sum() >= _LEAST_RESALES)
        if not self.on_:
            self.homes_ = self.days_ = self.levels_ = self.baselines_ = np.zeros(0)
            return homes
        # A quick resale is often a renovation. What it adds changes with the market, so recent ones count most.
        weights = np.exp((homes.days - homes.days.max()) / _MEMORY_DAYS) * self._quickness(homes, last)
        evidence = weights * self._quickness(homes, last)
        errors, folds = weights * baseline_errors(homes, lesson), lesson.folds
        self.gain_ = float(errors.sum() / (evidence.sum() + _DOUBT))
        others = [values.sum() - np.bincount(folds, values)[folds] for values in (errors, evidence)]
        return self._features(homes, last, others[0] / (others[1] + _DOUBT))

    def transform(self, homes: Homes) -> Homes:
        return self._features(homes, self._last_sale(homes), self.gain_) if self.on_ else homes

    def switch(self) -> str | None:
        return "history.enabled" if self.on_ else None

    def _last_sale(self, homes: Homes) -> np.ndarray:
        """Each row's position among the sales learned; -1 if its home has none early enough."""
        last = np.full(len(homes), -1)
        if len(self.days_):
            codes = pd.factorize(np.concatenate([self.homes_, homes.homes]))[0]
            sales = pd.DataFrame({"home": codes[: len(self.days_)], "day": self.days_}).reset_index(names="sale")
            rows = pd.DataFrame({"home": codes[len(self.days_) :], "day": homes.days - self.settings.least_days})
            found = pd.merge_asof(rows.reset_index(names="row").sort_values("day"), sales, on="day", by="home")
            last[found.row] = found.sale.fillna(-1)
        return last

    def _quickness(self, homes: Homes, last: np.ndarray) -> np.ndarray:
        """1 for a resale about half a year on, falling to 0 both for no time to renovate and for long ownership."""
        spans = np.nan_to_num(homes.days - np.append(self.days_, np.nan)[last]) / _RESALE_DAYS
        return spans * np.exp(1 - spans)

    def _features(self, homes: Homes, last: np.ndarray, gain: float | np.ndarray) -> Homes:
        def of_last(values: np.ndarray) -> np.ndarray:
            return np.append(values, np.nan)[last]

        recency = np.exp((of_last(self.days_) - homes.days) / 1_000)
        return homes.with_signals(
            {
                "last sale premium": of_last(self.levels_ - self.baselines_),
                "last sale over baseline": of_last(self.levels_) - homes.signals[BASELINE],
                "last sale recency": recency,
                RESALE_GAIN: gain * self._quickness(homes, last),
            }
        )
