"""The covariance between homes, and fitting it to blocks of sales by their marginal likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from train.state import Saved

_PRIOR = 1.5  # the variance of each log about its start
_STEP = 0.3  # Adam's, in logs, falling to 0
_MOMENTUM_RATE = 0.3
_POWER_RATE = 0.1
_BAND_ROWS = 150
_LOOK_RATE = 0.5  # two homes' looks are typically 2 apart, in squared distance
_LEAST_NOISE = 0.01  # of the target's variance; keeps a float32 factorisation sound


@dataclass
class Points(Saved, tag="points"):
    coordinates: np.ndarray
    """Homes x (north, east, time, attributes): homes that are near in these are alike."""
    vectors: list[np.ndarray]
    """Each is homes x size, and has a linear effect."""
    levels: list[np.ndarray]
    """Each is homes x categories, as level numbers; homes with the same level share an effect."""

    def take(self, rows: np.ndarray | slice) -> "Points":
        return Points(
            self.coordinates[rows], [each[rows] for each in self.vectors], [each[rows] for each in self.levels]
        )

    def products(self, others: "Points", dtype: type) -> list[np.ndarray]:
        """The covariances that have nothing to learn but their variance, each these x others."""
        products: list[np.ndarray] = [
            mine.astype(dtype) @ theirs.astype(dtype).T
            for mine, theirs in zip(self.vectors, others.vectors, strict=True)
        ]
        for mine, theirs in zip(self.levels, others.levels, strict=True):
            same = np.zeros((len(mine), len(theirs)), dtype=np.uint16)
            for my_levels, their_levels in zip(mine.T, np.ascontiguousarray(theirs.T), strict=True):
                same += my_levels[:, None] == their_levels
            products.append(same.astype(dtype) / mine.shape[1])
        return products


@dataclass
class Matern(Saved, tag="matern"):
    """A correlation that falls with distance, each coordinate at a rate of its own."""

    columns: np.ndarray
    log_rates: np.ndarray
    smooth: bool
    """Order 3/2; otherwise 1/2, which suits the abrupt changes from one street to the next."""

    def scaled(self, points: Points, origin: np.ndarray, dtype: type) -> np.ndarray:
        return ((points.coordinates[:, self.columns] - origin[self.columns]) * np.exp(self.log_rates)).astype(dtype)

    def correlation(self, mine: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of scaled points, with the distance and its exponential, which the gradient needs. Each is mine x theirs."""
        # One product gives the squared distances. The small constant rounds off the kernel's tip, where the root would
        # magnify rounding errors.
        left = np.column_stack([-2 * mine, (mine**2).sum(axis=1) + 1e-3, np.ones(len(mine), mine.dtype)])
        right = np.column_stack([theirs, np.ones(len(theirs), mine.dtype), (theirs**2).sum(axis=1)])
        distance = left @ right.T
        np.sqrt(np.clip(distance, 1e-4, 900, out=distance), out=distance)
        decay = np.negative(distance)
        np.exp(decay, out=decay)
        correlation = decay * (1 + distance) if self.smooth else decay
        return correlation, distance, decay


@dataclass
class Look(Saved, tag="look"):
    """Homes that look alike share a premium: anywhere, and another within one area."""

    blocks: list[int]
    """Which of the points' vectors say how a home looks."""
    reach: float | None
    """Of an area, in kilometres. Where there are no places, an area is a level of the largest category."""

    def terms(self, mine: Points, theirs: Points, products: list[np.ndarray]) -> list[np.ndarray]:
        """Two correlations, each mine x theirs, from what `Points.products` gave."""
        dtype = products[0].dtype
        my_lengths, their_lengths = (
            sum(np.square(points.vectors[at], dtype=dtype).sum(axis=1) for at in self.blocks)
            for points in (mine, theirs)
        )
        squares = np.add.outer(my_lengths, their_lengths) - 2 * sum(products[at] for at in self.blocks)
        alike = np.exp(squares * (-_LOOK_RATE / len(self.blocks)))
        if self.reach:
            offsets = (np.subtract.outer(mine.coordinates[:, at], theirs.coordinates[:, at]) for at in range(2))
            return [alike, alike * np.exp(np.hypot(*offsets).astype(dtype) / -self.reach)]
        return [alike, alike * products[len(mine.vectors)] if mine.levels else alike]


