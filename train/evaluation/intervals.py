"""Figures with their confidence intervals. None is resampled, so a table of many thousands takes no time."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit


class Estimate(NamedTuple):
    """The ends are NaN where the sales are too few to give any."""

    value: float
    low: float = np.nan
    high: float = np.nan

    def outside(self, low: float, high: float) -> bool:
        """Whether all of the interval lies beyond these limits."""
        return bool(self.high < low or self.low > high)

    def minus(self, other: "Estimate") -> "Estimate":
        """Of independent samples, by Newcombe's method."""
        gap = self.value - other.value
        below = np.hypot(self.value - self.low, other.high - other.value)
        above = np.hypot(self.high - self.value, other.value - other.low)
        return Estimate(gap, float(gap - below), float(gap + above))


def normal_score(confidence: float) -> float:
    return float(ndtri((1 + confidence) / 2))


def median_estimate(figures: np.ndarray, confidence: float) -> Estimate:
    """Its ends are two of the figures, whatever their distribution."""
    ordered = np.sort(figures)
    if not len(ordered):
        return Estimate(np.nan)
    rank = int((len(ordered) + 1 - normal_score(confidence) * np.sqrt(len(ordered))) // 2)
    ends = (ordered[rank - 1], ordered[-rank]) if rank >= 1 else ()
    return Estimate(float(np.median(ordered)), *map(float, ends))


def share_estimate(answers: np.ndarray, confidence: float) -> Estimate:
    """Wilson's interval, for answers of 0 and 1."""
    if not len(answers):
        return Estimate(np.nan)
    share = float(np.mean(answers))
    pull = normal_score(confidence) ** 2 / len(answers)
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, float(centre - reach), float(centre + reach))


def smooth_estimate(value: float, influences: np.ndarray, confidence: float) -> Estimate:
    """Student's interval for a figure that errs by the mean of its sales' `influences`, as a mean does."""
    if len(influences) < 2:
        return Estimate(float(value))
    reach = stdtrit(len(influences) - 1, (1 + confidence) / 2) * influences.std(ddof=1) / np.sqrt(len(influences))
    return Estimate(float(value), float(value - reach), float(value + reach))
