"""Every warning that a value can carry, and what each does to it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from train.appraisal.reasons import PHOTOS, TEXT
from train.features.columns import Limits
from train.features.dates import YEAR_DAYS, SaleDate
from train.features.domain import SaleYear
from train.features.market import Market
from train.homes import Arrays, Homes, Subjects, any_of, is_empty

if TYPE_CHECKING:
    from train.model.model import Model

_MARGIN = 0.1  # of a column's range, or of the limit itself if that is less
# A row says next to nothing if it fills no more than this share of the parts, with this share of their effect.
_FEW_PARTS, _LITTLE_EFFECT = 1 / 3, 0.1


@dataclass
class Flags:
    """Each holds, under a warning's words, the rows to which it applies."""

    refused: Arrays = field(default_factory=dict)
    """These get no value."""
    unlike: Arrays = field(default_factory=dict)
    """These get the lowest grade and a wide range."""
    noted: Arrays = field(default_factory=dict)
    missing: Arrays = field(default_factory=dict)
    """Under the name of a part, the rows whose range is widened by what that part might have added."""

    def texts(self, size: int) -> np.ndarray:
        """For each row, its warnings in one cell. A row without a value has only the reason."""
        refused = any_of(self.refused.values(), size)
        joined = np.full(size, "", dtype=object)
        for words, rows in self.refused.items():
            joined[rows] += f"; {words}"
        for words in self.unlike | self.noted:
            joined[(self.unlike.get(words, False) | self.noted.get(words, False)) & ~refused] += f"; {words}"
        return np.array([text[2:] for text in joined], dtype=object)


def find_flags(model: "Model", subjects: Subjects) -> Flags:
    homes, flags = subjects.homes, Flags(dict(subjects.refused))
    flags.refused["cells are shifted into the wrong columns"] = ~subjects.sound
    flags.refused["too little is known of this home"] = subjects.sound & _say_nothing(model, homes)
    outside = model.novelty.outside_region(homes, model.comparables.places_, model.ranges.settings.far_km)
    flags.refused["its coordinates lie far outside the model's region"] = subjects.sound & outside
    _flag_numbers(model, homes, flags)
    flags.unlike |= model.novelty.flags(homes) | subjects.unlike
    _flag_dates(model, homes, flags)
    _flag_gaps(model, subjects, flags)
    flags.noted["was trained on"] = model.known.trained_on(homes)
    return flags


def _flag_numbers(model: "Model", homes: Homes, flags: Flags) -> None:
    for name, (low, high) in model.pipeline.always(Limits).limits_.items():
        values, words = homes.numbers[name], f"{name} is outside the training range"
        below, above = (_MARGIN * min(high - low, abs(end) or np.inf) for end in (low, high))
        flags.noted[words] = (values < low) | (values > high)
        flags.unlike[words] = (values < low - below) | (values > high + above)


def _flag_dates(model: "Model", homes: Homes, flags: Flags) -> None:
    pipeline, years = model.pipeline, model.ranges.settings.far_years
    dates, days = pipeline.always(SaleDate), pipeline.days(homes)
    late = np.zeros(len(homes), dtype=bool)
    if dates.earliest_ is not None and dates.latest_ is not None:
        flags.unlike["the date is far before the training data"] = days < dates.earliest_ - years * YEAR_DAYS
        flags.noted["the model has seen later sales"] = days < dates.latest_
        late = days > dates.latest_ + years * YEAR_DAYS
    for name, year in list(pipeline.always(SaleYear).latest_.items())[:1]:
        late |= homes.numbers[name] > year + years
        if dates.latest_ is None:
            flags.noted["the model has seen later sales"] = homes.numbers[name] < year
    # An index widens the range by its own drift. Without one, nothing says how far prices have moved.
    (flags.noted if pipeline.step(Market) else flags.unlike)["the date is far past the training data"] = late


def _flag_gaps(model: "Model", subjects: Subjects, flags: Flags) -> None:
    homes, size = subjects.homes, len(subjects.homes)
    unknown = model.pipeline.unknowns_.cells(homes)
    for part, fields in model.reasons.parts_.items():
        flags.missing[part] = any_of((unknown[key] for _, key in fields if key in unknown), size)
    texts = {name: is_empty(homes.texts[name]) for name in model.pipeline.text_columns() if name in homes.texts}
    flags.noted |= {f"{name} is empty": rows for name, rows in (unknown | texts).items()}
    if texts:
        flags.missing[TEXT] = any_of(texts.values(), size)
    if model.uses_photos:
        flags.noted["there is no photo"] = flags.missing[PHOTOS] = subjects.photos == 0


def _say_nothing(model: "Model", homes: Homes) -> np.ndarray:
    empty = model.reasons.empty_parts(homes)
    if not empty:
        return np.zeros(len(homes), dtype=bool)
    filled = ~np.column_stack(list(empty.values()))
    effects = np.square([model.strengths[part] for part in empty])
    return (filled.mean(axis=1) <= _FEW_PARTS) & (filled @ effects <= _LITTLE_EFFECT * effects.sum())
