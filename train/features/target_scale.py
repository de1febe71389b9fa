"""The scale on which the target is learned."""

from dataclasses import dataclass

import numpy as np

from train.state import Saved

_LOG_MARGIN = 1.0  # a market can move past its dearest sale, while a score stays within its range


@dataclass
class TargetScale(Saved, tag="target scale"):
    """Centres the target, in logs or as it is, and keeps values that come back within reason."""

    log: bool
    centre: float
    spread: float
    low: float
    high: float

    @classmethod
    def of(cls, y: np.ndarray, *, log: bool) -> "TargetScale":
        if log:
            logs = np.log(y)
            return cls(log, float(logs.mean()), 1.0, float(logs.min() - _LOG_MARGIN), float(logs.max() + _LOG_MARGIN))
        return cls(log, float(y.mean()), float(y.std() or 1), float(y.min()), float(y.max()))

    def transform(self, y: np.ndarray) -> np.ndarray:
        return ((np.log(y) if self.log else y) - self.centre) / self.spread

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        scaled = np.clip(scaled * self.spread + self.centre, self.low, self.high)
        return np.exp(scaled) if self.log else scaled

    def moved(self, y: np.ndarray, change: np.ndarray) -> np.ndarray:
        """Unscaled values after a change on this scale."""
        return y * np.exp(change) if self.log else y + change * self.spread
