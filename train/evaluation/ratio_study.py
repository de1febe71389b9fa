"""The statistics of an IAAO ratio study, on estimates over sale prices."""

from dataclasses import dataclass

import numpy as np

STANDARDS = {"median": (0.9, 1.1), "cod": (5.0, 15.0), "prd": (0.98, 1.03), "prb": (-0.05, 0.05)}
"""The usual ranges for residential property."""


@dataclass(frozen=True)
class RatioStudy:
    median: float
    cod: float
    """Coefficient of dispersion: the mean distance from the median ratio, as a percentage of it."""
    prd: float
    """Price-related differential: above 1, dear homes are valued lower than cheap ones."""
    prb: float
    """Price-related bias: how the ratio changes when value doubles."""

    @classmethod
    def of(cls, estimates: np.ndarray, prices: np.ndarray) -> "RatioStudy":
        ratios = estimates / prices
        median = np.median(ratios)
        deviations = ratios / median - 1
        worth = np.log2((estimates / median + prices) / 2)
        worth -= worth.mean()
        slope = worth @ deviations / (worth @ worth) if worth.any() else 0.0
        differential = ratios.mean() / (estimates.sum() / prices.sum())
        return cls(float(median), float(100 * np.abs(deviations).mean()), float(differential), float(slope))
