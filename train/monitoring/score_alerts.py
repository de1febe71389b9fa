"""Alerts from prices. Each is for something large, that chance would seldom give, and says what to do.

The chances below add up to under 1 in 20, so a steady market seldom raises any.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shared.errors import count, some
from train.evaluation.intervals import share_estimate
from train.evaluation.local_bias import Errors
from train.evaluation.score_tables import error_unit, estimate_of, shown_error
from train.evaluation.scorecard import GRADE, PRICE_LEVEL, Scorecard
from train.monitoring.rival import Contest

_CONFIDENCE = 0.999  # of each single test
_AREA_CHANCE = 0.02  # for all areas together
_LEVEL_CHANCE = 0.002
_LARGE_BIAS = 0.03
_LARGE_LOCAL_BIAS = 0.05
_LARGER_ERROR = 1.25
_SMALLER_ERROR = 0.5
_LARGE_SHORTFALL = 0.05  # of coverage, or of the hit rate
_LARGE_GRADE_SHORTFALL = 0.1
_LARGE_LOSS = 0.05  # to the earlier model
_LATEST_DAYS = (91, 30)
_LEAST_SALES = 5


def score_alerts(card: Scorecard, promised: Scorecard | None) -> list[str]:
    if not card.values["value"].count():
        return []
    unit = error_unit((promised or card).measures, relative=card.relative)
    return [
        *_bias(card, unit),
        *_error(card, promised),
        *_coverage(card),
        *_local_bias(card, unit),
        *_chasing(card),
        *(f"{each} Review these values and their inputs before they decide anything." for each in card.findings),
    ]


def hit_rate_alerts(values: np.ndarray, commonest_reason: str) -> Iterator[str]:
    refused = share_estimate(np.isnan(values), _CONFIDENCE)
    if refused.value >= _LARGE_SHORTFALL and refused.low >= _LARGE_SHORTFALL / 2:
        yield (
            f"{refused.value:.0%} of the listings get no value, most often for this reason: {commonest_reason}. "
            "Mend those rows, which values.csv shows, or train a model that covers them."
        )


def contest_alerts(contest: Contest | None) -> Iterator[str]:
    if contest and contest.gap().value >= _LARGE_LOSS and contest.gap(_CONFIDENCE).low > 0:
        gap = contest.gap()
        yield (
            f"This model's errors are {gap.value:.0%} larger ({gap.low:.0%} to {gap.high:.0%}) than those of "
            f"{contest.old.id} on the same {count(len(contest.gaps), 'sale')}. Keep that one in use, and find what "
            "changed in the training data."
        )


def _bias(card: Scorecard, unit: float) -> Iterator[str]:
    """A long file would hide a turn at its end, so its latest sales are tested too. The surely worst is named."""
    dates = card.values["date"]
    windows = {"": np.ones(len(dates), dtype=bool)}
    for days in _LATEST_DAYS:
        windows[f" in the last {days} days"] = (dates > dates.max() - pd.Timedelta(days=days)).to_numpy()
    biases = {when: estimate_of(card.measures[rows], "bias", _CONFIDENCE) for when, rows in windows.items()}
    large = [when for when, bias in biases.items() if abs(bias.value) >= _LARGE_BIAS * unit and bias.outside(0, 0)]
    if large:
        when = max(large, key=lambda when: min(abs(biases[when].low), abs(biases[when].high)))
        sales = count(card.measures["bias"][windows[when]].count(), "sale")
        yield (
            f"Values are {_too(biases[when].value, card)} on the {sales}{when}. Unless prices are now recorded in "
            "another way, the market has moved: train again with the latest sales."
        )


def _error(card: Scorecard, promised: Scorecard | None) -> Iterator[str]:
    if not promised:
        return
    now, then = (estimate_of(each.measures, "median_error", _CONFIDENCE) for each in (card, promised))
    if not now.minus(then).outside(0, 0):
        return
    shown = [shown_error(each.value, card.relative) for each in (now, then)]
    fact = f"The median error is {shown[0]}, and validation promised {shown[1]}."
    if now.value >= _LARGER_ERROR * then.value:
        yield f"{fact} Mend any input that has drifted; otherwise train again with the latest sales."
    elif now.value <= _SMALLER_ERROR * then.value:
        yield f"{fact} That is too good: check that these sales are new, and that no input was set from their prices."


def _coverage(card: Scorecard) -> Iterator[str]:
    def falls_short(measures: pd.DataFrame, by: float) -> bool:
        coverage = estimate_of(measures, "coverage", _CONFIDENCE)
        short = coverage.value <= card.coverage - by and coverage.high < card.coverage - by / 2
        return len(measures) >= _LEAST_SALES and short

    def alert(measures: pd.DataFrame, which: str) -> str:
        return (
            f"Only {measures['coverage'].mean():.0%} of the prices{which} fell inside their {card.coverage:.0%} range. "
            "Rely on neither ranges nor grades until you have trained again."
        )

    if falls_short(card.measures, _LARGE_SHORTFALL):
        yield alert(card.measures, "")
        return
    for grade, measures in card.measures.groupby(card.labels[GRADE], observed=True):
        if falls_short(measures, _LARGE_GRADE_SHORTFALL):
            yield alert(measures, f" of grade {grade}")


def _local_bias(card: Scorecard, unit: float) -> Iterator[str]:
    chances = {str(name): _AREA_CHANCE / card.areas.shape[1] for name in card.areas} | {PRICE_LEVEL: _LEVEL_CHANCE}
    errors = Errors.of(card.values, relative=card.relative)
    valued = ~np.isnan(errors.errors)
    biases = card.measures["bias"].to_numpy()[valued]
    for name in (each for each in chances if each in card.labels):
        labels = card.labels[name][valued]
        found = []
        for code in errors.take(valued).apart(labels.codes, chances[name]):
            own = labels.codes == code
            gap = np.median(biases[own]) - np.median(biases[~own])
            if abs(gap) >= _LARGE_LOCAL_BIAS * unit:
                sales = count(own.sum(), "sale")
                found.append((abs(gap), f'{_too(gap, card)} for {name} "{labels.categories[code]}" ({sales})'))
        if found:
            where = some(words for _, words in sorted(found, reverse=True))
            yield f"Against the rest, values are {where}. Look through those sales; if they are sound, train again."


def _chasing(card: Scorecard) -> Iterator[str]:
    if (chasing := card.chasing) and chasing.suspected:
        yield (
            f"{chasing.share:.0%} of the values are within {chasing.within:.1%} of their price, where "
            f"{chasing.expected:.0%} would be expected. This looks like sales chasing: check that no input was set "
            "from the price, and no price from the value."
        )


def _too(bias: float, card: Scorecard) -> str:
    return f"{shown_error(abs(bias), card.relative)} too {'high' if bias > 0 else 'low'}"
