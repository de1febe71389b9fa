"""Scores of predictions against actual values."""

from collections.abc import Callable

import numpy as np

Metric = Callable[[np.ndarray, np.ndarray], float]


def _rmse(actual: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((actual - predicted) ** 2)))


METRICS: dict[str, Metric] = {
    "rmsle": lambda actual, predicted: _rmse(np.log1p(actual), np.log1p(np.maximum(predicted, 0))),
    "rmse": _rmse,
    "mae": lambda actual, predicted: float(np.mean(np.abs(actual - predicted))),
    "r2": lambda actual, predicted: float(1 - _rmse(actual, predicted) ** 2 / actual.var()) if actual.var() else 0.0,
    "mdape": lambda actual, predicted: float(np.median(np.abs(predicted / actual - 1))),
    "ppe10": lambda actual, predicted: float(np.mean(np.abs(predicted / actual - 1) <= 0.1)),
}
POSITIVE_ONLY = {"rmsle", "mdape", "ppe10"}
_HIGHER_IS_BETTER = {"r2", "ppe10"}


def loss(metric: str, actual: np.ndarray, predicted: np.ndarray) -> float:
    """A metric turned so that lower is better and 0 is perfect."""
    score = METRICS[metric](actual, predicted)
    return 1 - score if metric in _HIGHER_IS_BETTER else score


def scores(actual: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    usable = [name for name in METRICS if actual.min() > 0 or name not in POSITIVE_ONLY]
    return {name: METRICS[name](actual, predicted) for name in usable}


def inside(actual: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """1 within the range, 0 outside it, and NaN where there is none."""
    return np.where(np.isnan(low), np.nan, (low <= actual) & (actual <= high))


def robust_spread(errors: np.ndarray) -> float:
    """A standard deviation that the worst tenth of the errors cannot move."""
    return float(np.quantile(np.abs(errors), 0.9) / 1.645)
