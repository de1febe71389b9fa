"""What every combiner does, and the simple ones."""

from typing import Self

import numpy as np

from train.config.schema import Config
from train.state import Saved


class Combiner(Saved):
    """Takes rows x learners, and works on their values in logs or as they are."""

    log_: bool
    unit_: float
    """In logs, prices are taken relative to the typical one; as they are, in units of it."""
    weights_: np.ndarray
    intercept_: float

    def fit(self, predictions: np.ndarray, y: np.ndarray, config: Config) -> Self:
        self.log_ = config.combiner.scale == "log" and config.target.scale == "log"
        self.unit_ = float(np.exp(np.log(y).mean()) if self.log_ else np.abs(y).mean() or 1)
        self.weights_ = np.full(predictions.shape[1], 1 / predictions.shape[1])
        self.intercept_ = 0.0
        self.learn(self.scaled(predictions), y, config)
        return self

    def learn(self, x: np.ndarray, y: np.ndarray, config: Config) -> None:
        """Set the weights from scaled predictions and the unscaled target."""

    def combine(self, x: np.ndarray) -> np.ndarray:
        return x @ self.weights_ + self.intercept_

    def predict(self, predictions: np.ndarray) -> np.ndarray:
        combined = self.unscaled(self.combine(self.scaled(predictions)))
        lowest = predictions.min(axis=1)
        return np.where(lowest > 0, np.maximum(combined, lowest / 2), combined)  # an intercept makes no price negative

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log(values / self.unit_) if self.log_ else values / self.unit_

    def unscaled(self, values: np.ndarray) -> np.ndarray:
        return (np.exp(values) if self.log_ else values) * self.unit_


class Mean(Combiner, tag="mean combiner"):
    """With the weights that the config gives the learners."""

    def learn(self, x: np.ndarray, y: np.ndarray, config: Config) -> None:
        weights = np.array([learner.weight for learner in config.learners])
        self.weights_ = weights / weights.sum()


class Weighted(Combiner, tag="weighted combiner"):
    """Weights of 0 or more that add up to 1, so that a value always lies among the learners' own."""

    def learn(self, x: np.ndarray, y: np.ndarray, config: Config) -> None:
        from scipy.optimize import nnls

        errors = x - self.scaled(y)[:, None]
        errors /= np.linalg.norm(errors) or 1
        # The last row asks for a sum of 1. Falling short of it scales every weight alike.
        weights = nnls(np.vstack([errors, np.ones(x.shape[1])]), np.append(np.zeros(len(y)), 1))[0]
        self.weights_ = weights / weights.sum()


class RidgeStack(Combiner, tag="ridge combiner"):
    def learn(self, x: np.ndarray, y: np.ndarray, config: Config) -> None:
        from sklearn.linear_model import Ridge

        settings = config.combiner.ridge
        model = Ridge(settings.alpha, positive=settings.positive, tol=1e-8).fit(x, self.scaled(y))
        self.weights_ = model.coef_
        self.intercept_ = float(model.intercept_)
