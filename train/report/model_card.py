"""One page on a model: its data, scope, method, tests and limits. It needs nothing that the model does not hold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from shared.errors import count, quoted, some
from shared.tables.dates import iso_date
from shared.tables.roles import named
from train.appraisal.parts import MARKET
from train.evaluation.areas import AreaNames
from train.evaluation.model_tests import protected_inputs
from train.evaluation.price_index import market_note
from train.evaluation.scorecard import Scorecard
from train.model.model import Model
from train.report.console import fairness_lines
from train.report.score_cells import shown_figure
from train.report.scorecard_page import RATIO_HEADINGS, ratio_cell
from train.roles.protected import PROTECTED

_USUAL = (0.01, 0.99)
_NAMED_INPUTS = 8
_MOST_FINDINGS = 2


@dataclass(frozen=True)
class ModelCard:
    model: Model
    sections: dict[str, list[str]]

    @classmethod
    def of(cls, model: Model, tests: Mapping[str, Scorecard], sources: list[str]) -> "ModelCard":
        """`tests` are under the words for their sales, and `sources` are sentences on the tables."""
        sections = {
            "Data": [_data(model), *sources],
            "Scope": list(_scope(model)),
            "Method": list(_method(model)),
            "Tests": list(_tests(model, tests)),
            "Limits": list(_limits(model, tests)),
        }
        return cls(model, sections)


def _data(model: Model) -> str:
    period = f"from {iso_date(model.sales.days[0])} to {model.cutoff}" if model.cutoff else "with no dates"
    return f"It learned from {count(len(model.sales), 'row')}, {period}."


def _scope(model: Model) -> Iterator[str]:
    low, high = (model.money.text(each) for each in np.quantile(model.sales.prices, _USUAL))
    yield f"It predicts {model.target}, which lay from {low} to {high} in {np.ptp(_USUAL):.0%} of those rows."
    areas = AreaNames.of_model(model)
    where = [f"{(labels.levels != '').sum():,} areas by {name}" for name, labels in areas.columns.items()]
    if areas.map_:
        places = areas.map_.kilometres(model.sales.places)
        north, east = np.ptp(np.quantile(places, _USUAL, axis=0), axis=0)
        where.insert(0, f"about {east:,.0f} by {north:,.0f} km")
    if where:
        yield f"They span {', and '.join(where)}."
    inputs = sorted(model.strengths, key=lambda name: -model.strengths[name])
    yield f"It reads {some((name for name in inputs if name != MARKET), _NAMED_INPUTS)}."


def _method(model: Model) -> Iterator[str]:
    scale = "log" if model.pipeline.scale.log else "plain"
    yield f"It combines {some((bag.name for bag in model.pipeline.learners), 10)}, on the {scale} scale."
    if encoders := dict.fromkeys(name.partition("/")[2] for name in model.encoders):
        yield f"Vectors come from {some(encoders)}."
    if note := market_note(model):
        yield note
    yield f"Each value has a {model.ranges.settings.coverage:.0%} range and a grade, both set by validation's errors."


def _tests(model: Model, tests: Mapping[str, Scorecard]) -> Iterator[str]:
    if model.promise:
        yield f"Validation: {model.promise.scheme}."
    for sales, card in tests.items():
        shown = {name: shown_figure(name, figure, card.relative) for name, figure in card.overall.items()}
        if not shown["median_error"]:
            continue
        scores = [f"median error {shown['median_error']}", f"bias {shown['bias']}"]
        scores += [f"{shown['ppe10']} within 10%"] if card.relative else []
        scores += [f"{shown['coverage']} inside their range"] if shown["coverage"] else []
        yield f"On {shown['sales']} {sales}: {', '.join(scores)}.{_standard(card)}"
        yield from fairness_lines(card)[:_MOST_FINDINGS]


def _standard(card: Scorecard) -> str:
    if not card.has_ratios:
        return ""
    cells = {heading: ratio_cell(name, card.overall) for name, heading in RATIO_HEADINGS.items()}
    if outside := [f"{heading} {cell.text}" for heading, cell in cells.items() if cell.marked]:
        return f" Outside the IAAO's ranges: {', '.join(outside)}."
    return " No ratio figure is shown to be outside the IAAO's ranges."


def _limits(model: Model, tests: Mapping[str, Scorecard]) -> Iterator[str]:
    if model.cutoff:
        yield f"It knows nothing of the market after {model.cutoff}, and cannot foresee a turn."
    else:
        yield "It has no dates, so its values do not follow the market."
    yield "It was tested on homes that have a price. Those that seldom sell may be valued less well."
    if not any(part.is_media for part in model.reasons.parts.values()):
        yield "It sees no photos or text, so it knows a home's condition only as far as the columns tell it."
    groups = {name for card in tests.values() for name in card.groups}
    ignored = named(model.columns, "ignore")
    if left_out := [name for name in ignored if model.columns[name].reason == PROTECTED or name in groups]:
        yield f"Never an input, as {PROTECTED} or a group to test: {quoted(left_out)}."
    if used := protected_inputs(model):
        yield f"Its values depend on {quoted(used)}, which tells {PROTECTED}."
    untested = "" if any(card.gaps for card in tests.values()) else ", and this report tests no groups"
    yield f"Place and other inputs can stand in for protected traits{untested}."
