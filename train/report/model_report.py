"""report.html: how good a model is, for a reader who did not build it."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from shared.tables.dates import iso_date
from shared.tables.roles import named
from train.appraisal.parts import is_place
from train.evaluation.outcome import Outcome
from train.evaluation.ratio_study import STANDARDS, RatioStudy
from train.features.embeddings import Embeddings
from train.numerics.geography import Map
from train.report import charts
from train.report.console import HEADINGS, shown_score
from train.report.page import amount, render, thumbnails

_MISSES = 8
_FEATURES = 12
_AREAS = 25
_LEAST_SALES = 15
_LISTED_ROWS = 2_000


def model_report(outcome: Outcome) -> str:
    data = outcome.data
    scale = outcome.model.pipeline.scale
    log = scale.log
    actual = outcome.out_of_fold.actual
    predicted = outcome.out_of_fold.predicted
    homes = data.subjects.homes.take(outcome.out_of_fold.rows)
    errors = predicted / actual - 1 if log else predicted - actual
    sales = pd.DataFrame({"actual": actual, "predicted": predicted, "covered": outcome.out_of_fold.covered})
    groupings = {
        "Overall": {"All": sales},
        "By actual value": _deciles(sales, "actual"),
        "By predicted value": _deciles(sales, "predicted"),
    }
    area, areas = _areas(outcome)
    counts = areas.value_counts()
    by_area = {str(name): sales[areas == name] for name in counts.index[counts >= _LEAST_SALES][:_AREAS]}
    strongest = sorted(outcome.model.strengths.items(), key=lambda pair: -pair[1])[:_FEATURES]
    embeddings = outcome.model.pipeline.features.always(Embeddings)
    left_out = data.left_out_table()
    ratios = bool(actual.min() > 0 and predicted.min() > 0)
    return render(
        "report.html",
        outcome=outcome,
        target=data.target,
        tables=[data.listings.tables[at].path.name for at in np.unique(data.listings.table_of_row[data.training])],
        rows=len(data.training),
        final=outcome.scores["final"],
        headings=HEADINGS,
        shown_score=shown_score,
        log=log,
        ratios=ratios,
        tested=int(sales.covered.count()),
        standards=STANDARDS,
        studies={
            title: {label: _study(part, ratios) for label, part in parts.items()}
            for title, parts in (groupings | {f"By {area}": by_area}).items()
            if parts
        },
        strongest=[(name, size * scale.spread) for name, size in strongest if size > 0],
        gains=sorted(((block, embeddings.gains_[block]) for block in embeddings.kept), key=lambda pair: -pair[1]),
        dropped=embeddings.dropped,
        charts=_charts(outcome, homes.places, actual, predicted, errors),
        misses=_misses(outcome, np.log(predicted / actual) if log else errors, errors),
        ignored={name: data.columns[name].reason for name in named(data.columns, "ignore")},
        left_out=left_out[:_LISTED_ROWS].to_dict("records"),
        left_out_counts=left_out.reason.value_counts().to_dict(),
    )


def _deciles(sales: pd.DataFrame, by: str) -> dict[str, pd.DataFrame]:
    """Fewer than ten, if the sales are few."""
    bands = pd.qcut(sales[by].rank(method="first"), int(np.clip(len(sales) // _LEAST_SALES, 1, 10)), labels=False)
    return {
        f"{at + 1}: {amount(part[by].min())} to {amount(part[by].max())}": part for at, part in sales.groupby(bands)
    }


def _study(sales: pd.DataFrame, ratios: bool) -> dict[str, float]:
    study = asdict(RatioStudy.of(sales.predicted.to_numpy(), sales.actual.to_numpy())) if ratios else {}
    return study | {"sales": len(sales), "covered": sales.covered.mean()}


def _areas(outcome: Outcome) -> tuple[str, pd.Series]:
    """What areas are called, and each validated sale's: by the place column with the most that are large enough."""
    homes = outcome.data.subjects.homes.take(outcome.out_of_fold.rows)
    cells = outcome.data.listings.cells
    columns = {}
    for name in filter(is_place, homes.categories):
        spelled = cells[name].iloc[outcome.out_of_fold.rows].reset_index(drop=True)
        columns[name] = spelled.groupby(homes.categories[name]).transform("first").replace("", None)
    if not columns and (map_ := Map.of(homes.places)):
        bands = [np.searchsorted(np.quantile(km, [1 / 3, 2 / 3]), km) for km in map_.kilometres(homes.places).T]
        names = np.array(
            [["south-west", "south", "south-east"], ["west", "centre", "east"], ["north-west", "north", "north-east"]]
        )
        columns["area"] = pd.Series(names[bands[0], bands[1]])

    def usefulness(name: str) -> float:
        counts = columns[name].value_counts()
        return float(np.sqrt(counts[counts >= _LEAST_SALES][:_AREAS]).sum())

    best = max(columns, key=usefulness, default="")
    return best, columns.get(best, pd.Series(dtype="str"))


def _charts(
    outcome: Outcome, places: np.ndarray, actual: np.ndarray, predicted: np.ndarray, errors: np.ndarray
) -> list[tuple[str, str, str]]:
    scale = outcome.model.pipeline.scale
    log = scale.log
    drawn = [
        (
            "Predicted against actual",
            "A perfect model would put every dot on the line.",
            charts.against_actual(actual, predicted, log=log),
        ),
        (
            "Errors",
            "They should centre on zero at every value. The largest lie off the chart.",
            charts.residuals(predicted, errors, log=log),
        ),
        (
            "What the model learned from",
            "It knows least where rows are few.",
            charts.distribution(outcome.data.y[outcome.data.training], log=log),
        ),
    ]
    if market := outcome.model.calendar.index:
        days = market.days_[market.days_ <= market.latest_ + 365]
        change = market.level(days) - market.level(np.array(market.latest_))
        index = 100 * np.exp(change) if log else change * scale.spread
        label = "Latest sale date = 100" if log else "Against the latest date"
        drawn.append(
            (
                "The market",
                "The same home over time. Dashed: how it is carried forward.",
                charts.market_index(days, index, market.latest_, label),
            )
        )
    if map_ := Map.of(places):
        known = ~np.isnan(places[:, 0])
        chart = charts.error_map(map_.kilometres(places[known]), errors[known], log=log)
        drawn.append(
            (
                "Where it errs",
                "Red is too high, blue too low. A patch of one colour is an area that it misjudges.",
                chart,
            )
        )
    return drawn


def _misses(outcome: Outcome, sizes: np.ndarray, errors: np.ndarray) -> list[dict[str, Any]]:
    data = outcome.data
    worst = np.argsort(-np.abs(sizes), kind="stable")[:_MISSES]
    rows = outcome.out_of_fold.rows[worst]
    keys = data.listings.photo_keys(data.columns)
    photos = thumbnails(outcome.model.store, dict.fromkeys(keys[rows], 1))
    shown = sorted(
        (name for name in outcome.model.strengths if name in data.listings.cells),
        key=lambda name: -outcome.model.strengths[name],
    )[:3]
    return [
        {
            "id": data.subjects.ids[row],
            "date": "" if np.isnan(day := data.subjects.homes.days[row]) else iso_date(day),
            "actual": data.y[row],
            "predicted": outcome.out_of_fold.predicted[at],
            "error": errors[at],
            "photos": photos[keys[row]] if data.subjects.homes.photo_sets[row] >= 0 else [],
            "title": next((data.listings.cells[name][row] for name in named(data.columns, "text")), ""),
            "facts": {name: data.listings.cells[name][row] for name in shown},
        }
        for at, row in zip(worst, rows, strict=True)
    ]
