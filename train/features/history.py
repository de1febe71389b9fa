"""A home's own last sale before this one."""

from functools import cached_property

import numpy as np

from train.config.schema import HistorySettings
from train.features.baseline import BASELINE, baseline_residuals
from train.features.step import Step, Target
from train.rows.homes import Homes

_LEAST_RESALES = 10
_RESALE_DAYS = 180
_MEMORY_DAYS = 365
_RECENCY_DAYS = 1_000
_PRIOR_RESALES = 2  # that gained nothing


class History(Step, tag="history"):
    switch = "history.enabled"
    settings: HistorySettings
    homes_: np.ndarray
    """Of the training sales that name their home, by date. The next three have an entry for each."""
    days_: np.ndarray
    levels_: np.ndarray
    baselines_: np.ndarray
    gain_: float
    """What a quick resale has lately added."""

    def __init__(self, settings: HistorySettings) -> None:
        self.settings = settings

    @property
    def active(self) -> bool:
        return hasattr(self, "gain_")

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        named = np.flatnonzero(homes.homes != "")
        if not homes.dated or not len(named):
            return homes
        named = named[np.argsort(homes.days[named], kind="stable")]
        self.homes_ = homes.homes[named]
        self.days_ = homes.days[named]
        self.levels_ = target.y[named]
        self.baselines_ = homes.signals[BASELINE][named]
        last = self._last_sale(homes)
        # The very same price is one sale recorded twice.
        paid = target.y + homes.market
        last[np.isclose(_of_last(paid[named], last), paid, rtol=0, atol=1e-9)] = -1
        if (last >= 0).sum() < _LEAST_RESALES:
            return homes
        # A quick resale is often a renovation. What it adds changes with the market, so recent ones count most.
        quickness = self._quickness(homes, last)
        weights = np.exp((homes.days - homes.days.max()) / _MEMORY_DAYS) * quickness
        gains = weights * baseline_residuals(homes, target)
        evidence = weights * quickness
        self.gain_ = float(gains.sum() / (evidence.sum() + _PRIOR_RESALES))
        out_of_fold = _in_other_folds(gains, target.folds) / (_in_other_folds(evidence, target.folds) + _PRIOR_RESALES)
        return self._features(homes, last, out_of_fold)

    def transform(self, homes: Homes) -> Homes:
        return self._features(homes, self._last_sale(homes), self.gain_)

    def _last_sale(self, homes: Homes) -> np.ndarray:
        """Each row's position among the sales learned; -1 if its home has none early enough."""
        early_enough = np.searchsorted(self.days_, homes.days - self.settings.least_days, side="right")
        latest, previous = self._chains
        last = np.array([latest.get(home, -1) for home in homes.homes.tolist()], dtype=int)
        while (too_late := last >= early_enough).any():
            last[too_late] = previous[last[too_late]]
        return last

    @cached_property
    def _chains(self) -> tuple[dict[str, int], np.ndarray]:
        """The position of each home's latest sale, and for each sale that of the same home's before it, or -1."""
        latest: dict[str, int] = {}
        previous = []
        for sale, home in enumerate(self.homes_.tolist()):
            previous.append(latest.get(home, -1))
            latest[home] = sale
        return latest, np.array(previous)

    def _quickness(self, homes: Homes, last: np.ndarray) -> np.ndarray:
        """1 for a resale about half a year on, falling to 0 both for no time to renovate and for long ownership."""
        spans = np.nan_to_num(homes.days - _of_last(self.days_, last)) / _RESALE_DAYS
        return spans * np.exp(1 - spans)

    def _features(self, homes: Homes, last: np.ndarray, gain: float | np.ndarray) -> Homes:
        over_baseline = _of_last(self.levels_, last) - homes.signals[BASELINE]
        recency = np.exp((_of_last(self.days_, last) - homes.days) / _RECENCY_DAYS)
        return (
            homes.with_signals({"last sale premium": _of_last(self.levels_ - self.baselines_, last)})
            .with_signals({"last sale over baseline": over_baseline}, "estimate")
            .with_signals({"last sale recency": recency})
            .with_signals({"last sale gain": gain * self._quickness(homes, last)}, "offset")
        )


def _of_last(values: np.ndarray, last: np.ndarray) -> np.ndarray:
    return np.append(values, np.nan)[last]


def _in_other_folds(values: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """For each row, their sum over the rows of the other folds."""
    return values.sum() - np.bincount(folds, values)[folds]
