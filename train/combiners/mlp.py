"""A small neural network that corrects the learners' mean."""

import warnings

import numpy as np

from train.combiners.combiner import Combiner


class Mlp(Combiner):
    def learn(self, x: np.ndarray, y: np.ndarray) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        settings = self.settings.mlp
        network = MLPRegressor(
            hidden_layer_sizes=[settings.hidden],
            activation="tanh",
            solver="lbfgs",
            alpha=settings.alpha,
            max_iter=settings.iterations,
            random_state=0,
        )
        self.mean_, self.spread_ = float(x.mean()), float(x.std() or 1)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit((x - self.mean_) / self.spread_, (self.scaled(y) - x.mean(axis=1)) / self.spread_)
        self.layers_, self.biases_ = network.coefs_, network.intercepts_

    def combine(self, x: np.ndarray) -> np.ndarray:
        hidden = np.tanh((x - self.mean_) / self.spread_ @ self.layers_[0] + self.biases_[0])
        return x.mean(axis=1) + self.spread_ * (hidden @ self.layers_[1] + self.biases_[1]).ravel()
