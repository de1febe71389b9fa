"""Whether some sales are valued at another level than the rest. It takes far fewer of them than two medians would.

Each sale counts by how narrow its range is, and none can pull by more than a set amount, as in Huber's mean.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from train.evaluation.intervals import Estimate, smooth_estimate
from train.numerics.metrics import robust_spread

_PULL = 1.345  # in standard deviations: Huber's own choice
_STEPS = 20
_LEAST_SALES = 5
_TINY = 1e-9


@dataclass(frozen=True)
class Errors:
    errors: np.ndarray
    """In logs if they are relative. NaN for a sale with no value."""
    spreads: np.ndarray
    """The standard deviation of each."""
    relative: bool

    @classmethod
    def of(cls, values: pd.DataFrame, *, relative: bool) -> "Errors":
        figures = values[["actual", "value", "low", "high"]]
        figures = np.log(figures) if relative else figures
        errors = figures["value"] - figures["actual"]
        widths = (figures["high"] - figures["low"]).clip(lower=_TINY)
        widths = widths.fillna(widths.median() if widths.count() else 1.0)
        scores = ((errors - errors.median()) / widths).dropna().to_numpy() if errors.count() else np.ones(1)
        return cls(errors.to_numpy(), widths.to_numpy() * max(robust_spread(scores), _TINY), relative)

    def take(self, rows: np.ndarray) -> "Errors":
        """Those of them that have a value."""
        rows = rows & ~np.isnan(self.errors)
        return Errors(self.errors[rows], self.spreads[rows], self.relative)

    def gap(self, others: "Errors", confidence: float) -> Estimate:
        """How much higher these are valued than the others, for their prices."""
        gap = self._level(confidence).minus(others._level(confidence))
        return Estimate(*np.expm1(gap).tolist()) if self.relative else gap

    def apart(self, codes: np.ndarray, chance: float) -> np.ndarray:
        """The codes whose sales err one way beyond chance. One with more sales gets more of the `chance`."""
        pulls = self._pulls(self._centre())
        sales = pd.DataFrame({"pull": pulls, "evidence": pulls / self.spreads, "weight": self.spreads**-2.0})
        each = sales[codes >= 0].groupby(codes[codes >= 0])
        share = each.size() / len(sales)
        spread = np.fmax(each.pull.std(), pulls.std()) * np.sqrt(each.weight.sum() * (1 - share))
        beyond = each.evidence.sum().abs() > -ndtri(chance * share / 2) * spread
        return share.index[beyond & (each.size() >= _LEAST_SALES) & (share <= 0.5)].to_numpy()

    def _pulls(self, centre: float) -> np.ndarray:
        return ((self.errors - centre) / self.spreads).clip(-_PULL, _PULL)

    def _centre(self) -> float:
        centre = float(np.median(self.errors))
        for _ in range(_STEPS):
            centre += (self._pulls(centre) / self.spreads).sum() / (self.spreads**-2.0).sum()
        return centre

    def _level(self, confidence: float) -> Estimate:
        if len(self.errors) < _LEAST_SALES:
            return Estimate(float(np.median(self.errors)) if len(self.errors) else np.nan)
        centre = self._centre()
        pulls = self._pulls(centre)
        slope = np.mean((np.abs(pulls) < _PULL) / self.spreads**2)
        return smooth_estimate(centre, pulls / self.spreads / slope, confidence) if slope else Estimate(centre)
