"""Error, bias and coverage of values whose homes then sold, overall or in groups.

A table of values has the columns `actual`, `value`, `low` and `high`, and may have `naive`, a value to beat.
"""

import numpy as np
import pandas as pd

from train.numerics.metrics import METRICS


def value_scores(values: pd.DataFrame, *, relative: bool) -> dict[str, float]:
    """A sale with no value is counted, and is in no score, not even the naive value's.

    With `relative`, the median error and the bias are shares of the actual value.
    """
    valued = values[values["value"].notna()]
    actual = valued["actual"].to_numpy()
    scores = {"sales": len(values), "no_value": len(values) - len(valued)}
    found = scores | _errors(actual, valued["value"].to_numpy(), relative)
    found["coverage"] = float(valued["actual"].between(valued["low"], valued["high"]).mean())
    if "naive" in values:
        naive = _errors(actual, valued["naive"].to_numpy(), relative)
        found |= {f"naive_{name}": score for name, score in naive.items()}
    return found


def score_table(values: pd.DataFrame, labels: pd.Series | np.ndarray, *, relative: bool) -> pd.DataFrame:
    """`value_scores` for each label, in sorted order. `labels` has one for each row."""
    groups = values.groupby(np.asarray(labels))
    return pd.DataFrame.from_dict({label: value_scores(part, relative=relative) for label, part in groups}, "index")


def _errors(actual: np.ndarray, value: np.ndarray, relative: bool) -> dict[str, float]:
    metrics = ("rmsle", "ppe10") if relative else ("rmse", "mae")
    if not len(actual):
        return dict.fromkeys([*metrics, "median_error", "bias"], np.nan)
    errors = value / actual - 1 if relative else value - actual
    found = {name: METRICS[name](actual, value) for name in metrics}
    return found | {"median_error": float(np.median(np.abs(errors))), "bias": float(np.median(errors))}
