"""What kind of thing the target is, and the scale on which it is learned."""

import numpy as np

from shared.errors import InputError
from shared.tables.names import hints_at
from train.config.schema import TargetSettings
from train.numerics.metrics import POSITIVE_ONLY


def is_price(name: str, y: np.ndarray, settings: TargetSettings) -> bool:
    if settings.price != "auto":
        return settings.price
    if not (y > 0).any() or (y < 0).mean() > 0.02 or hints_at(name, "not_price"):
        return False
    return bool(hints_at(name, "price", "amount", "rent") or np.median(y[y > 0]) >= 10_000)


def choose_scale_and_metric(name: str, y: np.ndarray, price: bool, settings: TargetSettings) -> TargetSettings:
    """The settings with every `auto` decided."""
    standard = (y - y.mean()) / y.std()
    positive = bool(y.min() > 0)
    scale = settings.scale
    metric = settings.metric
    if scale == "auto":
        scale = "log" if positive and (price or np.mean(standard**3) > 1) else "plain"
    if metric == "auto" and scale == "log":
        metric = "rmsle"
    elif metric == "auto":
        heavy_tails = np.mean(standard**4) > 6
        metric = "mae" if heavy_tails else "rmse"
    if not positive and (scale == "log" or metric in POSITIVE_ONLY):
        setting = "target.scale: log" if scale == "log" else f"target.metric: {metric}"
        raise InputError(
            f'"{name}" goes down to {y.min():g}, and {setting} needs values above 0.', "Set it to auto.", column=name
        )
    return settings.model_copy(update={"price": price, "scale": scale, "metric": metric})
