"""How listings differ from the sales that a model learned from, and what each difference does to their values.

The model itself does the weighing: some listings are valued again with one column put back as it was in training.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from train.appraisal.parts import MARKET
from train.evaluation.areas import sales_with_all_columns
from train.model.model import Model, scaled_values
from train.monitoring.shifts import EMPTY, STRANGE, Shift
from train.rows.homes import Homes, is_empty

PLACE = "place on the map"
_LATEST_SALES = 5_000  # the homes that sold long ago were older, and are no guide to today's
_VALUED_AGAIN = 400
_MOST_WEIGHED = 30
_YEARS = (1700, 2100)
_QUANTILES = np.linspace(0.025, 0.975, 20)


@dataclass(frozen=True)
class Drift:
    """Of one column, of the place, or of the photos or the text."""

    name: str
    shift: Shift
    strength: float
    """How far it typically moves a value at all."""
    before: float | str = np.nan
    """The median, or the commonest label."""
    now: float | str = np.nan
    move: float = np.nan
    """What the difference does to the average value: a share of it, or in the target's units on the plain scale."""
    size: float = np.nan
    """Likewise, when moves up and down do not cancel."""
    is_media: bool = False

    def figures(self) -> dict[str, float | str]:
        """A row of drift.csv."""
        before, now = self.shift.shares
        return {
            "input": self.name,
            "usual_before": self.before,
            "usual_now": self.now,
            "empty_before": before[EMPTY],
            "empty_now": now[EMPTY],
            "strange_before": before[STRANGE],
            "strange_now": now[STRANGE],
            "differing": self.shift.differing,
            "beyond_chance": self.shift.sure,
            "moves_average": self.move,
            "moves_each": self.size,
        }


def find_drift(model: Model, homes: Homes) -> list[Drift]:
    """What moves values most comes first."""
    latest = slice(-_LATEST_SALES, None) if model.cutoff else slice(None)
    before = sales_with_all_columns(model).take(latest)
    sample = np.random.default_rng(0).permutation(len(homes))[:_VALUED_AGAIN]
    found = sorted(_of_columns(model, before, homes), key=lambda each: -each.shift.differing * each.strength)
    found[:_MOST_WEIGHED] = _weighed(model, found[:_MOST_WEIGHED], before, homes, sample)
    found += _of_media(model, latest, homes.take(sample))
    return sorted(found, key=lambda each: -np.nan_to_num(each.size))


def _of_columns(model: Model, before: Homes, now: Homes) -> Iterator[Drift]:
    part_of = {each.source: name for name, part in model.reasons.parts.items() for each in part.inputs}
    dated = [name for name, column in model.columns.items() if column.dates]
    map_ = model.novelty.map_ if before.placed.any() else None
    if map_:
        far = model.novelty.outside_region(now, model.sales.places, least_km=0)
        shift = Shift.of_places(map_, before.places, now.places, far)
        yield Drift(PLACE, shift, model.strengths[part_of["places"]])
    for name, cells in now.columns.items():
        if part_of.get(name, MARKET) == MARKET or (map_ and name in now.place_columns):
            continue
        earlier = before.columns[name]
        if name in now.numbers:
            shift = Shift.of_numbers(earlier, cells, grows=name in dated or _are_years(earlier))
        else:
            shift = Shift.of_labels(earlier, cells)
        strength = model.strengths[part_of[name]]
        yield Drift(name, shift, strength, _usual(model, name, earlier), _usual(model, name, cells))


def _are_years(numbers: np.ndarray) -> bool:
    """0 often stands for never."""
    given = numbers[numbers > 0]
    return bool(len(given) and np.median(given) >= _YEARS[0] and given.max() <= _YEARS[1])


def _usual(model: Model, name: str, cells: np.ndarray) -> float | str:
    """As people read it."""
    known = cells[~is_empty(cells)]
    if not len(known):
        return np.nan
    if known.dtype == object:
        usual = replace(Homes.blank(1), categories={name: pd.Series(known).mode().to_numpy(dtype=object)[:1]})
    else:
        usual = Homes.blank(1).with_numbers({name: np.quantile(known, [0.5], method="lower")})
    return model.sales.facts(usual, [name], model.columns)[name].tolist()[0]


def _weighed(model: Model, drifts: list[Drift], before: Homes, now: Homes, sample: np.ndarray) -> list[Drift]:
    """All the changed homes are valued at once, as each call has a cost of its own."""
    changes = [_paired(each.name, *each.shift.undoing(sample), before, now) for each in drifts]
    changed = np.concatenate([np.zeros(0, dtype=int), *(moved for moved, _ in changes)])
    homes = now.take(np.concatenate([changed, sample]))
    owners = np.repeat(np.arange(len(drifts)), [len(moved) for moved, _ in changes])
    for at, (drift, (_, donors)) in enumerate(zip(drifts, changes, strict=True)):
        rows = np.flatnonzero(owners == at)
        for name in now.place_columns if drift.name == PLACE else [drift.name]:
            homes.columns[name][rows] = before.columns[name][donors]
        if drift.name == PLACE:
            homes.places[rows] = before.places[donors]
    undone, as_given = np.split(scaled_values(model.pipeline, model.combiner, homes), [len(changed)])
    effects = as_given[pd.Index(sample).get_indexer(changed)] - undone
    return [_with_effects(model, each, effects[owners == at], len(sample)) for at, each in enumerate(drifts)]


def _paired(
    name: str, moved: np.ndarray, donors: np.ndarray, before: Homes, now: Homes
) -> tuple[np.ndarray, np.ndarray]:
    """The smallest number takes the smallest of the donors', and so on up, which changes each home least."""
    if name not in now.numbers:
        return moved, donors
    return moved[np.argsort(now.numbers[name][moved])], donors[np.argsort(before.numbers[name][donors])]


def _of_media(model: Model, latest: slice, homes: Homes) -> Iterator[Drift]:
    """Vectors drift in a thousand ways that move no value. So they are compared by what they add to one."""
    held = {name: effects for name, effects in model.sales.effects.items() if effects.any()}
    found = model.reasons.media_effects(homes, partial(scaled_values, model.pipeline, model.combiner)) if held else {}
    for name, effects in held.items():
        samples = (effects[latest], found[name])
        shift = Shift.of_numbers(*(np.where(each == 0, np.nan, each) for each in samples))
        before, now = (np.quantile(each, _QUANTILES) for each in samples)
        drift = Drift(name, shift, model.strengths[name], is_media=True)
        yield _with_effects(model, drift, now - before, len(_QUANTILES))


def _with_effects(model: Model, drift: Drift, effects: np.ndarray, homes: int) -> Drift:
    """`effects` are on the learners' scale, and are those of so many homes that are not 0."""
    scale = model.pipeline.scale
    move = float(scale.moved(np.ones(1), effects.sum() / homes)[0] - 1)
    return replace(drift, move=move, size=float(np.abs(effects).sum() / homes * scale.spread))
