"""Alerts from the listings alone. A difference that moves no value raises none."""

import numpy as np

from train.evaluation.score_tables import shown_error
from train.model.model import Model
from train.monitoring.drift import PLACE, Drift
from train.monitoring.shifts import EMPTY, STRANGE

_LEAST_LISTINGS = 5
_MANY_EMPTY = 0.2
_MANY_STRANGE = 0.05
_MANY_DIFFERING = 0.2
_SOME_USE = 0.002  # an input with less strength may as well be empty
_LARGE_MOVE = 0.02
_LARGE_STRANGE_MOVE = 0.01
_SQUARE_FEET = 10.764
_UNITS = {
    1 / _SQUARE_FEET: "square metres were given for square feet",
    _SQUARE_FEET: "square feet were given for square metres",
    1 / 43_560: "acres were given for square feet",
    1 / 1_000: "it were given in thousands",
    1_000: "it were in a unit a thousand times smaller",
}
_NEAR_UNIT = 1.25


def drift_alerts(model: Model, drifts: list[Drift], unit: float) -> dict[str, str]:
    """By input. `unit` is what a limit such as 2% is a share of."""
    found = {each.name: _alert(model, each, unit) for each in drifts if len(each.shift.now) >= _LEAST_LISTINGS}
    return {name: alert for name, alert in found.items() if alert}


def _alert(model: Model, drift: Drift, unit: float) -> str | None:
    shift = drift.shift
    scale = model.pipeline.scale
    before, now = shift.shares
    name = f"The {drift.name} input" if drift.is_media else f'"{drift.name}"'
    name = f"The {PLACE}" if drift.name == PLACE else name
    if shift.rise(EMPTY) >= _MANY_EMPTY and drift.strength * scale.spread >= _SOME_USE * unit:
        return (
            f"{name} is empty for {now[EMPTY]:.0%} of the listings, against {before[EMPTY]:.0%} in training. "
            "Restore it at its source, or train without it."
        )
    move = shown_error(abs(drift.move), scale.log)
    effect = f"That {'raises' if drift.move > 0 else 'lowers'} the average value by {move}."
    if abs(drift.move) < drift.size / 2:
        effect = f"That moves values by {shown_error(drift.size, scale.log)} on average, some up and some down."
    strange = shift.rise(STRANGE) >= _MANY_STRANGE and drift.size >= _LARGE_STRANGE_MOVE * unit
    differs = shift.sure and shift.differing >= _MANY_DIFFERING and drift.size >= _LARGE_MOVE * unit
    if (strange or differs) and (mix_up := _unit_mix_up(drift)):
        return f"{name}{_usual(drift)}, as if {mix_up}. {effect} Convert it, and value these listings again."
    remedy = "Check how it is recorded. If it is right, the sold homes do not represent these: train on more like them."
    if strange and not drift.is_media:
        share = f"{now[STRANGE]:.0%} of the listings"
        return f"{name} is unlike nearly every training sale's for {share}. {effect} {remedy}"
    if differs:
        share = f"{shift.differing:.0%} of the listings"
        fact = f"{_usual(drift)}, and differs for {share}" if _usual(drift) else f" differs from training for {share}"
        return f"{name}{fact}. {effect} {remedy}"
    return None


def _usual(drift: Drift) -> str:
    before, now = shown_cell(drift.before), shown_cell(drift.now)
    return f" is typically {now}, against {before} in training" if before and now and before != now else ""


def shown_cell(cell: float | str) -> str:
    if isinstance(cell, str):
        return cell
    return "" if np.isnan(cell) else f"{float(f'{cell:.5g}'):.12g}"


def _unit_mix_up(drift: Drift) -> str | None:
    if isinstance(drift.now, str) or isinstance(drift.before, str) or not drift.before:
        return None
    ratio = drift.now / drift.before
    return next((words for factor, words in _UNITS.items() if 1 / _NEAR_UNIT < ratio / factor < _NEAR_UNIT), None)
