"""What validation found. A model keeps it, so that later sales can be held against it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from train.numerics import metrics
from train.state import Saved


@dataclass
class Promise(Saved, tag="promise"):
    """Each array has an entry for every sale that was valued out of sample, in the target's units."""

    scheme: str
    sales: np.ndarray
    """Where each stands among the training sales, in order of date; -1 where that is not known."""
    actual: np.ndarray
    value: np.ndarray
    low: np.ndarray
    """Of a range that other sales calibrated. Where there was none, this and `high` are NaN, and the grade is ""."""
    high: np.ndarray
    grade: np.ndarray

    @property
    def values(self) -> pd.DataFrame:
        """As the score tables take them."""
        return pd.DataFrame({name: getattr(self, name) for name in ("actual", "value", "low", "high", "grade")})

    @property
    def scores(self) -> dict[str, float]:
        return metrics.scores(self.actual, self.value)

    @property
    def coverage(self) -> float | None:
        inside = metrics.inside(self.actual, self.low, self.high)
        return None if np.isnan(inside).all() else float(np.nanmean(inside))

    def summary(self) -> dict[str, Any]:
        return {"scheme": self.scheme, "sales": len(self.actual), "scores": self.scores, "coverage": self.coverage}
