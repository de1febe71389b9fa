"""scikit-learn's random forest and gradient boosting. They have no format but pickle, so their trees go into arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from train.compute.scheduler import Workers
from train.features.step import Lesson
from train.homes import Homes
from train.learners.learner import Learner, tree_inputs
from train.state import Saved

_WALKS_AT_ONCE = 1_000_000


@dataclass
class Trees(Saved):
    """A sum of trees. A leaf has no left child."""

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
        left, right, feature, threshold, value = (
            np.concatenate([getattr(tree, name).ravel() for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        left, right = (
            np.where(side < 0, -1, side + np.repeat(roots, sizes)).astype(np.int32) for side in (left, right)
        )
        return cls(roots, left, right, feature.astype(np.int32), threshold, value * weight, base)

    def predict(self, x: np.ndarray) -> np.ndarray:
        step = max(1, _WALKS_AT_ONCE // len(self.roots))
        return self.base + np.concatenate([self._sums(x[start : start + step]) for start in range(0, len(x), step)])

    def _sums(self, x: np.ndarray) -> np.ndarray:
        nodes = np.tile(self.roots, len(x))
        walking = np.flatnonzero(self.left[nodes] >= 0)
        while len(walking):
            at = nodes[walking]
            goes_left = x[walking // len(self.roots), self.feature[at]] <= self.threshold[at]
            nodes[walking] = np.where(goes_left, self.left[at], self.right[at])
            walking = walking[self.left[nodes[walking]] >= 0]
        return self.value[nodes].reshape(len(x), -1).sum(axis=1)


class Ensemble(Learner):
    def estimator(self) -> Any:
        raise NotImplementedError

    def trees(self, fitted: Any) -> Trees:
        raise NotImplementedError

    def parameter_names(self) -> Collection[str]:
        return self.estimator().get_params().keys() - {"init"}

    def fit(self, homes: Homes, lesson: Lesson, seeds: list[int], workers: Workers) -> None:
        x = tree_inputs(homes)

        def fit_seed(seed: int) -> Trees:
            return self.trees(self.estimator().set_params(**self.settings.params, random_state=seed).fit(x, lesson.y))

        self.models_ = workers.map(fit_seed, seeds)

    def predict(self, homes: Homes) -> np.ndarray:
        x = tree_inputs(homes)
        return np.mean([model.predict(x) for model in self.models_], axis=0)


class RandomForest(Ensemble):
    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor()

    def trees(self, fitted: Any) -> Trees:
        return Trees.of(fitted.estimators_, 1 / len(fitted.estimators_), 0.0)


class GradientBoosting(Ensemble):
    def estimator(self) -> Any:
        from sklearn.ensemble import GradientBoostingRegressor

        return GradientBoostingRegressor()

    def trees(self, fitted: Any) -> Trees:
        return Trees.of(fitted.estimators_.ravel(), fitted.learning_rate, float(fitted.init_.constant_.item()))
