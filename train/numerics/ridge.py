"""Ridge regression with an intercept, solved in whichever of three ways suits the shape of its table.

Throughout, `x` is rows x columns, dense or sparse, and `y` has an entry for each row.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

_ALPHAS = np.geomspace(0.1, 1e5, 25)
_LEAST_ALPHA = 1e-8
_FREEDOM_CHARGE = 1.4  # for each degree of freedom; guards against cross-validation's taste for tiny penalties
_ALWAYS_FACTORISED = 1_000  # a square matrix with this side is decomposed in a fifth of a second
_ITERATING_COST = 4_000  # for each stored cell, where a decomposition costs the cube of its side
_DENSE_SHARE = 0.06  # with more of its cells filled, a table is multiplied faster as a dense one
_DENSE_CELLS = 2**22  # at a time
_TOLERANCE = 1e-7
_SEARCH_TOLERANCE = 1e-4  # enough to compare penalties
_MOST_ITERATIONS = 1_000
_PATIENCE = 2  # penalties that are tried past the best


class RidgeProblem:
    """Some rows, prepared so that folds and penalties share what work they can."""

    x: Any
    y: np.ndarray

    @staticmethod
    def of(x: Any, y: np.ndarray) -> "RidgeProblem":
        rows, columns = x.shape
        side = min(rows, columns)
        if side > _ALWAYS_FACTORISED and side**3 > _ITERATING_COST * x.size:  # a sparse size counts stored cells
            return _Iterative(sparse.csr_array(x), y)
        if rows < columns:
            return _Dual(x, y, _gram(x.T))
        return _Primal(x, y, _gram(x))

    def best_alpha(self) -> float:
        """The penalty with the least generalised cross-validation error."""
        raise NotImplementedError

    def solve(self, alpha: float | None = None) -> tuple[np.ndarray, float]:
        """A weight for each column, and the intercept. Without an alpha, the best is used."""
        alpha = self.best_alpha() if alpha is None else alpha
        weights = self._weights(max(alpha, _LEAST_ALPHA))
        return weights, float(self.y.mean() - self._means @ weights)

    def take(self, kept: np.ndarray) -> "RidgeProblem":
        """The same problem on the rows that `kept` marks."""
        raise NotImplementedError

    def _weights(self, alpha: float) -> np.ndarray:
        raise NotImplementedError

    @cached_property
    def _means(self) -> np.ndarray:
        return self.x.T @ np.ones(len(self.y)) / len(self.y)

    def _validation_error(self, squared_error: Any, freedom: Any) -> Any:
        """Up to a factor, from a fit's error on its own rows and its degrees of freedom."""
        spare = np.maximum(len(self.y) - 1 - _FREEDOM_CHARGE * freedom, 1e-6)
        return np.maximum(squared_error, 1e-12) / spare**2


@dataclass
class _Primal(RidgeProblem):
    """The normal equations, for few columns."""

    x: Any
    y: np.ndarray
    gram: np.ndarray
    """Columns x columns."""

    def best_alpha(self) -> float:
        xx, xy = self._centred()
        eigenvalues, eigenvectors = np.linalg.eigh(xx)
        eigenvalues = np.maximum(eigenvalues, 0)
        projected = eigenvectors.T @ xy
        penalised = eigenvalues + _ALPHAS[:, None]  # alphas x columns
        explained = (projected**2 * (penalised + _ALPHAS[:, None]) / penalised**2).sum(axis=1)
        errors = self._validation_error(len(self.y) * self.y.var() - explained, (eigenvalues / penalised).sum(axis=1))
        return float(_ALPHAS[np.argmin(errors)])

    def take(self, kept: np.ndarray) -> RidgeProblem:
        return _Primal(self.x[kept], self.y[kept], self.gram - _gram(self.x[~kept]))

    def _weights(self, alpha: float) -> np.ndarray:
        xx, xy = self._centred()
        return np.linalg.solve(xx + alpha * np.eye(len(xx)), xy)

    def _centred(self) -> tuple[np.ndarray, np.ndarray]:
        return self.gram - len(self.y) * np.outer(self._means, self._means), self.x.T @ (self.y - self.y.mean())


