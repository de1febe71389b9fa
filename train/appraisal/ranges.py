"""Conformal ranges: a small model says how large each home's error tends to be, and validation says by how many
of those errors to reach."""

from dataclasses import dataclass

import numpy as np

from train.config import schema as config
from train.homes import Homes, group_folds
from train.learners.booster import Fit
from train.learners.with_lightgbm import LightGbmModel
from train.state import Saved

_PARAMS = {
    "objective": "gamma",
    "learning_rate": 0.06,
    "num_leaves": 8,
    "min_child_samples": 40,
    "colsample_bytree": 0.5,
}
_FOLDS = 4
_LEAST_ROWS = 150
_GRADES = np.array(list("ABCD"))


@dataclass
class Ranges(Saved):
    """Works on the learners' scale."""

    settings: config.Ranges

    def fit(self, homes: Homes, learners: np.ndarray, values: np.ndarray, errors: np.ndarray) -> "Ranges":
        """Learn from the errors of out-of-sample values."""
        sizes = np.abs(errors)
        self.typical_ = float(max(sizes.mean(), 1e-9))
        self.model_, expected = None, np.full(len(sizes), self.typical_)
        folds = group_folds(homes.groups, _FOLDS, 0)
        if len(sizes) >= _LEAST_ROWS and np.bincount(folds).max() < len(sizes) / 2:
            x = self._inputs(homes, learners, values)
            y = np.clip(sizes / self.typical_, 0.02, 10)
            rounds = int(np.clip(np.sqrt(len(y)), 20, 150))  # few sales support little

            def fitted(rows: np.ndarray) -> LightGbmModel:
                return LightGbmModel.fit(Fit(x[rows], y[rows], _PARAMS, rounds, 0, 1))

            for fold in range(_FOLDS):
                expected[folds == fold] *= fitted(folds != fold).predict(x[folds == fold])
            self.model_ = fitted(folds >= 0)
        ratios = sizes / expected
        self.deviation_ = float(max(np.sqrt(np.mean(np.minimum(ratios, 10) ** 2)), 1e-9))
        self.reaches_ = np.sort(ratios / self.deviation_).astype(np.float32)
        self.widest_ = float(np.quantile(expected, 0.99) * self.deviation_)
        return self

    def deviations(
        self,
        homes: Homes,
        learners: np.ndarray,
        values: np.ndarray,
        added: np.ndarray,
        unlike: np.ndarray | bool = False,
    ) -> np.ndarray:
        """Each home's forecast standard deviation, with that of an error `added` to those that validation saw.

        A home `unlike` the training data gets at least that of the widest 1%.
        """
        relative = self.model_.predict(self._inputs(homes, learners, values)) if self.model_ else np.ones(len(homes))
        usual = relative * self.typical_ * self.deviation_
        return np.hypot(np.where(unlike, np.maximum(usual, self.widest_), usual), added)

    def reach(self, coverage: float | None = None) -> float:
        """How many deviations a range extends each way."""
        rank = int(np.ceil((len(self.reaches_) + 1) * (coverage or self.settings.coverage)))
        return float(self.reaches_[min(rank, len(self.reaches_)) - 1])

    def grades(self, deviations: np.ndarray, unlike: np.ndarray) -> np.ndarray:
        return np.where(unlike, _GRADES[-1], _GRADES[np.searchsorted(self.settings.grades, deviations)])

    def _inputs(self, homes: Homes, learners: np.ndarray, values: np.ndarray) -> np.ndarray:
        disagreement = [learners.std(axis=1), np.abs(learners - values[:, None]).max(axis=1)]
        # The value stands twice, so that sampling columns seldom hides it.
        return np.column_stack([values, values, *disagreement, *homes.numbers.values()]).astype(np.float32)
