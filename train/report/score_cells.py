"""A table of scores as text, for the terminal and for pages."""

from collections.abc import Iterable

import pandas as pd

from train.evaluation.score_tables import MEDIANS, shown_error

HEADINGS = {
    "trained_on": "Trained on",
    "sales": "Sales",
    "no_value": "No value",
    "hit_rate": "Hit rate",
    "rmsle": "RMSLE",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R2",
    "mdape": "MdAPE",
    "median_error": "Median error",
    "bias": "Bias",
    "ppe5": "PPE5",
    "ppe10": "PPE10",
    "ppe20": "PPE20",
    "over20": "Over by 20%",
    "under20": "Under by 20%",
    "coverage": "Coverage",
    "naive_rmsle": "Naive RMSLE",
    "naive_rmse": "Naive RMSE",
    "naive_median_error": "Naive median",
}
FULL = ("sales", "hit_rate", "rmsle", "rmse", "mae", *MEDIANS, "ppe5", "ppe10", "ppe20", "over20", "coverage")
BESIDE_NAIVE = (
    *("trained_on", "sales", "no_value", "rmsle", "rmse", "mae", *MEDIANS, "coverage"),
    *("naive_rmsle", "naive_rmse", "naive_median_error"),
)
_COUNTS = ("trained_on", "sales", "no_value")
_SHARES = ("mdape", "ppe5", "ppe10", "ppe20", "over20", "under20", "coverage", "hit_rate")


def shown_score(metric: str, value: float) -> str:
    if metric in _SHARES:
        return f"{value:z.1%}"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.4f}"


def shown_figure(name: str, figure: float, relative: bool, *, signed: bool = False) -> str:
    name = name.removeprefix("naive_")
    if pd.isna(figure):
        return ""
    if name in _COUNTS:
        return f"{figure:,.0f}"
    text = shown_error(figure, relative) if name in MEDIANS else shown_score(name, figure)
    return f"+{text}" if (signed or name == "bias") and figure > 0 and text.strip("0.%") else text


def score_cells(scores: pd.DataFrame, label: str, relative: bool, wanted: Iterable[str]) -> list[list[str]]:
    """The headings, and then a row for each of a `score_table`'s."""
    names = [name for name in wanted if name in scores and (name != "no_value" or scores[name].any())]
    rows = [[str(key), *(shown_figure(name, row[name], relative) for name in names)] for key, row in scores.iterrows()]
    return [[label, *(HEADINGS[name] for name in names)], *rows]
