"""A price index, fitted together with the attributes. Learners see prices with it taken out."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from train.config.schema import MarketSettings
from train.features.domain import AGES
from train.features.sale_time import YEAR_DAYS
from train.features.step import Step, Target
from train.features.views import attribute_matrix
from train.numerics.geography import Map
from train.numerics.partition import Partition
from train.numerics.ridge import RidgeProblem
from train.numerics.trend import smoothed
from train.rows.homes import Homes

_LEAST_DATES = 3
_MOST_PERIODS = 150
_LEAST_PERIOD_DAYS = 14
_MOST_AREAS = 128
_AREA_SALES = 12
_UNPENALISED = 1_000.0  # a column this large all but escapes the ridge's penalty
_FORECAST_YEARS = 10


class Market(Step, tag="market"):
    switch = "market.enabled"
    settings: MarketSettings
    latest_: float
    days_: np.ndarray
    """From the first sale to some years past the latest. The next two have an entry for each."""
    levels_: np.ndarray
    variances_: np.ndarray

    def __init__(self, settings: MarketSettings) -> None:
        self.settings = settings

    @property
    def active(self) -> bool:
        return len(self.days_) > 0

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        days = homes.days
        self.days_ = np.zeros(0)
        if not homes.dated or len(homes) < self.settings.least_sales or len(np.unique(days)) < _LEAST_DATES:
            return homes
        self.latest_ = float(days.max())
        # A few old sales must not stretch the periods.
        first = max(days.min(), 2 * np.quantile(days, 0.01) - self.latest_)
        width = max(_LEAST_PERIOD_DAYS, (self.latest_ - first) / _MOST_PERIODS)
        counted_days = np.maximum(days, first)
        periods = np.unique((self.latest_ - counted_days) // width, return_inverse=True)[1]
        period_days = np.bincount(periods, counted_days) / np.bincount(periods)
        effects, noise = _period_effects(homes, target.y, periods)

        ahead = self.latest_ + np.arange(0, _FORECAST_YEARS * YEAR_DAYS, _LEAST_PERIOD_DAYS)
        self.days_ = np.concatenate([np.arange(first, self.latest_, width / 2), ahead])
        seen = (period_days - first) / YEAR_DAYS
        wanted = (self.days_ - first) / YEAR_DAYS
        levels, self.variances_ = smoothed(seen, effects - effects.mean(), noise, wanted, self.settings.trend_years)
        self.levels_ = levels - np.interp(days, self.days_, levels).mean()
        return self.transform(homes)

    def transform(self, homes: Homes) -> Homes:
        return replace(homes, market=self.level(homes.days))

    def adjusted(self, homes: Homes, target: Target) -> Target:
        return replace(target, y=target.y - homes.market)

    def level(self, days: np.ndarray) -> np.ndarray:
        return np.interp(days, self.days_, self.levels_)

    def drift(self, days: np.ndarray) -> np.ndarray:
        """The standard deviation of the market's move from the latest training date to these."""
        now = np.interp(self.latest_, self.days_, self.variances_)
        then = np.interp(days, self.days_, self.variances_)
        return np.sqrt(np.maximum(then - now, 0)) * (days > self.latest_)


def _period_effects(homes: Homes, y: np.ndarray, periods: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each period's level in a ridge on the attributes, and the variance of that estimate."""
    # An age beside the year of building would take the market's move for its own effect.
    timed = {*homes.summaries, *AGES} - set(homes.place_columns)
    timeless = replace(homes, numbers={name: values for name, values in homes.numbers.items() if name not in timed})
    if map_ := Map.of(homes.places):  # or a month of sales on the dear side of town would pass for a rise
        places = map_.kilometres(homes.places)
        areas = Partition.of(places, max(_AREA_SALES, len(places) // _MOST_AREAS + 1)).find(places)
        timeless = replace(timeless, categories=timeless.categories | {"(area)": areas})
    sales = np.bincount(periods)
    indicators = sparse.csr_array((np.full(len(y), _UNPENALISED), (np.arange(len(y)), periods)))  # rows x periods
    x = sparse.hstack([attribute_matrix(timeless), indicators], format="csr")
    weights, intercept = RidgeProblem.of(x, y).solve()
    variance = np.sum((y - x @ weights - intercept) ** 2) / max(len(y) - len(sales), 1)
    return weights[-len(sales) :] * _UNPENALISED, max(variance, 1e-6) / sales
