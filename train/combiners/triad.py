"""Triad: scale each model, then join them in pairs, layer by layer, each pair through one linear neuron."""

from collections.abc import Callable

import numpy as np

from train.combiners.combiner import Combiner
from train.config.schema import Config
from train.numerics.metrics import loss

Objective = Callable[[np.ndarray], float]
_MULTIPLIERS = (0.5, 2.0)
# Two models' errors are so alike that the score is a narrow valley. Steps go along it and across it, the sum and
# the difference of the weights, since plain steps would only bounce between its walls.
_AXES = np.array([[0.5, 0.5], [1.0, -1.0]])


class Triad(Combiner, tag="triad combiner"):
    multipliers_: np.ndarray

    def learn(self, x: np.ndarray, y: np.ndarray, config: Config) -> None:
        settings = config.combiner.triad
        metric = config.target.metric if settings.metric == "auto" else settings.metric

        def objective(combined: np.ndarray) -> float:
            return loss(metric, y, self.unscaled(combined))

        self.multipliers_ = np.array([_best_multiplier(column, objective) for column in x.T])
        # Neurons are linear, so each is held as its weights on the models.
        layer = list(np.diag(self.multipliers_))
        while len(layer) > 1:
            pairs = [np.array(layer[at : at + 2]) for at in range(0, len(layer) - 1, 2)]
            neurons = [_descend(x @ pair.T, objective, settings.step, settings.iterations) @ pair for pair in pairs]
            layer = neurons + layer[2 * len(pairs) :]  # an odd one out joins the next layer
        self.weights_ = layer[0]


def _best_multiplier(column: np.ndarray, objective: Objective) -> float:
    from scipy.optimize import minimize_scalar

    found = minimize_scalar(lambda multiplier: objective(multiplier * column), bounds=_MULTIPLIERS, method="bounded")
    return float(found.x) if found.fun < objective(column) else 1.0


def _descend(pair: np.ndarray, objective: Objective, step: float, iterations: int) -> np.ndarray:
    """Weights for `pair`, rows x 2: fixed steps against the sign of a numerical gradient, until a place recurs."""

    def weights(place: np.ndarray) -> np.ndarray:
        return 0.5 + step * place @ _AXES

    seen: dict[tuple[float, ...], float] = {}

    def score(place: np.ndarray) -> float:
        if tuple(place) not in seen:
            seen[tuple(place)] = objective(pair @ weights(place))
        return seen[tuple(place)]

    place = np.zeros(2)
    visited = set()
    score(place)
    for _ in range(iterations):
        visited.add(tuple(place))
        place = place - np.sign([score(place + nudge) - score(place - nudge) for nudge in np.eye(2)])
        if tuple(place) in visited:
            break
    # One model alone is a candidate too, so a neuron is never worse than its better input.
    candidates = [weights(np.array(min(seen, key=seen.__getitem__))), *np.eye(2)]
    return min(candidates, key=lambda candidate: objective(pair @ candidate))