@dataclass
class _Dual(RidgeProblem):
    """The same weights as a combination of the rows, for few rows."""

    x: Any
    y: np.ndarray
    gram: np.ndarray
    """Rows x rows."""

    def best_alpha(self) -> float:
        eigenvalues, eigenvectors = np.linalg.eigh(self._centred())
        projected = eigenvectors.T @ (self.y - self.y.mean())
        left = _ALPHAS[:, None] / (np.maximum(eigenvalues, 0) + _ALPHAS[:, None])  # alphas x rows: shares not fitted
        errors = self._validation_error(left**2 @ projected**2, (1 - left).sum(axis=1))
        return float(_ALPHAS[np.argmin(errors)])

    def take(self, kept: np.ndarray) -> RidgeProblem:
        return _Dual(self.x[kept], self.y[kept], self.gram[np.ix_(kept, kept)])

    def _weights(self, alpha: float) -> np.ndarray:
        by_row = np.linalg.solve(self._centred() + alpha * np.eye(len(self.y)), self.y - self.y.mean())
        return self.x.T @ (by_row - by_row.mean())

    def _centred(self) -> np.ndarray:
        means = self.gram.mean(axis=0)
        return self.gram - means - means[:, None] + means.mean()


@dataclass
class _Iterative(RidgeProblem):
    """Conjugate gradients, for many rows and many columns. Time and memory go with the stored cells."""

    x: Any
    y: np.ndarray

    def best_alpha(self) -> float:
        """From the largest down, each fit starting at the last, until the error rises.

        The degrees of freedom are estimated by how much of some random signs is fitted (Girard, 1989).
        """
        random = np.random.default_rng(self.x.shape)  # not a usual seed, from which the columns may have been drawn
        signs = random.choice([-1.0, 1.0], len(self.y))
        weights = np.zeros(self.x.shape[1])
        sign_weights = np.zeros(self.x.shape[1])
        errors = []
        for alpha in _ALPHAS[::-1]:
            weights = self._descend(self.y, alpha, weights, _SEARCH_TOLERANCE)
            sign_weights = self._descend(signs, alpha, sign_weights, _SEARCH_TOLERANCE)
            squared_error = len(self.y) * np.var(self.y - self._fitted(weights))
            errors.append(self._validation_error(squared_error, signs @ self._fitted(sign_weights)))
            if len(errors) - np.argmin(errors) > _PATIENCE:
                break
        return float(_ALPHAS[::-1][np.argmin(errors)])

    def take(self, kept: np.ndarray) -> RidgeProblem:
        return _Iterative(self.x[kept], self.y[kept])

    def _weights(self, alpha: float) -> np.ndarray:
        return self._descend(self.y, alpha, np.zeros(self.x.shape[1]), _TOLERANCE)

    @cached_property
    def _squares(self) -> np.ndarray:
        """Each column's sum of squares about its mean."""
        return np.maximum(self.x.power(2).sum(axis=0) - len(self.y) * self._means**2, 0)

    def _fitted(self, weights: np.ndarray) -> np.ndarray:
        return self.x @ weights - self._means @ weights

    def _descend(self, y: np.ndarray, alpha: float, start: np.ndarray, tolerance: float) -> np.ndarray:
        """The equations are scaled to a diagonal of ones, so that small columns converge as well as large."""
        from scipy.sparse.linalg import LinearOperator, cg

        scale = (self._squares + alpha) ** -0.5
        transposed = self.x.T

        def product(scaled: np.ndarray) -> np.ndarray:
            weights = scale * scaled
            return scale * (transposed @ self._fitted(weights) + alpha * weights)

        equations = LinearOperator((len(scale), len(scale)), product, dtype=float)
        wanted = scale * (transposed @ (y - y.mean()))
        return scale * cg(equations, wanted, start / scale, rtol=tolerance, maxiter=_MOST_ITERATIONS)[0]


def _gram(x: Any) -> np.ndarray:
    """The products of its columns, columns x columns."""
    if not sparse.issparse(x):
        return x.T @ x
    rows, columns = x.shape
    if x.size <= _DENSE_SHARE * rows * columns:
        return (x.T @ x).toarray()
    x = x.tocsr()
    step = max(1, _DENSE_CELLS // columns)
    gram = np.zeros((columns, columns))
    for start in range(0, rows, step):
        gram += _gram(x[start : start + step].toarray())
    return gram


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
    whole = RidgeProblem.of(x, y) if training is None else RidgeProblem.of(x[training], y[training])
    training_folds = folds if training is None else folds[training]
    alpha = whole.best_alpha() if alpha is None else alpha
    predicted = np.full(len(y), y.mean())
    for fold in np.unique(folds):
        rows = folds == fold
        others = training_folds != fold
        if others.any():
            weights, intercept = whole.take(others).solve(alpha)
            predicted[rows] = x[rows] @ weights + (0 if centred else intercept)
    return predicted
