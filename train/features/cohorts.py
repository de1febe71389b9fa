"""Homes that share a number exactly, or nearly, and are priced alike for it: one building, one block, one plan."""

from dataclasses import dataclass, replace

import numpy as np

from train.config.schema import CohortsSettings
from train.features.baseline import baseline_residuals
from train.features.step import Step, Target
from train.numerics.metrics import robust_spread
from train.rows.homes import Homes
from train.state import Saved

PREMIUM = "cohort premium"
_LEAST_LEVELS = 25  # with fewer, trees tell them apart unaided
_RUN_ROWS = 25
_CLIPPED_SPREADS = 3
_PRIOR_ROWS = (1, 3, 10, 30)
_CANDIDATES = 12


@dataclass
class Cohort(Saved, tag="cohort"):
    column: str
    starts: np.ndarray
    """The sorted values at which its levels start. Empty for a category, which has its levels already."""
    exact: bool
    """Otherwise a level runs up to the next."""
    effects: np.ndarray
    """For each level."""

    def levels(self, homes: Homes) -> np.ndarray:
        """-1 for a value that was not seen."""
        if not len(self.starts):
            return homes.categories[self.column]
        values = homes.numbers[self.column]
        levels = np.maximum(np.searchsorted(self.starts, values, side="right") - 1, 0)
        return np.where(self.starts[levels] == values, levels, -1) if self.exact else levels


class Cohorts(Step, tag="cohorts"):
    """Takes, one after another, the groupings that best explain what the baseline leaves, out of fold."""

    switch = "cohorts.enabled"
    settings: CohortsSettings
    cohorts_: list[Cohort]

    def __init__(self, settings: CohortsSettings) -> None:
        self.settings = settings

    @property
    def active(self) -> bool:
        return bool(self.cohorts_)

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        residuals = baseline_residuals(homes, target)
        limit = _CLIPPED_SPREADS * robust_spread(residuals)
        residuals = np.clip(residuals - np.median(residuals), -limit, limit)
        residuals -= residuals.mean()
        premium = np.zeros(len(homes))
        candidates = [(cohort, cohort.levels(homes)) for cohort in _groupings(homes)]
        self.cohorts_ = []
        while candidates and len(self.cohorts_) < self.settings.most:
            left = residuals - premium
            fits = [_best_fit(levels, left, target.folds) for _, levels in candidates]
            gains = [left**2 - (left - own) ** 2 for own, _ in fits]  # candidates x rows
            order = np.argsort([-gain.sum() for gain in gains], kind="stable")[:_CANDIDATES]
            best = order[0]
            chance = self.settings.least_z * np.sqrt(np.sum(np.bincount(homes.groups, gains[best]) ** 2))
            if gains[best].sum() <= max(self.settings.least_gain * np.sum(left**2), chance):
                break
            premium += fits[best][0]
            self.cohorts_.append(replace(candidates[best][0], effects=fits[best][1]))
            candidates = [candidates[at] for at in order[1:]]
        return self._features(homes, premium) if self.active else homes

    def transform(self, homes: Homes) -> Homes:
        effects = [np.append(cohort.effects, 0)[cohort.levels(homes)] for cohort in self.cohorts_]
        return self._features(homes, np.sum(effects, axis=0))

    def _features(self, homes: Homes, premium: np.ndarray) -> Homes:
        levels = {
            f"({'same' if cohort.exact else 'near'} {cohort.column})": cohort.levels(homes)
            for cohort in self.cohorts_
            if len(cohort.starts)
        }
        return replace(homes.with_signals({PREMIUM: premium}), cohorts=levels)


def _groupings(homes: Homes) -> list[Cohort]:
    none = np.zeros(0)
    found = [Cohort(name, none, True, none) for name, codes in homes.categories.items() if codes.max() >= _LEAST_LEVELS]
    for name, values in homes.numbers.items():
        distinct = np.unique(values)
        if name.startswith("(") or len(distinct) < _LEAST_LEVELS:
            continue
        if len(distinct) < 0.9 * len(values):
            found.append(Cohort(name, distinct, True, none))
        starts = np.unique(np.sort(values)[::_RUN_ROWS])
        if name not in homes.summaries and 2 * len(starts) < len(distinct):
            found.append(Cohort(name, starts, False, none))
    return found


def _best_fit(levels: np.ndarray, residuals: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's effect from the other folds, and each level's from all rows, shrunk as far as fits best."""
    cells = levels * (folds.max() + 1) + folds
    sums = np.bincount(levels, residuals)
    counts = np.bincount(levels)
    other_sums = sums[levels] - np.bincount(cells, residuals)[cells]
    other_counts = counts[levels] - np.bincount(cells)[cells]
    prior = min(_PRIOR_ROWS, key=lambda prior: np.sum((residuals - other_sums / (other_counts + prior)) ** 2))
    return other_sums / (other_counts + prior), sums / (counts + prior)
