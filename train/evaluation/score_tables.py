"""Error, bias and coverage of values whose homes then sold, overall or in groups.

A table of values has the columns `actual`, `value`, `low` and `high`, and may have `naive`, a value to beat.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from train.evaluation.intervals import Estimate, median_estimate, share_estimate
from train.numerics.metrics import METRICS, inside
from train.rows.homes import Arrays

MEDIANS = ("median_error", "bias")
_NEEDED = ("actual", "value", "low", "high")
_WITHIN = {"ppe5": 0.05, "ppe10": 0.1, "ppe20": 0.2}
_FAR = 0.2
_USUAL_ERROR = 0.1


def sale_measures(values: pd.DataFrame | Arrays, *, relative: bool) -> Arrays:
    """For each sale, what it gives to each score that is a median or a share. NaN where it has no part in one.

    With `relative`, the error and the bias are shares of the actual value.
    """
    actual, value, low, high = (np.asarray(values[name], dtype=float) for name in _NEEDED)
    errors = value / actual - 1 if relative else value - actual
    valued = ~np.isnan(errors)
    measures = {"median_error": np.abs(errors), "bias": errors, "coverage": inside(actual, low, high)}
    if relative:
        measures |= {name: np.abs(errors) <= limit for name, limit in _WITHIN.items()}
        measures |= {"over20": errors > _FAR, "under20": errors < -_FAR}
    return {name: np.where(valued, each, np.nan) for name, each in measures.items()} | {"hit_rate": 1.0 * valued}


def estimate_of(measures: pd.DataFrame, name: str, confidence: float) -> Estimate:
    """One score of some `sale_measures`, with its interval."""
    estimate = median_estimate if name in MEDIANS else share_estimate
    return estimate(measures[name].dropna().to_numpy(), confidence)


def error_unit(measures: pd.DataFrame, *, relative: bool) -> float:
    """What a limit such as 3% is a share of. A target with no natural one is taken to err as prices usually do."""
    return 1.0 if relative else float(measures["median_error"].median() / _USUAL_ERROR)


def value_scores(values: pd.DataFrame | Arrays, *, relative: bool) -> dict[str, float]:
    """A sale with no value is counted, and is in no score but the hit rate, not even the naive value's."""
    arrays = _arrays(values)
    unvalued = np.isnan(arrays["value"])
    own = _scores(arrays, relative)
    first = [*(("rmsle", "ppe10") if relative else ("rmse", "mae")), *MEDIANS]
    found: dict[str, float] = {"sales": len(unvalued), "no_value": int(unvalued.sum())}
    found |= {name: own[name] for name in [*first, "coverage"]}
    if "naive" in arrays:
        naive = _scores(arrays | {"value": np.where(unvalued, np.nan, arrays["naive"])}, relative)
        found |= {f"naive_{name}": naive[name] for name in first}
    return found | own


def score_table(values: pd.DataFrame, labels: pd.Series | np.ndarray, *, relative: bool) -> pd.DataFrame:
    """`value_scores` for each label, in sorted order. `labels` has one for each row."""
    return by_label(values, labels, lambda part: value_scores(part, relative=relative))


def by_label(
    values: pd.DataFrame, labels: pd.Series | np.ndarray, figures: Callable[[Arrays], dict[str, float]]
) -> pd.DataFrame:
    """`figures` gets arrays, as a frame for each of some hundred areas would take seconds."""
    arrays = _arrays(values)
    labels = pd.Categorical(labels)
    found = {}
    for code, rows in sorted(pd.Series(labels.codes).groupby(labels.codes).indices.items()):
        if code >= 0:
            found[labels.categories[code]] = figures({name: each[rows] for name, each in arrays.items()})
    return pd.DataFrame.from_dict(found, "index")


def shown_error(error: float, relative: bool) -> str:
    return f"{error:z.1%}" if relative else f"{float(f'{error:.3g}'):z,.12g}"


def _arrays(values: pd.DataFrame | Arrays) -> Arrays:
    return {name: np.asarray(values[name], dtype=float) for name in (*_NEEDED, "naive") if name in values}


def _scores(values: Arrays, relative: bool) -> dict[str, float]:
    found = {}
    for name, each in sale_measures(values, relative=relative).items():
        known = each[~np.isnan(each)]
        summary: Callable[[np.ndarray], float] = np.median if name in MEDIANS else np.mean
        found[name] = float(summary(known)) if len(known) else np.nan
    valued = ~np.isnan(values["value"])
    for name in ("rmsle",) if relative else ("rmse", "mae"):
        found[name] = METRICS[name](values["actual"][valued], values["value"][valued]) if valued.any() else np.nan
    return found
