"""report.html: how good a model is, for a reader who did not build it."""

from typing import Any

import numpy as np

from shared.errors import count, some
from shared.tables.dates import iso_date
from shared.tables.roles import named
from train.evaluation.outcome import Outcome
from train.evaluation.price_index import price_index
from train.numerics.geography import Map
from train.report import charts
from train.report.media_section import media_section
from train.report.model_card import ModelCard
from train.report.page import render, thumbnails
from train.report.score_cells import HEADINGS, shown_score
from train.report.scorecard_page import ScorecardPage

_MISSES = 8
_FEATURES = 12
_LISTED_ROWS = 2_000
_SALES = {"validation": "validated sales", "holdout": "held-out sales"}


def model_report(outcome: Outcome) -> str:
    data = outcome.data
    log = outcome.model.pipeline.scale.log
    actual = outcome.out_of_fold.actual
    predicted = outcome.out_of_fold.predicted
    homes = data.subjects.homes.take(outcome.out_of_fold.rows)
    errors = predicted / actual - 1 if log else predicted - actual
    left_out = data.left_out_table()
    cards = outcome.scorecards
    return render(
        "report.html",
        outcome=outcome,
        target=data.target,
        card=ModelCard.of(outcome.model, {_SALES[name]: card for name, card in cards.items()}, _sources(outcome)),
        final=outcome.scores["final"],
        headings=HEADINGS,
        shown_score=shown_score,
        log=log,
        tested=int(cards["validation"].measures["coverage"].count()),
        pages={name: ScorecardPage.of(card, card.like) for name, card in cards.items()},
        strongest=outcome.usual_effects[:_FEATURES],
        media=media_section(outcome),
        charts=_charts(outcome, homes.places, actual, predicted, errors),
        misses=_misses(outcome, np.log(predicted / actual) if log else errors, errors),
        ignored={name: data.columns[name].reason for name in named(data.columns, "ignore")},
        left_out=left_out[:_LISTED_ROWS].to_dict("records"),
        left_out_counts=left_out.reason.value_counts().to_dict(),
    )


def _sources(outcome: Outcome) -> list[str]:
    data = outcome.data
    learned, held_out = (some(path.name for path in data.tables_of(rows)) for rows in (data.training, data.held_out))
    sentences = [f"They are from {learned}."]
    if held_out:
        sentences.append(f"Held out, and never learned from: {count(len(data.held_out), 'row')} of {held_out}.")
    if left_out := sum(map(len, data.left_out.values())):
        sentences.append(f"Left out, as left_out.csv explains: {count(left_out, 'row')}.")
    return sentences


def _charts(
    outcome: Outcome, places: np.ndarray, actual: np.ndarray, predicted: np.ndarray, errors: np.ndarray
) -> list[tuple[str, str, str]]:
    log = outcome.model.pipeline.scale.log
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
    if (index := price_index(outcome.model)) is not None:
        label = "Latest sale date = 100" if log else "Against the latest date"
        drawn.append(
            (
                "The market",
                "The same home over time. Dashed: how it is carried forward.",
                charts.market_index(index, label),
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
