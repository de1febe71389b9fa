"""A ridge on the columns. Its value gives trees the smooth part, and its residuals are what later steps explain."""

import numpy as np

from train.features.step import Step, Target
from train.features.views import LinearView
from train.numerics.ridge import RidgeProblem, out_of_fold
from train.rows.homes import Homes

BASELINE = "baseline"
LOCAL_BASELINE = "nearest and baseline"
"""The baseline with its neighbours' residual added, where there are places."""
_CLIPPED_SPREADS = 3


def baseline_value(homes: Homes) -> np.ndarray:
    return homes.signals.get(LOCAL_BASELINE, homes.signals[BASELINE])


def baseline_residuals(homes: Homes, target: Target) -> np.ndarray:
    """What the columns and the neighbours leave unexplained, out of fold."""
    return target.y - baseline_value(homes)


def clipped_residuals(homes: Homes, target: Target) -> np.ndarray:
    """Centred, and with the few largest pulled in."""
    residuals = baseline_residuals(homes, target)
    limit = _CLIPPED_SPREADS * residuals.std()
    return np.clip(residuals - residuals.mean(), -limit, limit)


class Baseline(Step, tag="baseline"):
    view_: LinearView
    weights_: np.ndarray
    intercept_: float

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        self.view_ = LinearView(with_signals=False).fit(homes)
        x = self.view_.transform(homes)
        ridge = RidgeProblem.of(x, target.y)
        alpha = ridge.best_alpha()
        self.weights_, self.intercept_ = ridge.solve(alpha)
        return homes.with_signals({BASELINE: out_of_fold(x, target.y, target.folds, alpha)}, "estimate")

    def transform(self, homes: Homes) -> Homes:
        baseline = self.view_.transform(homes) @ self.weights_ + self.intercept_
        return homes.with_signals({BASELINE: baseline}, "estimate")
