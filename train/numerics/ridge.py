"""Ridge regression through the normal equations, so that folds and penalties share one pass over the rows.

Throughout, `x` is rows x columns, dense or sparse, and `y` has an entry for each row.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

_ALPHAS = np.geomspace(0.1, 1e5, 25)
_FREEDOM_CHARGE = 1.4  # for each degree of freedom; guards against cross-validation's taste for tiny penalties


@dataclass(frozen=True)
class Moments:
    """All that a least-squares fit needs to know of its rows: their number, sums and sums of products."""

    rows: int
    x: np.ndarray
    y: float
    xx: np.ndarray
    xy: np.ndarray
    yy: float

    @classmethod
    def of(cls, x: Any, y: np.ndarray) -> "Moments":
        xx = x.T @ x
        if sparse.issparse(xx):
            xx = xx.toarray()
        return cls(len(y), np.asarray(x.sum(axis=0)), y.sum(), xx, x.T @ y, y @ y)

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(**{name: mine - getattr(other, name) for name, mine in vars(self).items()})

    def best_alpha(self) -> float:
        """The penalty with the least generalised cross-validation error."""
        xx, xy = self._centred()
        eigenvalues, eigenvectors = np.linalg.eigh(xx)
        eigenvalues = np.maximum(eigenvalues, 0)
        projected = eigenvectors.T @ xy
        penalised = eigenvalues + _ALPHAS[:, None]  # alphas x columns
        explained = (projected**2 * (penalised + _ALPHAS[:, None]) / penalised**2).sum(axis=1)
        unexplained = self.yy - self.y**2 / self.rows - explained
        freedom = np.maximum(self.rows - 1 - _FREEDOM_CHARGE * (eigenvalues / penalised).sum(axis=1), 1e-6)
        return float(_ALPHAS[np.argmin(np.maximum(unexplained, 1e-12) / freedom**2)])

    def solve(self, alpha: float | None = None) -> tuple[np.ndarray, float]:
        """A weight for each column, and the intercept. Without an alpha, the best is used."""
        alpha = self.best_alpha() if alpha is None else alpha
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
    training: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's prediction by a ridge fitted on the other folds, or on those of their rows that `training` marks.

    `centred` leaves the intercept off it.
    """
    whole = Moments.of(x, y) if training is None else Moments.of(x[np.flatnonzero(training)], y[training])
    alpha = whole.best_alpha() if alpha is None else alpha
    predicted = np.full(len(y), y.mean())
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        own = rows if training is None else rows[training[rows]]
        if len(own) < whole.rows:
            weights, intercept = (whole - Moments.of(x[own], y[own])).solve(alpha)
            predicted[rows] = x[rows] @ weights + (0 if centred else intercept)
    return predicted
