"""Fits the combiner that the config names, or picks one by validation."""

import numpy as np

from train.combiners.combiner import Combiner, Mean, RidgeStack
from train.combiners.mlp import Mlp
from train.combiners.triad import Triad
from train.config import Config
from train.features.wild_targets import robust_spread
from train.metrics import loss

COMBINERS: dict[str, type[Combiner]] = {"mean": Mean, "ridge": RidgeStack, "triad": Triad, "mlp": Mlp}
"""From the simplest."""
_LEAST_ROWS = 20
_WILD_SPREADS = 8  # an error this large is the price's fault, and says nothing of which learner to trust


def make_combiner(name: str, config: Config) -> Combiner:
    log = config.combiner.scale == "log" and config.target.scale == "log"
    return COMBINERS[name](config.combiner, config.target.metric, log)


def fit_combiner(config: Config, predictions: np.ndarray, y: np.ndarray, folds: np.ndarray) -> tuple[str, Combiner]:
    """Learn from out-of-sample predictions. `folds` splits those rows again, for `auto` to choose by."""
    scale = np.log if config.target.scale == "log" else np.asarray
    errors = scale(y) - scale(predictions).mean(axis=1)
    usual = np.abs(errors) <= _WILD_SPREADS * robust_spread(errors)
    predictions, y, folds = predictions[usual], y[usual], folds[usual]
    name: str = config.combiner.type if len(y) >= _LEAST_ROWS else "mean"
    if name == "auto":
        losses = {
            candidate: _validated(candidate, config, predictions, y, folds)
            for candidate in COMBINERS
            if candidate in config.combiner.candidates
        }
        name = next(each for each, value in losses.items() if value <= min(losses.values()) * (1 + config.combiner.tie))
    return name, make_combiner(name, config).fit(predictions, y)


def _validated(name: str, config: Config, predictions: np.ndarray, y: np.ndarray, folds: np.ndarray) -> float:
    if len(np.unique(folds)) < 2:
        return 0.0
    combined = np.empty(len(y))
    for fold in np.unique(folds):
        own = folds == fold
        combined[own] = make_combiner(name, config).fit(predictions[~own], y[~own]).predict(predictions[own])
    return loss(config.target.metric, y, combined)
