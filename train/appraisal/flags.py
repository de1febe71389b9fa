"""Every warning that a value can carry, and what each does to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from train.appraisal.calendar import Calendar
from train.appraisal.minor_columns import OTHER_COLUMNS
from train.appraisal.novelty import Novelty
from train.appraisal.parts import MARKET, PHOTO_SETS, Part
from train.appraisal.photo_screen import COPY, UNLIKE
from train.config.schema import RangesSettings
from train.features.claims import states_damage
from train.features.columns import Limits
from train.rows.homes import Arrays, Homes, any_of, is_empty
from train.stack.pipeline import Pipeline

_MARGIN = 0.1  # of a column's range, or of the limit itself if that is less
# A row says next to nothing if it fills no more than this share of the parts, with this share of their effect.
_FEW_PARTS = 1 / 3
_LITTLE_EFFECT = 0.1
_LEAST_CREDENCE = 0.8
_NO_PHOTO = "there is no photo"


@dataclass
class Flags:
    """The first three hold, under a warning's words, the rows to which it applies."""

    size: int
    refused: Arrays = field(default_factory=dict)
    """These get no value."""
    unlike: Arrays = field(default_factory=dict)
    """These get the lowest grade and a wide range."""
    noted: Arrays = field(default_factory=dict)
    gaps: Arrays = field(default_factory=dict)
    """Under the name of a column, or `PHOTO_SETS`, the rows whose range is widened for lacking it."""

    @classmethod
    def of(cls, homes: Homes, pipeline: Pipeline, novelty: Novelty, settings: RangesSettings) -> "Flags":
        """Those that bear on a range. Validation and prediction both come here."""
        flags = cls(len(homes))
        flags._add_numbers(homes, pipeline.features.always(Limits))
        flags.unlike |= novelty.flags(homes)
        flags._add_dates(homes, Calendar.of(pipeline.features), settings.far_years)
        flags._add_gaps(homes, pipeline)
        flags._add_doubts(homes, pipeline)
        return flags

    @property
    def any_refused(self) -> np.ndarray:
        return any_of(self.refused.values(), self.size)

    @property
    def any_unlike(self) -> np.ndarray:
        return any_of(self.unlike.values(), self.size)

    def gap_variance(self, parts: Mapping[str, Part], strengths: Mapping[str, float]) -> np.ndarray:
        """Of what the parts that each row lacks might have added."""
        variance = np.zeros(self.size)
        for name, part in parts.items():
            lacking = [self.gaps[each.source] for each in part.inputs if each.source in self.gaps]
            share = sum(lacking) / len(part.inputs) if name == OTHER_COLUMNS else any_of(lacking, self.size)
            variance += share * strengths[name] ** 2
        return variance

    def add_photos(self, photos: pd.DataFrame) -> None:
        """`photos` has each one's objection, under its home's position. A floor plan is an everyday thing."""
        given = np.isin(np.arange(self.size), photos.index)
        self.noted["none of its photos counts"] = self.noted[_NO_PHOTO] & given
        self.noted[_NO_PHOTO] = self.noted[_NO_PHOTO] & ~given
        for objection in (COPY, UNLIKE):
            rows = np.isin(np.arange(self.size), photos.index[photos.objection == objection])
            self._doubt(f"a photo {objection} and does not count", PHOTO_SETS, rows)

    def texts(self) -> np.ndarray:
        """For each row, its warnings in one cell. A row without a value has only the reason."""
        valued = ~self.any_refused
        joined = np.full(self.size, "", dtype=object)
        for words, rows in self.refused.items():
            joined[rows] += f"; {words}"
        for words in self.unlike | self.noted:
            rows = any_of((kind[words] for kind in (self.unlike, self.noted) if words in kind), self.size)
            joined[rows & valued] += f"; {words}"
        return np.array([text.removeprefix("; ") for text in joined], dtype=object)

    def _add_numbers(self, homes: Homes, limits: Limits) -> None:
        for name, (low, high) in limits.limits_.items():
            values = homes.numbers[name]
            words = f"{name} is outside the training range"
            below, above = (_MARGIN * min(high - low, abs(end) or np.inf) for end in (low, high))
            self.noted[words] = (values < low) | (values > high)
            self.unlike[words] = (values < low - below) | (values > high + above)

    def _add_dates(self, homes: Homes, calendar: Calendar, far_years: float) -> None:
        past = calendar.years_past_last_sale(homes)
        self.unlike["the date is far before the training data"] = calendar.years_before_first_sale(homes) > far_years
        self.noted["the model has seen later sales"] = past < 0
        # An index widens the range by its own drift. Without one, nothing says how far prices have moved.
        kind = self.noted if calendar.index else self.unlike
        kind["the date is far past the training data"] = past > far_years

    def _add_gaps(self, homes: Homes, pipeline: Pipeline) -> None:
        unknown = pipeline.imputation.unknown_cells(homes)
        texts = {name: is_empty(homes.texts[name]) for name in pipeline.features.text_columns() if name in homes.texts}
        self.noted |= {f"{name} is empty": rows for name, rows in (unknown | texts).items()}
        self.gaps = unknown | texts
        if pipeline.features.uses_photos:
            self.noted[_NO_PHOTO] = homes.photo_sets < 0
            self.gaps[PHOTO_SETS] = homes.photo_sets < 0

    def _add_doubts(self, homes: Homes, pipeline: Pipeline) -> None:
        damaged = states_damage(homes)
        self.unlike["the listing tells of damage"] = damaged
        for column, credence in pipeline.features.credence(homes).items():
            words = f"{column} is unlike the training texts and counts for less"
            if not column:
                words = "the photos are unlike those in training and count for less"
            self._doubt(words, column or PHOTO_SETS, (credence < _LEAST_CREDENCE) & ~damaged)

    def _doubt(self, words: str, source: str, rows: np.ndarray) -> None:
        self.noted[words] = rows
        self.gaps[source] = rows | self.gaps.get(source, False)


def say_nothing(homes: Homes, parts: Mapping[str, Part], strengths: Mapping[str, float]) -> np.ndarray:
    """The rows of which too little is known to value them."""
    described = [name for name, part in parts.items() if part.describes_home and name != MARKET]
    if not described:
        return np.zeros(len(homes), dtype=bool)
    filled = np.column_stack([~parts[name].is_empty(homes) for name in described])  # homes x parts
    effects = np.square([strengths[name] for name in described])
    return (filled.mean(axis=1) <= _FEW_PARTS) & (filled @ effects <= _LITTLE_EFFECT * effects.sum())
