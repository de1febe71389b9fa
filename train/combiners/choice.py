"""Fits the combiner that the config names, or picks one by validation."""

import numpy as np
import pandas as pd

from train.combiners.combiner import Mean, RidgeStack, Weighted
from train.combiners.mlp import Mlp
from train.combiners.triad import Triad
from train.config.schema import Config
from train.numerics.metrics import loss, robust_spread
from train.rows.homes import group_folds

AnyCombiner = Mean | Weighted | RidgeStack | Triad | Mlp
COMBINERS: dict[str, type[AnyCombiner]] = {
    "mean": Mean,
    "weighted": Weighted,
    "ridge": RidgeStack,
    "triad": Triad,
    "mlp": Mlp,
}
"""From the simplest."""
_LEAST_ROWS = 20
_BATCHES = 20  # of homes, whose scores give the standard error of any metric
_WILD_SPREADS = 8  # an error this large is the price's fault, and says nothing of which learner to trust


def fit_combiner(
    config: Config,
    predictions: np.ndarray,
    y: np.ndarray,
    folds: np.ndarray,
    groups: np.ndarray,
    *,
    forward: bool = False,
) -> tuple[str, AnyCombiner]:
    """Learn from out-of-sample predictions (rows x learners), each made in one of the `folds`.

    Going `forward`, the best learner changes with the period. So the config's weights count as one more period.
    """
    predictions, errors = _levelled(predictions, y, folds, log=config.target.scale == "log")
    usual = np.abs(errors) <= _WILD_SPREADS * robust_spread(errors)
    predictions, y, folds, groups = (each[usual] for each in (predictions, y, folds, groups))
    name: str = config.combiner.type if len(np.unique(groups)) >= _LEAST_ROWS else "mean"
    if name == "auto":
        name = _choose(config, predictions, y, folds, groups)
    combiner = COMBINERS[name]().fit(predictions, y, config)
    if forward and config.combiner.type == "auto" and name == "weighted":
        periods = len(np.unique(folds))
        combiner.weights_ = (periods * combiner.weights_ + Mean().fit(predictions, y, config).weights_) / (periods + 1)
    return name, combiner


def _levelled(predictions: np.ndarray, y: np.ndarray, folds: np.ndarray, *, log: bool) -> tuple[np.ndarray, np.ndarray]:
    """The predictions without the error that all of a fold's share, and the errors that remain in their mean.

    That error is the market's move since the fold's training sales. The final model knows the move, so a combiner
    that had learned it would add it a second time.
    """
    errors = np.log(y[:, None] / predictions) if log else y[:, None] - predictions
    shared = pd.DataFrame(errors).groupby(folds).transform("median").to_numpy()
    levelled = predictions * np.exp(shared) if log else predictions + shared
    return levelled, (errors - shared).mean(axis=1)


def _choose(config: Config, predictions: np.ndarray, y: np.ndarray, folds: np.ndarray, groups: np.ndarray) -> str:
    """The simplest candidate, unless another is ahead by more than a tie and by more than chance."""
    settings = config.combiner
    if len(np.unique(folds)) < 2:
        folds = group_folds(groups, config.validation.inner_folds, config.seed)
    batches = group_folds(groups, _BATCHES, config.seed + 1)

    def losses(name: str) -> np.ndarray:
        combined = np.empty(len(y))
        for fold in np.unique(folds):
            own = folds == fold
            combined[own] = COMBINERS[name]().fit(predictions[~own], y[~own], config).predict(predictions[own])
        return np.array(
            [loss(config.target.metric, y[batches == at], combined[batches == at]) for at in range(_BATCHES)]
        )

    candidates = {name: losses(name) for name in COMBINERS if name in settings.candidates}
    chosen, *others = candidates
    for name in others:
        gains = candidates[chosen] - candidates[name]
        standard_error = gains.std(ddof=1) / np.sqrt(_BATCHES)
        if gains.mean() > max(settings.tie * candidates[chosen].mean(), settings.evidence * standard_error):
            chosen = name
    return chosen
