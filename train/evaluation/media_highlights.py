"""The training photos and phrases that count most either way, for the report."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from train.appraisal.parts import PHOTOS
from train.appraisal.photo_shares import one_photo_each
from train.cleaning.dataset import Dataset
from train.model.model import Model, scaled_values

_TRIED_HOMES = 2_000
_TRIED_PHOTOS = 1_500
_PHOTOS = 6
_PHRASES = 12


@dataclass(frozen=True)
class Highlights:
    """Each is a pair: those that raise a value most, and those that lower it. Effects are on the learners' scale."""

    photos: tuple[pd.DataFrame, pd.DataFrame] | None
    phrases: tuple[pd.DataFrame, pd.DataFrame] | None

    @classmethod
    def of(cls, model: Model, data: Dataset) -> "Highlights":
        """A photo's effect is what it alone adds to a typical home."""
        rows = np.random.default_rng(0).permutation(data.training)[:_TRIED_HOMES]
        homes, table = model.screened(data.subjects.homes.take(rows))
        photos = None
        if table is not None and table.counted.any():
            table = table[table.counted][:_TRIED_PHOTOS]
            singly = one_photo_each(homes, np.arange(len(table)))
            value = partial(scaled_values, model.pipeline, model.combiner)
            table = table.assign(effect=model.reasons.alone(singly, np.full(len(table), PHOTOS), value))
            photos = _ends(table.assign(id=data.subjects.ids.to_numpy()[rows[table.index]]), _PHOTOS)
        phrases = None
        if model.phrases.weights:
            phrases = _ends(model.phrases.overall(homes.texts, model.pipeline.features.vocabularies()), _PHRASES)
        return cls(photos, phrases)


def _ends(table: pd.DataFrame, most: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    return table[table.effect > 0].nlargest(most, "effect"), table[table.effect < 0].nsmallest(most, "effect")
