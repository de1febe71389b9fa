"""What kind of thing the target is, and the scale on which it is learned."""

import re
from dataclasses import dataclass

import numpy as np

from shared.errors import InputError
from shared.tables.layout import name_words
from train.config.schema import Target
from train.numerics.metrics import POSITIVE_ONLY
from train.state import Saved

_PRICE = re.compile(r"price|prix|preis|precio|prezzo|prijs|valeur|value|\brent\b|amount|cost|consideration|价")
_NOT_PRICE = re.compile(r"\b(log\w*|ln|error|change|ratio|score|index|diff\w*|growth)\b")


def is_price(name: str, y: np.ndarray, settings: Target) -> bool:
    if settings.price != "auto":
        return settings.price
    if not (y > 0).any() or (y < 0).mean() > 0.02 or _NOT_PRICE.search(name_words(name)):
        return False
    return bool(_PRICE.search(name_words(name)) or np.median(y[y > 0]) >= 10_000)


def choose_scale_and_metric(name: str, y: np.ndarray, price: bool, settings: Target) -> Target:
    """The settings with every `auto` decided."""
    standard = (y - y.mean()) / y.std()
    positive = bool(y.min() > 0)
    scale, metric = settings.scale, settings.metric
    if scale == "auto":
        scale = "log" if positive and (price or np.mean(standard**3) > 1) else "plain"
    if metric == "auto":
        heavy_tails = np.mean(standard**4) > 6
        metric = "rmsle" if scale == "log" else "mae" if heavy_tails else "rmse"
    if not positive and (scale == "log" or metric in POSITIVE_ONLY):
        setting = "target.scale: log" if scale == "log" else f"target.metric: {metric}"
        raise InputError(f'"{name}" goes down to {y.min():g}, and {setting} needs values above 0. Set it to auto.')
    return settings.model_copy(update={"price": price, "scale": scale, "metric": metric})


@dataclass
class Scale(Saved):
    """Centres the target, in logs or as it is, and keeps values that come back within reason."""

    log: bool

    def fit(self, y: np.ndarray) -> "Scale":
        scaled = np.log(y) if self.log else y
        self.centre_, self.spread_ = float(scaled.mean()), 1.0 if self.log else float(scaled.std() or 1)
        # A market can move past its dearest sale; a score stays within its range.
        margin = 1.0 if self.log else 0.0
        self.low_, self.high_ = float(scaled.min() - margin), float(scaled.max() + margin)
        return self

    def transform(self, y: np.ndarray) -> np.ndarray:
        return ((np.log(y) if self.log else y) - self.centre_) / self.spread_

    def moved(self, y: np.ndarray, change: np.ndarray) -> np.ndarray:
        return y * np.exp(change) if self.log else y + change * self.spread_

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        scaled = np.clip(scaled * self.spread_ + self.centre_, self.low_, self.high_)
        return np.exp(scaled) if self.log else scaled
