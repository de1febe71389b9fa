"""The covariance between homes, and fitting it to blocks of sales by their marginal likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from train.state import Saved

_PRIOR = 1.5  # the variance of each log about its start
_LEAST_NOISE = 0.01  # of the target's variance; keeps a float32 factorisation sound


@dataclass
class Points(Saved):
    coordinates: np.ndarray
    """Attributes, place and time: homes that are near in these are alike."""
    vectors: list[np.ndarray]
    """Each has a linear effect."""
    levels: list[np.ndarray]
    """Each is columns of level numbers; homes with the same level share an effect."""

    def take(self, rows: np.ndarray) -> "Points":
        return Points(
            self.coordinates[rows], [each[rows] for each in self.vectors], [each[rows] for each in self.levels]
        )

    def products(self, others: "Points", dtype: type) -> list[np.ndarray]:
        """The covariances that have nothing to learn but their size."""
        products: list[np.ndarray] = [
            mine.astype(dtype) @ theirs.astype(dtype).T
            for mine, theirs in zip(self.vectors, others.vectors, strict=True)
        ]
        for mine, theirs in zip(self.levels, others.levels, strict=True):
            same = np.zeros((len(mine), len(theirs)), dtype=np.uint16)
            for at in range(mine.shape[1]):
                same += mine[:, at, None] == theirs[:, at]
            products.append(same.astype(dtype) / mine.shape[1])
        return products


@dataclass
class Matern(Saved):
    """Likeness that falls with distance, each coordinate at a rate of its own."""

    columns: np.ndarray
    log_rates: np.ndarray
    smooth: bool
    """Order 3/2; otherwise 1/2, which suits the abrupt changes from one street to the next."""

    def scaled(self, points: Points, origin: np.ndarray, dtype: type) -> np.ndarray:
        return ((points.coordinates[:, self.columns] - origin[self.columns]) * np.exp(self.log_rates)).astype(dtype)

    def likeness(self, mine: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The likeness, with the distance and its exponential, which the gradient needs again."""
        # The small constant rounds off the kernel's tip, where the root would magnify rounding errors.
        left = np.column_stack([-2 * mine, (mine**2).sum(axis=1) + 1e-3, np.ones(len(mine), mine.dtype)])
        distance = left @ np.column_stack([theirs, np.ones(len(theirs), mine.dtype), (theirs**2).sum(axis=1)]).T
        np.sqrt(np.clip(distance, 1e-4, 900, out=distance), out=distance)
        decay = np.negative(distance)
        np.exp(decay, out=decay)
        return (decay * (1 + distance) if self.smooth else decay), distance, decay


@dataclass
class Kernel(Saved):
    materns: list[Matern]
    log_sizes: np.ndarray
    """The variance of each Matérn term, then of each product, then of the noise."""

    @property
    def noise(self) -> float:
        return float(np.exp(self.log_sizes[-1]) + _LEAST_NOISE)

    def between(self, mine: Points, theirs: Points, dtype: type) -> np.ndarray:
        origin = np.median(theirs.coordinates, axis=0)
        terms = [
            term.likeness(term.scaled(mine, origin, dtype), term.scaled(theirs, origin, dtype))[0]
            for term in self.materns
        ]
        return self._sum([*terms, *mine.products(theirs, dtype)])

    def learn(self, blocks: Sequence[tuple[Points, np.ndarray]], rows: int, steps: int) -> None:
        """Adam on one block a step. A prior holds each log near its start, which matters when `rows` are few."""
        products = [points.products(points, np.float32) for points, _ in blocks]
        start = np.concatenate([self.log_sizes, *(term.log_rates for term in self.materns)])
        edges = np.cumsum([len(self.log_sizes), *(len(term.log_rates) for term in self.materns)])[:-1]
        logs, momentum, power = start.copy(), np.zeros_like(start), np.zeros_like(start)
        for step in range(steps):
            points, y = blocks[step % len(blocks)]
            gradient = self.gradient(points, y, products[step % len(blocks)]) / len(y) + (logs - start) / (
                _PRIOR * rows
            )
            momentum += 0.3 * (gradient - momentum)
            power += 0.1 * (gradient**2 - power)
            direction = momentum / (1 - 0.7 ** (step + 1)) / np.sqrt(power / (1 - 0.9 ** (step + 1)) + 1e-14)
            logs -= 0.3 * (1 - step / steps) * direction
            self.log_sizes, *rates = np.split(logs.copy(), edges)
            for term, log_rates in zip(self.materns, rates, strict=True):
                term.log_rates = log_rates

    def gradient(self, points: Points, y: np.ndarray, products: list[np.ndarray]) -> np.ndarray:
        """Of the negative log marginal likelihood, by `log_sizes` and then each term's `log_rates`."""
        origin = np.median(points.coordinates, axis=0)
        scaled = [term.scaled(points, origin, np.float32) for term in self.materns]
        parts = [term.likeness(each, each) for term, each in zip(self.materns, scaled, strict=True)]
        terms = [*(likeness for likeness, _, _ in parts), *products]
        inverse = _inverse(self._sum(terms), self.noise)
        weights = inverse @ y.astype(np.float32)
        pull = inverse - np.outer(weights, weights)
        sizes = np.exp(self.log_sizes)
        gradients = [0.5 * sizes * np.array([*(np.vdot(pull, term) for term in terms), np.trace(pull)])]
        for term, size, each, (_, distance, decay) in zip(self.materns, sizes, scaled, parts, strict=False):
            slope = pull * decay if term.smooth else pull * decay / distance
            gradients.append(size * ((each * (slope @ each)).sum(axis=0) - slope.sum(axis=1) @ each**2))
        return np.concatenate(gradients)

    def _sum(self, terms: list[np.ndarray]) -> np.ndarray:
        total = np.zeros_like(terms[0])
        for size, term in zip(np.exp(self.log_sizes).tolist(), terms, strict=False):
            total += size * term
        return total


def factorise(covariance: np.ndarray, noise: float | np.ndarray) -> np.ndarray:
    """The Cholesky factor of the covariance with this noise, or with more if rounding made it indefinite."""
    from scipy.linalg import get_lapack_funcs

    (potrf,) = get_lapack_funcs(["potrf"], [covariance])
    for extra in (0, 0.1, 10):
        noisy = covariance.copy()
        noisy[np.diag_indices_from(noisy)] += noise + extra
        factor, failed = potrf(noisy.T, lower=True, overwrite_a=True)
        if not failed:
            return factor
    raise FloatingPointError("the covariance is not finite")


def _inverse(covariance: np.ndarray, noise: float) -> np.ndarray:
    from scipy.linalg.lapack import strtri

    root = strtri(factorise(covariance, noise), lower=True, overwrite_c=True)[0]
    return root.T @ root
