"""Conformal ranges: a small model says how large each home's error tends to be, and validation says how many times
that a range must span."""

from dataclasses import dataclass

import numpy as np

from train.config.schema import RangesSettings
from train.learners.booster import Fit
from train.learners.with_lightgbm import LightGbmModel
from train.rows.homes import Homes, group_folds
from train.state import Saved

# Small random trees, learned slowly, average out what a few sales would otherwise decide. So grades hold on retraining.
_PARAMS = {
    "objective": "gamma",
    "learning_rate": 0.03,
    "num_leaves": 4,
    "extra_trees": True,
    "min_child_samples": 40,
    "colsample_bytree": 0.5,
}
_FOLDS = 4
_LEAST_ROWS = 150
_ROUNDS = (50, 200)
_ROUNDS_A_ROOT = 4  # of the number of sales, as few support little
_RELATIVE_ERRORS = (0.02, 4)  # the bounds on an error that is learned from, as a multiple of the typical one
_WILDEST = 10  # likewise, on one that counts towards the deviation
_DISAGREEMENT = slice(2, 4)  # among the inputs
_WIDEST = 0.99
_GRADES = np.array(list("ABCD"))


@dataclass(frozen=True)
class Estimates:
    """Values, and all that their ranges depend on. Each has an entry for every home, on the learners' scale."""

    homes: Homes
    learners: np.ndarray
    """Homes x learners."""
    values: np.ndarray
    added_variance: np.ndarray
    """Of errors that the calibrating ones lack: the market's drift, and what an empty cell might have held."""
    unlike: np.ndarray

    def take(self, rows: np.ndarray) -> "Estimates":
        arrays = (self.learners, self.values, self.added_variance, self.unlike)
        return Estimates(self.homes.take(rows), *(each[rows] for each in arrays))


@dataclass(frozen=True)
class Interval:
    low: np.ndarray
    high: np.ndarray
    deviation: np.ndarray
    """The forecast standard deviation."""
    grade: np.ndarray


class Ranges(Saved, tag="ranges"):
    settings: RangesSettings
    typical_: float
    """The mean absolute error."""
    model_: LightGbmModel | None
    """Gives a home's expected absolute error as a multiple of that."""
    deviation_: float
    """The standard deviation, as a multiple of the expected absolute error."""
    scores_: np.ndarray
    """The calibrating errors, sorted, each in its own deviations."""
    widest_: float

    def __init__(self, settings: RangesSettings) -> None:
        self.settings = settings

    def fit(self, estimates: Estimates, errors: np.ndarray) -> "Ranges":
        """Learn from the errors of out-of-sample values."""
        sizes = np.abs(errors)
        self.typical_ = float(max(sizes.mean(), 1e-9))
        self.model_ = None
        expected = np.full(len(sizes), self.typical_)
        folds = group_folds(estimates.homes.groups, _FOLDS, 0)
        if len(sizes) >= _LEAST_ROWS and np.bincount(folds).max() < len(sizes) / 2:
            x = _inputs(estimates)
            x[:, _DISAGREEMENT] = 0  # it changes with every fit, and narrows no range. Models of format 1 read it
            y = np.clip(sizes / self.typical_, *_RELATIVE_ERRORS)
            rounds = int(np.clip(_ROUNDS_A_ROOT * np.sqrt(len(y)), *_ROUNDS))

            def fitted(rows: np.ndarray) -> LightGbmModel:
                return LightGbmModel.fit(Fit(x[rows], y[rows], _PARAMS, rounds, 0, 1))

            for fold in range(_FOLDS):
                expected[folds == fold] *= fitted(folds != fold).predict(x[folds == fold])
            self.model_ = fitted(folds >= 0)
        ratios = sizes / expected
        self.deviation_ = float(max(np.sqrt(np.mean(np.minimum(ratios, _WILDEST) ** 2)), 1e-9))
        self.scores_ = np.sort(ratios / self.deviation_).astype(np.float32)
        self.widest_ = float(np.quantile(expected, _WIDEST) * self.deviation_)
        return self

    def interval(self, estimates: Estimates, coverage: float | None = None) -> Interval:
        """The one range: that which the report tests, and that which is shipped."""
        deviation = np.full(len(estimates.values), self.typical_ * self.deviation_)
        if self.model_:
            deviation *= self.model_.predict(_inputs(estimates))
        deviation = np.where(estimates.unlike, np.maximum(deviation, self.widest_), deviation)
        deviation = np.sqrt(deviation**2 + estimates.added_variance)
        half_width = self._score_at(coverage or self.settings.coverage) * deviation
        grade = np.where(estimates.unlike, _GRADES[-1], _GRADES[np.searchsorted(self.settings.grades, deviation)])
        return Interval(estimates.values - half_width, estimates.values + half_width, deviation, grade)

    def _score_at(self, coverage: float) -> float:
        """Beyond the largest error seen, the tail is taken to be exponential."""
        seen = len(self.scores_)
        rank = int(np.ceil((seen + 1) * coverage))
        if rank <= seen:
            return float(self.scores_[rank - 1])
        return float(self.scores_[-1] * -np.log1p(-coverage) / np.log(seen + 1))


def _inputs(estimates: Estimates) -> np.ndarray:
    """Homes x features. The value stands twice, so that sampling columns seldom hides it."""
    values = estimates.values
    disagreement = [estimates.learners.std(axis=1), np.abs(estimates.learners - values[:, None]).max(axis=1)]
    return np.column_stack([values, values, *disagreement, *estimates.homes.numbers.values()]).astype(np.float32)
