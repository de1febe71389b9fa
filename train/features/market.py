"""A price index, fitted together with the attributes. Learners see prices with it taken out."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import sparse

from shared.tables.dates import iso_date
from train.config import schema as config
from train.features.dates import SALE_DATE, YEAR_DAYS
from train.features.step import Lesson, Step
from train.homes import Homes
from train.numerics.geography import Map
from train.numerics.partition import Cells
from train.numerics.ridge import LinearInputs, Moments

_MOST_PERIODS = 150
_MOST_CELLS, _CELL_SALES = 128, 12
_LEAST_PERIOD_DAYS = 14
_UNPENALISED = 1_000.0  # a column this large all but escapes the ridge's penalty
_FORECAST_YEARS = 10
# Yearly standard deviations that are tried for the level's random walk, the trend and the seasons.
_WALKS, _TRENDS, _SEASONS = (0.003, 0.01, 0.02, 0.04, 0.1), (0.01, 0.03, 0.06, 0.12, 0.3), (0.0, 0.01, 0.025)


@dataclass
class Market(Step):
    settings: config.Market

    def fit(self, homes: Homes, lesson: Lesson) -> None:
        self.days_, self.levels_ = np.zeros(0), np.zeros(0)
        if SALE_DATE not in homes.numbers or len(homes) < self.settings.least_sales or len(np.unique(homes.days)) < 3:
            return
        days = homes.days
        first = max(
            days.min(), 2 * np.quantile(days, 0.01) - days.max()
        )  # a few old sales must not stretch the periods
        width = max(_LEAST_PERIOD_DAYS, (days.max() - first) / _MOST_PERIODS)
        periods = np.unique((days.max() - np.maximum(days, first)) // width, return_inverse=True)[1]
        sales = np.bincount(periods)
        times = np.bincount(periods, np.maximum(days, first)) / sales

        timeless = replace(homes, numbers={k: v for k, v in homes.numbers.items() if k != SALE_DATE})
        if map_ := Map.of(timeless.places):  # or a month of sales on the dear side of town would pass for a rise
            places = map_.kilometres(timeless.places)
            cells = Cells.of(places, max(_CELL_SALES, len(places) // _MOST_CELLS + 1)).find(places)
            timeless = replace(timeless, categories=timeless.categories | {"(cell)": cells})
        attributes = LinearInputs(signals=False).fit(timeless).transform(timeless)
        x = sparse.hstack(
            [attributes, sparse.csr_array((np.full(len(days), _UNPENALISED), (np.arange(len(days)), periods)))],
            format="csr",
        )
        moments = Moments.of(x, lesson.y)
        weights, intercept = moments.solve(moments.best_alpha())
        variance = np.sum((lesson.y - x @ weights - intercept) ** 2) / max(len(days) - len(sales), 1)
        effects = weights[-len(sales) :] * _UNPENALISED

        self.latest_ = float(days.max())
        ahead = self.latest_ + np.arange(0, _FORECAST_YEARS * YEAR_DAYS, _LEAST_PERIOD_DAYS)
        self.days_ = np.concatenate([np.arange(first, self.latest_, width / 2), ahead])
        noise = max(variance, 1e-6) / sales
        levels, self.variances_ = self._smooth(
            (times - first) / YEAR_DAYS, effects - effects.mean(), noise, (self.days_ - first) / YEAR_DAYS
        )
        self.levels_ = levels - np.interp(days, self.days_, levels).mean()

    def transform(self, homes: Homes) -> Homes:
        return replace(homes, market=self.level(homes.days)) if len(self.days_) else homes

    def revise(self, homes: Homes, lesson: Lesson) -> Lesson:
        return replace(lesson, y=lesson.y - homes.market)

    def level(self, days: np.ndarray) -> np.ndarray:
        return np.interp(days, self.days_, self.levels_)

    def drift(self, days: np.ndarray) -> np.ndarray:
        """The standard deviation of the market's move from the latest training date to these."""
        variances = np.interp(np.append(days, self.latest_), self.days_, self.variances_)
        return np.sqrt(np.maximum(variances[:-1] - variances[-1], 0)) * (days > self.latest_)

    def _smooth(
        self, times: np.ndarray, effects: np.ndarray, noise: np.ndarray, wanted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The path, and its variance, of a random walk with a fading trend and seasons through noisy effects."""
        seasons = _SEASONS if np.ptp(times) >= 2 else _SEASONS[:1]
        parts = self._covariances(times, times)

        def covariance(sizes: tuple[float, ...], parts: np.ndarray) -> np.ndarray:
            return 1 + np.tensordot(np.square(sizes), parts, 1)

        def surprise(sizes: tuple[float, ...]) -> float:
            noisy = covariance(sizes, parts) + np.diag(noise)
            return float(np.linalg.slogdet(noisy)[1] + effects @ np.linalg.solve(noisy, effects))

        choices = list(product(_WALKS, _TRENDS, seasons))
        surprises = np.array([surprise(sizes) for sizes in choices])
        odds = np.exp((surprises.min() - surprises) / 2)
        across, path = self._covariances(wanted, times), np.zeros(len(wanted))
        for at in np.flatnonzero(odds > 0.01):  # averaged, so that one lucky choice cannot set the forecast
            weights = np.linalg.solve(covariance(choices[at], parts) + np.diag(noise), effects)
            path += odds[at] * covariance(choices[at], across) @ weights
        best = choices[np.argmax(odds)]
        known = covariance(best, across)
        explained = (known * np.linalg.solve(covariance(best, parts) + np.diag(noise), known.T).T).sum(axis=1)
        return path / odds[odds > 0.01].sum(), np.diag(covariance(best, self._covariances(wanted, wanted))) - explained

    def _covariances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        s, t, memory = first[:, None], second[None], self.settings.trend_years
        fading = np.exp(-s / memory) + np.exp(-t / memory) - np.exp(-np.abs(s - t) / memory) - 1
        turn = 2 * np.pi * (s - t)
        seasons = 0.8 * np.cos(turn) + 0.2 * np.cos(2 * turn)
        return np.stack([np.minimum(s, t), 2 * memory * np.minimum(s, t) + memory**2 * fading, seasons])

    def notes(self) -> list[str]:
        if not len(self.days_):
            return []
        start = max(self.days_[0], self.latest_ - YEAR_DAYS)
        before, now, later = self.level(np.array([start, self.latest_, self.latest_ + YEAR_DAYS]))
        return [
            f"Market: {now - before:+.3f} on the learners' scale from {iso_date(start)} to {iso_date(self.latest_)}, "
            f"carried forward by {later - now:+.3f} over the next year."
        ]

    def switch(self) -> str | None:
        return "market.enabled" if len(self.days_) else None