@dataclass
class Kernel(Saved, tag="kernel"):
    materns: list[Matern]
    log_variances: np.ndarray
    """The variance of each Matérn term, then of each product, then of the noise."""
    look: Look | None

    @property
    def noise(self) -> float:
        return float(np.exp(self.log_variances[-1]) + _LEAST_NOISE)

    def among(self, points: Points) -> np.ndarray:
        """The covariance's upper triangle, which is all that `factorise` reads, a band at a time to stay in cache."""
        size = len(points.coordinates)
        origin = np.median(points.coordinates, axis=0)
        covariance = np.zeros((size, size), dtype=np.float32)
        for start in range(0, size, _BAND_ROWS):
            band = slice(start, start + _BAND_ROWS)
            rest = slice(start, None)
            covariance[band, rest] = self.between(points.take(band), points.take(rest), np.float32, origin)
        return covariance

    def between(self, mine: Points, theirs: Points, dtype: type, origin: np.ndarray | None = None) -> np.ndarray:
        """The covariance, mine x theirs, without the noise."""
        origin = np.median(theirs.coordinates, axis=0) if origin is None else origin
        terms = [
            term.correlation(term.scaled(mine, origin, dtype), term.scaled(theirs, origin, dtype))[0]
            for term in self.materns
        ]
        return self._sum([*terms, *self._products(mine, theirs, dtype)])

    def learn(self, blocks: Sequence[tuple[Points, np.ndarray]], rows: int, steps: int) -> None:
        """Adam on one block a step. A prior holds each log near its start, which matters when `rows` are few."""
        products = [self._products(points, points, np.float32) for points, _ in blocks]
        start = np.concatenate([self.log_variances, *(term.log_rates for term in self.materns)])
        edges = np.cumsum([len(self.log_variances), *(len(term.log_rates) for term in self.materns)])[:-1]
        logs = start.copy()
        momentum = np.zeros_like(start)
        power = np.zeros_like(start)
        for step in range(steps):
            points, y = blocks[step % len(blocks)]
            likelihood = self.gradient(points, y, products[step % len(blocks)]) / len(y)
            gradient = likelihood + (logs - start) / (_PRIOR * rows)
            momentum += _MOMENTUM_RATE * (gradient - momentum)
            power += _POWER_RATE * (gradient**2 - power)
            mean = momentum / (1 - (1 - _MOMENTUM_RATE) ** (step + 1))
            mean_square = power / (1 - (1 - _POWER_RATE) ** (step + 1))
            logs -= _STEP * (1 - step / steps) * (mean / np.sqrt(mean_square + 1e-14))
            self.log_variances, *rates = np.split(logs.copy(), edges)
            for term, log_rates in zip(self.materns, rates, strict=True):
                term.log_rates = log_rates

    def gradient(self, points: Points, y: np.ndarray, products: list[np.ndarray]) -> np.ndarray:
        """Of the negative log marginal likelihood, by `log_variances` and then each term's `log_rates`."""
        origin = np.median(points.coordinates, axis=0)
        scaled = [term.scaled(points, origin, np.float32) for term in self.materns]
        parts = [term.correlation(each, each) for term, each in zip(self.materns, scaled, strict=True)]
        terms = [*(correlation for correlation, _, _ in parts), *products]
        inverse = _inverse(self._sum(terms), self.noise)
        weights = inverse @ y.astype(np.float32)
        by_covariance = inverse - np.outer(weights, weights)  # twice the derivative by each entry, rows x rows
        variances = np.exp(self.log_variances)
        by_variance = [*(np.vdot(by_covariance, term) for term in terms), np.trace(by_covariance)]
        gradients = [0.5 * variances * np.array(by_variance)]
        for term, variance, each, (_, distance, decay) in zip(self.materns, variances, scaled, parts, strict=False):
            slope = by_covariance * decay if term.smooth else by_covariance * decay / distance
            gradients.append(variance * ((each * (slope @ each)).sum(axis=0) - slope.sum(axis=1) @ each**2))
        return np.concatenate(gradients)

    def _products(self, mine: Points, theirs: Points, dtype: type) -> list[np.ndarray]:
        products = mine.products(theirs, dtype)
        return products + (self.look.terms(mine, theirs, products) if self.look else [])

    def _sum(self, terms: list[np.ndarray]) -> np.ndarray:
        total = np.zeros_like(terms[0])
        for variance, term in zip(np.exp(self.log_variances).tolist(), terms, strict=False):
            total += variance * term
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
