"""A table of scores as text, for the terminal and for pages."""

import pandas as pd

from train.report.console import HEADINGS, shown_score

_HEADINGS = {
    "trained_on": "Trained on",
    "sales": "Sales",
    "no_value": "No value",
    **{name: HEADINGS[name] for name in ("rmsle", "rmse", "mae")},
    "median_error": "Median error",
    "bias": "Bias",
    "coverage": "Coverage",
    "naive_rmsle": "Naive RMSLE",
    "naive_rmse": "Naive RMSE",
    "naive_median_error": "Naive median",
}
_COUNTS = ("trained_on", "sales", "no_value")


def shown_figure(name: str, figure: float, relative: bool) -> str:
    name = name.removeprefix("naive_")
    if pd.isna(figure):
        return ""
    if name in _COUNTS:
        return f"{figure:,.0f}"
    share = name == "coverage" or (relative and name in ("median_error", "bias"))
    text = f"{figure:z.1%}" if share else shown_score(name, figure)
    return f"+{text}" if name == "bias" and figure > 0 else text


def score_cells(scores: pd.DataFrame, label: str, relative: bool) -> list[list[str]]:
    """The headings, and then a row for each of a `score_table`'s."""
    names = [name for name in _HEADINGS if name in scores and (name != "no_value" or scores[name].any())]
    rows = [[str(key), *(shown_figure(name, row[name], relative) for name in names)] for key, row in scores.iterrows()]
    return [[label, *(_HEADINGS[name] for name in names)], *rows]
