"""scikit-learn's random forest and gradient boosting. They have no format but pickle, so their trees go into arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from train.learners.learner import Learner, Task, with_users_params
from train.state import Saved

_WALKS_AT_ONCE = 1_000_000


@dataclass
class Trees(Saved, tag="trees"):
    """A sum of trees. `roots` has an entry for each tree, and the rest for each node. A leaf has no left child."""

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray
    base: float

    @classmethod
    def of(cls, estimators: Sequence[Any], weight: float, base: float) -> "Trees":
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        offsets = np.repeat(roots, sizes)

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name).ravel() for tree in trees])

        def children(name: str) -> np.ndarray:
            return np.where(joined(name) < 0, -1, joined(name) + offsets).astype(np.int32)

        return cls(
            roots=roots,
            left=children("children_left"),
            right=children("children_right"),
            feature=joined("feature").astype(np.int32),
            threshold=joined("threshold"),
            value=joined("value") * weight,
            base=base,
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        step = max(1, _WALKS_AT_ONCE // len(self.roots))
        return self.base + np.concatenate([self._sums(x[start : start + step]) for start in range(0, len(x), step)])

    def _sums(self, x: np.ndarray) -> np.ndarray:
        nodes = np.tile(self.roots, len(x))  # rows x trees, flattened
        walking = np.flatnonzero(self.left[nodes] >= 0)
        while len(walking):
            at = nodes[walking]
            goes_left = x[walking // len(self.roots), self.feature[at]] <= self.threshold[at]
            nodes[walking] = np.where(goes_left, self.left[at], self.right[at])
            walking = walking[self.left[nodes[walking]] >= 0]
        return self.value[nodes].reshape(len(x), -1).sum(axis=1)


@dataclass
class Ensemble(Learner):
    model: Trees

    seeded = True
    cost = 2

    @classmethod
    def estimator(cls) -> Any:
        raise NotImplementedError

    @classmethod
    def trees(cls, fitted: Any) -> Trees:
        raise NotImplementedError

    @classmethod
    def parameter_names(cls) -> Collection[str]:
        return cls.estimator().get_params().keys() - {"init"}

    @classmethod
    def fit(cls, task: Task) -> Self:
        def fitted(params: dict[str, Any]) -> Any:
            return cls.estimator().set_params(**params, random_state=task.seed).fit(task.x, task.target.y)

        model = with_users_params(
            task.settings, lambda: fitted(task.settings.params), lambda: fitted({"n_estimators": 1})
        )
        return cls(cls.trees(model))

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.model.predict(x)


class RandomForest(Ensemble, tag="random forest"):
    @classmethod
    def estimator(cls) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor()

    @classmethod
    def trees(cls, fitted: Any) -> Trees:
        return Trees.of(fitted.estimators_, 1 / len(fitted.estimators_), 0.0)


class GradientBoosting(Ensemble, tag="gradient boosting"):
    @classmethod
    def estimator(cls) -> Any:
        from sklearn.ensemble import GradientBoostingRegressor

        return GradientBoostingRegressor()

    @classmethod
    def trees(cls, fitted: Any) -> Trees:
        return Trees.of(fitted.estimators_.ravel(), fitted.learning_rate, float(fitted.init_.constant_.item()))
