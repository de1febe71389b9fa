"""Charts of a table of scores, with their captions."""

from collections.abc import Sequence

import pandas as pd

from train.report import charts

_LEAST_DRAWN = 15  # a month or a grade with fewer sales would draw the eye to chance
_IN_A_ROW = ("median_error", "bias", "coverage")
_CAPTIONS = {
    "median_error": ("Median error", "Half the errors are smaller than this."),
    "rmsle": ("RMSLE", "Large misses count for more here."),
    "rmse": ("RMSE", "Large misses count for more here."),
    "bias": ("Bias", "Above zero, the typical value was too high."),
    "coverage": ("Coverage", "The share of sales inside their range."),
}


def score_charts(
    scores: pd.DataFrame,
    across: str,
    relative: bool,
    coverage: float,
    *,
    beside: pd.DataFrame,
    beside_name: str,
    names: Sequence[str] = _IN_A_ROW,
    least_sales: int = _LEAST_DRAWN,
) -> list[tuple[str, str, str]]:
    """None for a single group, which its row of the table shows as well. `beside` has scores to compare with."""
    valued = scores.sales - scores.no_value
    scores = scores[valued >= least_sales]
    if len(scores) < 2:
        return []
    small = len(names) == len(_IN_A_ROW)
    beside = beside.reindex(scores.index, columns=names)
    drawn = []
    for name in names:
        if name == "coverage":
            image = charts.coverage_by_group(scores.coverage, valued[scores.index], coverage, across, small=small)
        else:
            other = beside[name].astype(float).rename(beside_name)
            image = charts.score_by_group(
                scores[name], other, across, percent=relative and name != "rmsle", small=small
            )
        drawn.append((*_CAPTIONS[name], image))
    return drawn
