"""Ridge and ElasticNet."""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np

from train.compute.scheduler import Workers
from train.features.step import Lesson
from train.homes import Homes
from train.learners.learner import Learner
from train.numerics.ridge import LinearInputs, Moments


class Linear(Learner):
    """Has no randomness, so one fit stands for every seed."""

    def solve(self, x: Any, y: np.ndarray) -> tuple[np.ndarray, float]:
        raise NotImplementedError

    def fit(self, homes: Homes, lesson: Lesson, seeds: list[int], workers: Workers) -> None:
        self.inputs_ = LinearInputs().fit(homes)
        self.weights_, self.intercept_ = workers.run(lambda: self.solve(self.inputs_.transform(homes), lesson.y))

    def predict(self, homes: Homes) -> np.ndarray:
        return self.inputs_.transform(homes) @ self.weights_ + self.intercept_


class Ridge(Linear):
    def parameter_names(self) -> Collection[str]:
        return ["alpha"]

    def solve(self, x: Any, y: np.ndarray) -> tuple[np.ndarray, float]:
        moments, alpha = Moments.of(x, y), self.settings.params.get("alpha", "auto")
        if alpha != "auto" and float(alpha) < 0:
            raise ValueError("alpha must be auto, or 0 or more")
        return moments.solve(moments.best_alpha() if alpha == "auto" else float(alpha))


class ElasticNet(Linear):
    def parameter_names(self) -> Collection[str]:
        return ["alpha", "l1_ratio", "max_iter", "tol"]

    def solve(self, x: Any, y: np.ndarray) -> tuple[np.ndarray, float]:
        from sklearn import exceptions, linear_model

        warnings.filterwarnings("ignore", category=exceptions.ConvergenceWarning)
        x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
        # scikit-learn's own alpha of 1 would set every weight to 0 on the log scale.
        model = linear_model.ElasticNet(**{"alpha": 0.001} | self.settings.params).fit(x, y)
        return model.coef_, float(model.intercept_)
