"""What raised and lowered each value, in the target's units: its parts, each of its photos, and its phrases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import exprel

from train.appraisal.parts import PHOTOS
from train.appraisal.photo_shares import photo_shares
from train.appraisal.phrases import Phrases
from train.appraisal.reasons import Reasons, Valuing, in_units
from train.rows.homes import Homes
from train.stack.pipeline import Pipeline


@dataclass(frozen=True)
class Explanation:
    """As in `Appraisal`."""

    reasons: pd.DataFrame | None = None
    photos: pd.DataFrame | None = None
    phrases: pd.DataFrame | None = None


@dataclass(frozen=True)
class Explainer:
    pipeline: Pipeline
    reasons: Reasons
    phrases: Phrases
    value: Valuing

    def explain(self, homes: Homes, values: np.ndarray, photos: pd.DataFrame | None) -> Explanation:
        """`values` are NaN where there is none. `homes` have only those of the `photos` that count."""
        scale = self.pipeline.scale
        features = self.pipeline.features
        valued = ~np.isnan(values)
        typical = float(scale.inverse(np.array(self.reasons.base)))
        effects = self.reasons.effects(homes, scale.transform(np.where(valued, values, typical)), self.value)
        scaled = effects.to_numpy(dtype=float)
        reasons = pd.DataFrame(np.where(valued[:, None], in_units(scaled, typical, scale), np.nan))
        reasons.columns = effects.columns
        rates = typical * exprel(scaled.sum(axis=1)) if scale.log else np.full(len(homes), scale.spread)

        shares = None
        if photos is not None:
            shares = photos.assign(effect=0.0)
            shares.loc[shares.counted, "effect"] = photo_shares(homes, reasons[PHOTOS].to_numpy(), rates, self.value)
            shares = shares[valued[shares.index]]
        phrases = None
        if self.phrases.weights:
            phrases = self.phrases.in_texts(homes.texts, features.vocabularies(), features.credence(homes))
            phrases = phrases.assign(effect=phrases.effect * rates[phrases.index])[valued[phrases.index]]
        return Explanation(reasons, shares, phrases)
