"""What a person who fills in a model's columns, or reads them, needs to know of each."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from shared.tables.dates import iso_date
from shared.tables.roles import named
from train.features.columns import NONE, Levels, Limits
from train.model.model import Model

Cell = float | str
_USUAL = (0.05, 0.95)
_LONGEST_ACRONYM = 4


@dataclass(frozen=True)
class ColumnGuide:
    label: str
    kind: Literal["number", "yes or no", "date", "category"]
    empty_share: float
    strength: float
    """How far it typically moves a value, on the learners' scale."""
    levels: tuple[str, ...] = ()
    """As the training tables spelled them, the commonest first."""
    typical: Cell | None = None
    usual: tuple[Cell, Cell] | None = None
    """Nine in ten training sales lie within it."""
    limits: tuple[Cell, Cell] | None = None
    """A cell beyond them is flagged."""
    whole: bool = False


def column_guides(model: Model) -> dict[str, ColumnGuide]:
    """For each number and category, those that matter most first."""
    strengths = {name: model.strengths[part] for part, each in model.reasons.parts.items() for name in each.columns}
    imputation = model.pipeline.imputation
    levels = model.pipeline.features.always(Levels).levels_
    numbers = imputation.donors | model.sales.numbers
    guides = {}
    for name in named(model.columns, "number", "category"):
        guide = ColumnGuide(readable(name), "number", imputation.empty_shares.get(name, 0.0), strengths.get(name, 0.0))
        if name in levels:
            labels = model.sales.labels.get(name)
            spelled = labels.spellings if labels else levels[name][levels[name] != NONE]
            filled = tuple(filter(None, spelled))
            guide = replace(guide, kind="category", levels=filled, typical=next(iter(filled), None))
        elif name in numbers and not np.isnan(numbers[name]).all():
            guide = _of_number(guide, numbers[name][~np.isnan(numbers[name])], model, name)
        guides[name] = replace(guide, typical=None) if guide.empty_share > 0.5 else guide
    return dict(sorted(guides.items(), key=lambda named_guide: -named_guide[1].strength))


def _of_number(guide: ColumnGuide, known: np.ndarray, model: Model, name: str) -> ColumnGuide:
    dates = model.columns[name].dates
    cell: Callable[[float], Cell] = iso_date if dates else float
    low, typical, high = map(cell, np.quantile(known, [_USUAL[0], 0.5, _USUAL[1]], method="lower"))
    limits = model.pipeline.features.always(Limits).limits_.get(name)
    if dates:
        guide = replace(guide, kind="date")
    elif np.array_equal(np.unique(known), [0, 1]):
        guide = replace(guide, kind="yes or no")
    return replace(
        guide,
        typical=typical,
        usual=(low, high),
        limits=(cell(limits[0]), cell(limits[1])) if limits else None,
        whole=not dates and not (known % 1).any(),
    )


def readable(name: str) -> str:
    """A column's or a reason's name as a label: `sqft_living` gives "Sqft living", and `YearBuilt` "Year built"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).split()
    shouted = name.isupper() and (len(words) > 1 or len(name) > _LONGEST_ACRONYM)
    text = " ".join(word.lower() if shouted or word.istitle() else word for word in words)
    return text[:1].upper() + text[1:] or name
