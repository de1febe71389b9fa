"""The report's charts, as images to put inside the page."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from matplotlib.figure import Figure

from train.report.page import amount, data_uri

_INK = "#1f5f8b"
_GREY = "#8a949c"
_MOST_POINTS = 6_000
_MOST_LABELS = 8
_FLAT = (5.2, 3.1)
_SMALL = (3.5, 2.7)


def _chart(draw: Callable[[Any], None], x_label: str, y_label: str, size: tuple[float, float] = (5.2, 3.8)) -> str:
    figure = Figure(figsize=size, dpi=130)
    figure.subplots_adjust(0.19, 0.15, 0.94, 0.97)
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
    axes.set_xlabel(x_label, fontsize=9)
    axes.set_ylabel(y_label, fontsize=9)
    draw(axes)
    figure.savefig(stream := io.BytesIO(), format="png", metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    return data_uri(stream.getvalue(), "png")


def _sample(size: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(size)[:_MOST_POINTS]


def _amounts(axis: Any, values: np.ndarray, *, log: bool) -> None:
    if log and values.max() > 4 * values.min():
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if values.max() < 60 * values.min() else (1,)))
        axis.set_minor_locator(ticker.NullLocator())
    else:
        axis.set_major_locator(ticker.MaxNLocator(5))
    axis.set_major_formatter(lambda value, _: amount(value))


def _dots(axes: Any, x: np.ndarray, y: np.ndarray) -> None:
    rows = _sample(len(x))
    axes.plot(x[rows], y[rows], ".", color=_INK, markersize=3, alpha=0.25 if len(rows) > 1_500 else 0.55)


def against_actual(actual: np.ndarray, predicted: np.ndarray, *, log: bool) -> str:
    def draw(axes: Any) -> None:
        _dots(axes, actual, predicted)
        axes.plot(*[[actual.min(), actual.max()]] * 2, color=_GREY, linewidth=1)
        _amounts(axes.xaxis, actual, log=log)
        _amounts(axes.yaxis, actual, log=log)

    return _chart(draw, "Actual", "Predicted")


def residuals(predicted: np.ndarray, errors: np.ndarray, *, log: bool) -> str:
    def draw(axes: Any) -> None:
        _dots(axes, predicted, errors)
        axes.axhline(0, color=_GREY, linewidth=1)
        _amounts(axes.xaxis, predicted, log=log)
        limit = 1.2 * np.quantile(np.abs(errors), 0.99) or 1
        axes.set_ylim(max(-limit, -1) if log else -limit, limit)
        if log:
            axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))

    return _chart(draw, "Predicted", "Too high (+) or too low (−) by")


def distribution(y: np.ndarray, *, log: bool) -> str:
    def draw(axes: Any) -> None:
        axes.hist(y, np.geomspace(y.min(), y.max(), 41) if log else 40, color=_INK)
        _amounts(axes.xaxis, y, log=log)

    return _chart(draw, "Actual", "Rows")


def market_index(index: pd.DataFrame, label: str) -> str:
    def draw(axes: Any) -> None:
        known = int((~index.forecast).sum())
        axes.plot(index.date[:known], index["index"][:known], color=_INK)
        axes.plot(index.date[known - 1 :], index["index"][known - 1 :], "--", color=_GREY)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))

    return _chart(draw, "Date of sale", label)


def error_map(kilometres: np.ndarray, errors: np.ndarray, *, log: bool) -> str:
    def draw(axes: Any) -> None:
        rows = _sample(len(errors))
        limit = np.quantile(np.abs(errors), 0.9)
        dots = axes.scatter(
            *kilometres[rows, ::-1].T, c=errors[rows], s=6, cmap="coolwarm", vmin=-limit, vmax=limit, linewidths=0
        )
        low, high = np.quantile(kilometres, [0.002, 0.998], axis=0)
        axes.set(aspect="equal", xlim=(low[1] - 0.5, high[1] + 0.5), ylim=(low[0] - 0.5, high[0] + 0.5))
        scale = axes.figure.colorbar(dots, format=ticker.PercentFormatter(1, decimals=0) if log else None)
        scale.ax.tick_params(labelsize=8)

    return _chart(draw, "Kilometres east", "Kilometres north")


def _groups(axes: Any, scores: pd.Series, *, percent: bool) -> None:
    """Draws the model's scores, with their labels evenly spaced along the bottom."""
    at = np.arange(len(scores))
    axes.plot(at, scores, "o-", color=_INK, markersize=4, label="Model", zorder=3)
    labelled = at[:: 1 + (len(at) - 1) // _MOST_LABELS]
    axes.set_xticks(labelled, [str(label) for label in scores.index[labelled]])
    if max(len(str(label)) for label in scores.index) * len(labelled) > 56:
        axes.figure.autofmt_xdate(rotation=30)
    axes.set_xlim(-0.5, len(at) - 0.5)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda value, _: f"{round(100 * value, 6):zg}%" if percent else f"{value:z,.7g}")
    axes.grid(axis="y", color=_GREY, alpha=0.2)
    axes.figure.set_layout_engine("tight", pad=0.4)


def _legend(axes: Any) -> None:
    axes.legend(fontsize=8, frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.98))


def score_by_group(model: pd.Series, other: pd.Series, across: str, *, percent: bool, small: bool) -> str:
    def draw(axes: Any) -> None:
        _groups(axes, model, percent=percent)
        if other.notna().any():
            marker = "o" if other.nunique() > 1 else ""
            axes.plot(other.to_numpy(), f"{marker}--", color=_GREY, markersize=3, linewidth=1, label=other.name)
        axes.axhline(0, color=_GREY, linewidth=0.8)
        _legend(axes)

    return _chart(draw, across, "", _SMALL if small else _FLAT)


def coverage_by_group(coverage: pd.Series, sales: pd.Series, promised: float, across: str, *, small: bool) -> str:
    """The band holds 95% of what true ranges would give on so many sales, if their errors were independent."""
    from scipy.stats import binom

    def draw(axes: Any) -> None:
        _groups(axes, coverage, percent=True)
        low, high = np.array(binom.interval(0.95, sales, promised)) / sales.to_numpy()
        axes.bar(range(len(low)), high - low, 1, low, color=_GREY, alpha=0.2, label="Chance")
        axes.axhline(promised, color=_GREY, linewidth=1)
        axes.set_ylim(min(low.min(), coverage.min(), promised - 0.1) - 0.02, 1.005)
        _legend(axes)

    return _chart(draw, across, "", _SMALL if small else _FLAT)
