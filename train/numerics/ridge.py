"""Ridge regression through the normal equations, so that folds and penalties share one pass over the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from train.homes import Homes
from train.state import Saved

_ONE_HOT_LEVELS = 200
_ALPHAS = np.geomspace(0.1, 1e5, 25)


@dataclass
class LinearInputs(Saved):
    """Standardised numbers, clipped to the training range, and one column for each common level."""

    signals: bool = True

    def fit(self, homes: Homes) -> "LinearInputs":
        # Beside a level's own column, its out-of-fold encoding would only betray the row's fold, and so its target.
        repeated = {f"level of {name}" for name, codes in homes.categories.items() if codes.max() < _ONE_HOT_LEVELS}
        self.names_ = [
            *homes.numbers,
            *(name for name in homes.signals if self.signals and name not in repeated and "baseline" not in name),
        ]
        numbers = self._numbers(homes)
        self.low_, self.high_ = numbers.min(axis=0), numbers.max(axis=0)
        self.mean_, spread = numbers.mean(axis=0), numbers.std(axis=0)
        # A rare flag would be blown up by its small spread, and escape the penalty.
        self.spread_ = np.maximum(np.maximum(spread, (self.high_ - self.low_) / 8), 1e-9)
        # Levels are numbered from the commonest.
        self.shares_ = {
            name: np.bincount(codes[codes >= 0])[:_ONE_HOT_LEVELS] / len(homes)
            for name, codes in homes.categories.items()
        }
        return self

    def numbers(self, homes: Homes) -> np.ndarray:
        return (np.clip(self._numbers(homes), self.low_, self.high_) - self.mean_) / self.spread_

    def transform(self, homes: Homes) -> Any:
        parts = [sparse.csr_array(self.numbers(homes))]
        for name, shares in self.shares_.items():
            codes = homes.categories[name]
            rows = np.flatnonzero((codes >= 0) & (codes < len(shares)))
            part = sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), shape=(len(homes), len(shares)))
            if (codes < 0).any():  # an unseen level has the average effect of the levels
                part = part + sparse.csr_array((codes < 0)[:, None].astype(float)) @ sparse.csr_array(shares[None])
            parts.append(part)
        return sparse.hstack([*parts, sparse.csr_array((len(homes), 1))], format="csr")

    def _numbers(self, homes: Homes) -> np.ndarray:
        arrays = homes.numbers | homes.signals
        return np.nan_to_num(homes.matrix({name: arrays[name] for name in self.names_}))


@dataclass(frozen=True)
class Moments:
    """All that a least-squares fit needs to know of its rows."""

    rows: int
    x: np.ndarray
    y: float
    xx: np.ndarray
    xy: np.ndarray
    yy: float

    @classmethod
    def of(cls, x: Any, y: np.ndarray) -> "Moments":
        xx = x.T @ x
        return cls(
            len(y), np.asarray(x.sum(axis=0)), y.sum(), xx.toarray() if sparse.issparse(xx) else xx, x.T @ y, y @ y
        )

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(*(mine - theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def best_alpha(self) -> float:
        """The penalty with the least generalised cross-validation error."""
        xx, xy = self._centred()
        strengths, directions = np.linalg.eigh(xx)
        strengths, along = np.maximum(strengths, 0), directions.T @ xy
        shrunk = strengths + _ALPHAS[:, None]
        unexplained = self.yy - self.y**2 / self.rows - (along**2 * (shrunk + _ALPHAS[:, None]) / shrunk**2).sum(axis=1)
        # Charging 1.4 for each degree of freedom guards against the criterion's taste for tiny penalties.
        freedom = np.maximum(self.rows - 1 - 1.4 * (strengths / shrunk).sum(axis=1), 1e-6)
        return float(_ALPHAS[np.argmin(np.maximum(unexplained, 1e-12) / freedom**2)])

    def solve(self, alpha: float) -> tuple[np.ndarray, float]:
        """Weights and intercept."""
        xx, xy = self._centred()
        weights = np.linalg.solve(xx + max(alpha, 1e-8) * np.eye(len(xx)), xy)
        return weights, float((self.y - self.x @ weights) / self.rows)

    def _centred(self) -> tuple[np.ndarray, np.ndarray]:
        return self.xx - np.outer(self.x, self.x) / self.rows, self.xy - self.x * self.y / self.rows


def out_of_fold(
    x: Any,
    y: np.ndarray,
    folds: np.ndarray,
    alpha: float | None = None,
    *,
    centred: bool = False,
    taught: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's prediction by a ridge fitted on the other folds' `taught` rows; `centred` leaves the intercept off."""
    whole = Moments.of(x, y) if taught is None else Moments.of(x[np.flatnonzero(taught)], y[taught])
    alpha = whole.best_alpha() if alpha is None else alpha
    predicted = np.full(len(y), y.mean())
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        own = rows if taught is None else rows[taught[rows]]
        if len(own) < whole.rows:
            weights, intercept = (whole - Moments.of(x[own], y[own])).solve(alpha)
            predicted[rows] = x[rows] @ weights + (0 if centred else intercept)
    return predicted
