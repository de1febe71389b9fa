"""The statistics of an IAAO ratio study, on estimates over sale prices."""

from dataclasses import dataclass

import numpy as np

from train.evaluation.intervals import Estimate, median_estimate, share_estimate, smooth_estimate

CONFIDENCE = 0.9
STANDARDS = {"median": (0.9, 1.1), "cod": (5.0, 15.0), "prd": (0.98, 1.03), "prb": (-0.05, 0.05), "vei": (-10.0, 10.0)}
"""The usual ranges for residential property."""
_LEAST_SALES = 10  # for an interval that rests on a variance
_VEI_GROUPS = {501: 10, 51: 4, 20: 2}  # from so many sales
_NEAR = 0.1  # of the upper quartile of the errors. Within it, a value all but equals its price
_WIDEST_NEAR = 0.02
_NARROWER = 5
_BESIDE = 3  # times as wide is the band that shows how many should be near
_SPIKE = 1.5
_LEAST_CHASED = 0.03
_CHASING_CONFIDENCE = 0.999


@dataclass(frozen=True)
class RatioStudy:
    median: Estimate
    cod: Estimate
    """Coefficient of dispersion: the mean distance from the median ratio, as a percentage of it."""
    prd: Estimate
    """Price-related differential: above 1, dear homes are valued lower than cheap ones."""
    prb: Estimate
    """Price-related bias: how the ratio changes when value doubles."""
    vei: Estimate
    """Vertical equity indicator: the dearest group's median ratio less the cheapest's, as a percentage of all's."""

    @classmethod
    def of(cls, estimates: np.ndarray, prices: np.ndarray) -> "RatioStudy":
        ratios = estimates / prices
        median = median_estimate(ratios, CONFIDENCE)
        deviations = ratios / median.value - 1
        worth = (estimates / median.value + prices) / 2
        smooth = [_dispersion(deviations), _differential(estimates, prices), _slope(np.log2(worth), deviations)]
        if len(ratios) < _LEAST_SALES:
            smooth = [Estimate(each.value) for each in smooth]
        return cls(median, smooth[0], smooth[1], smooth[2], _vertical_equity(worth, deviations))


def _dispersion(deviations: np.ndarray) -> Estimate:
    """Its interval is found in logs, as it is skewed."""
    sizes = 100 * np.abs(deviations)
    if not sizes.any():
        return Estimate(0.0, 0.0, 0.0)
    logged = smooth_estimate(np.log(sizes.mean()), sizes / sizes.mean(), CONFIDENCE)
    return Estimate(*np.exp(logged).tolist())


def _differential(estimates: np.ndarray, prices: np.ndarray) -> Estimate:
    ratios = estimates / prices
    differential = ratios.mean() * prices.mean() / estimates.mean()
    influences = ratios / ratios.mean() + prices / prices.mean() - estimates / estimates.mean()
    return smooth_estimate(differential, differential * influences, CONFIDENCE)


def _slope(x: np.ndarray, y: np.ndarray) -> Estimate:
    """Its interval lets errors vary with x, and allows for the pull of a few sales at the ends (HC3)."""
    if not np.ptp(x):
        return Estimate(0.0)
    x = x - x.mean()
    slope = x @ y / (x @ x)
    leverage = 1 / len(x) + x**2 / (x @ x)
    residuals = (y - y.mean() - slope * x) / np.maximum(1 - leverage, np.finfo(float).eps)
    return smooth_estimate(slope, x * residuals / x.var(), CONFIDENCE)


def _vertical_equity(worth: np.ndarray, deviations: np.ndarray) -> Estimate:
    """Its interval runs between the far and the near ends of the two groups' own, as the standard tests it."""
    groups = next((number for least, number in _VEI_GROUPS.items() if len(worth) >= least), None)
    if groups is None:
        return Estimate(np.nan)
    low, high = np.quantile(worth, [1 / groups, 1 - 1 / groups])
    cheap, dear = (median_estimate(100 * deviations[rows], CONFIDENCE) for rows in (worth <= low, worth >= high))
    return Estimate(dear.value - cheap.value, dear.low - cheap.high, dear.high - cheap.low)


@dataclass(frozen=True)
class Chasing:
    """Values that were made with the price in hand pile up at it. Honest ones lie as thickly just beside it."""

    within: float
    """How near the price counts as at it."""
    share: float
    expected: float
    suspected: bool

    @classmethod
    def of(cls, estimates: np.ndarray, prices: np.ndarray) -> "Chasing":
        """A pile of exact matches shows best in a narrow band, and one of rounded matches in a wide one."""
        errors = np.abs(estimates / prices - 1)
        within = float(min(_NEAR * np.quantile(errors, 0.75), _WIDEST_NEAR))
        narrow = cls._within(errors, within / _NARROWER)
        return narrow if narrow.suspected else cls._within(errors, within)

    @classmethod
    def _within(cls, errors: np.ndarray, within: float) -> "Chasing":
        near = errors <= within
        beside = ~near & (errors <= (1 + _BESIDE) * within)
        expected = float(beside.mean() / _BESIDE)
        piled = share_estimate(near[near | beside], _CHASING_CONFIDENCE).low > _SPIKE / (_SPIKE + _BESIDE)
        return cls(within, float(near.mean()), expected, bool(piled and near.mean() - expected >= _LEAST_CHASED))
