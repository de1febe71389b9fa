"""A ridge on the columns. Its value gives trees the smooth part, and its errors are what later steps explain."""

import numpy as np

from train.features.step import Lesson, Step
from train.homes import Homes
from train.numerics.ridge import LinearInputs, Moments, out_of_fold

BASELINE = "baseline"
LOCAL_BASELINE = "nearest and baseline"
"""The baseline with its neighbours' error added, where there are places."""


def baseline_errors(homes: Homes, lesson: Lesson) -> np.ndarray:
    """What the columns and the neighbours leave unexplained, out of fold."""
    return lesson.y - homes.signals.get(LOCAL_BASELINE, homes.signals[BASELINE])


class Baseline(Step):
    def fit_transform(self, homes: Homes, lesson: Lesson) -> Homes:
        self.inputs_ = LinearInputs(signals=False).fit(homes)
        x = self.inputs_.transform(homes)
        moments = Moments.of(x, lesson.y)
        alpha = moments.best_alpha()
        self.weights_, self.intercept_ = moments.solve(alpha)
        return homes.with_signals({BASELINE: out_of_fold(x, lesson.y, lesson.folds, alpha)})

    def transform(self, homes: Homes) -> Homes:
        return homes.with_signals({BASELINE: self.inputs_.transform(homes) @ self.weights_ + self.intercept_})
