"""A small neural network that corrects the learners' mean."""

import warnings

import numpy as np

from train.combiners.combiner import Combiner
from train.config.schema import Config


class Mlp(Combiner, tag="mlp combiner"):
    mean_: float
    spread_: float
    layers_: list[np.ndarray]
    """Learners x hidden, then hidden x 1."""
    biases_: list[np.ndarray]

    def learn(self, x: np.ndarray, y: np.ndarray, config: Config) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        settings = config.combiner.mlp
        network = MLPRegressor(
            hidden_layer_sizes=[settings.hidden],
            activation="tanh",
            solver="lbfgs",
            alpha=settings.alpha,
            max_iter=settings.iterations,
            random_state=0,
        )
        self.mean_ = float(x.mean())
        self.spread_ = float(x.std() or 1)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit((x - self.mean_) / self.spread_, (self.scaled(y) - x.mean(axis=1)) / self.spread_)
        self.layers_ = network.coefs_
        self.biases_ = network.intercepts_

    def combine(self, x: np.ndarray) -> np.ndarray:
        hidden = np.tanh((x - self.mean_) / self.spread_ @ self.layers_[0] + self.biases_[0])
        return x.mean(axis=1) + self.spread_ * (hidden @ self.layers_[1] + self.biases_[1]).ravel()
