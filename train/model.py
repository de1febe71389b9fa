"""A trained model: how to read a table, the fitted pipeline, and the combiner."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shared.dates import iso_date
from shared.roles import Column, named
from shared.store import Fingerprint
from train.combiners.combiner import Combiner
from train.data.odd_rows import Bounds
from train.features.dates import SaleDate
from train.homes import Homes
from train.pipeline import Pipeline
from train.saving import Saved


@dataclass
class Valuer(Saved):
    pipeline: Pipeline
    combiner: Combiner
    margin: float
    """Half the width of a range, on the pipeline's scale."""
    bounds: Bounds

    def combine(self, learners: np.ndarray) -> np.ndarray:
        """One value from each row of the learners', kept within reason."""
        scale = self.pipeline.scale
        return scale.inverse(scale.transform(self.combiner.predict(learners)))


def conformal_margin(errors: np.ndarray, coverage: float) -> float:
    """The error that new homes stay within at this rate, if they are like the ones validated."""
    return float(np.quantile(np.abs(errors), min(1, coverage * (1 + 1 / len(errors))), method="higher"))


@dataclass(frozen=True)
class Model:
    valuer: Valuer
    columns: dict[str, Column]
    encoders: dict[str, Fingerprint]
    """Of those that it uses, under "photos/<encoder>" or "texts/<encoder>"."""

    @property
    def target(self) -> str:
        return named(self.columns, "target")[0]

    def predictions(
        self, homes: Homes, learners: np.ndarray, ids: pd.Series, photos: np.ndarray, sound: np.ndarray
    ) -> pd.DataFrame:
        """The rows of predictions.csv. A row that is not `sound` gets no value."""
        pipeline, margin = self.valuer.pipeline, self.valuer.margin
        values = np.where(sound, self.valuer.combine(learners), np.nan)
        scaled = pipeline.scale.transform(values)
        dates = pipeline.step(SaleDate)
        assert dates
        uses_photos = any(block.startswith("photos/") for block in self.encoders)
        columns = [
            (ids.name, ids.to_numpy()),
            (self.target, values),
            ("low", pipeline.scale.inverse(scaled - margin)),
            ("high", pipeline.scale.inverse(scaled + margin)),
            ("photos_used", photos * uses_photos),
            ("as_of", ["" if np.isnan(day) else iso_date(day) for day in dates.days(homes)]),
        ]
        return pd.concat([pd.Series(cells, name=name) for name, cells in columns], axis=1)
