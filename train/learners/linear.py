"""Ridge and ElasticNet."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from train.config.schema import LearnerSettings
from train.learners.learner import Learner, Task, bad_params, with_users_params
from train.numerics.ridge import RidgeProblem

_ELASTIC_ALPHA = 0.001  # scikit-learn's own alpha of 1 would set every weight to 0 on the log scale


@dataclass
class Linear(Learner):
    weights: np.ndarray
    intercept: float

    cost = 0.1

    @classmethod
    def view(cls, settings: LearnerSettings) -> str:
        return "linear"

    def predict(self, x: Any) -> np.ndarray:
        return x @ self.weights + self.intercept


class Ridge(Linear, tag="ridge"):
    @classmethod
    def parameter_names(cls) -> Collection[str]:
        return ["alpha"]

    @classmethod
    def check(cls, settings: LearnerSettings) -> None:
        super().check(settings)
        alpha = settings.params.get("alpha", "auto")
        if alpha != "auto" and not (isinstance(alpha, int | float) and alpha >= 0):
            raise bad_params(settings, "alpha must be auto, or 0 or more")

    @classmethod
    def fit(cls, task: Task) -> Self:
        alpha = task.settings.params.get("alpha", "auto")
        return cls(*RidgeProblem.of(task.x, task.target.y).solve(None if alpha == "auto" else float(alpha)))


class ElasticNet(Linear, tag="elastic net"):
    @classmethod
    def parameter_names(cls) -> Collection[str]:
        return ["alpha", "l1_ratio", "max_iter", "tol"]

    @classmethod
    def fit(cls, task: Task) -> Self:
        from scipy.sparse import csr_array
        from sklearn import exceptions, linear_model

        shared = task.x
        x = csr_array((shared.data, shared.indices.astype(np.int32), shared.indptr.astype(np.int32)), shared.shape)

        def fitted(params: dict[str, Any]) -> Any:
            with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
                return linear_model.ElasticNet(**{"alpha": _ELASTIC_ALPHA} | params).fit(x, task.target.y)

        model = with_users_params(task.settings, lambda: fitted(task.settings.params), lambda: fitted({"max_iter": 1}))
        return cls(model.coef_, float(model.intercept_))
