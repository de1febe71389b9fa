"""The Gaussian process as a learner: exact on few sales, and local, on a ridge's residuals, on many."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from train.compute.scheduler import on_free_cores
from train.config.schema import LearnerSettings
from train.features.sale_time import years
from train.features.views import KernelInputs
from train.learners.booster import Fit
from train.learners.gp.kernel import Kernel, Points, factorise
from train.learners.gp.start import starting_kernel
from train.learners.learner import Learner, Task, bad_params
from train.learners.with_lightgbm import LightGbmModel
from train.numerics.geography import Map
from train.numerics.partition import Partition
from train.numerics.ridge import RidgeProblem
from train.rows.blocks import PHOTOS
from train.rows.homes import Arrays

_TREES = {"learning_rate": 0.1, "num_leaves": 15, "min_child_samples": 100, "extra_trees": True}
_MOST_TREE_LEVELS = 100
_LEAST_CELL_ROWS = 30
_MOST_BLOCKS = 20
_SHUFFLES = 3  # of an exact process's rows into blocks
_CLIPPED_SPREADS = 2.5  # or a few distressed sales would set a local kernel
_OWN_VARIANCE_LEVELS = 10
_OWN_VARIANCES = 6
_LEVEL_PRIOR_ROWS = 5
_LEAST_LEVEL_ROWS = 10
_PREDICTED_ROWS = 250


@dataclass(frozen=True)
class _Params:
    """docs/train.md says what each means."""

    exact_rows: int = 4_500
    neighbours: int = 600
    block_rows: int = 300
    steps: int = 30
    trees: int = 0


class GaussianProcess(Learner, tag="gaussian process"):
    cost = 4

    exact_: bool
    """An exact process has the trend in its own linear terms. A local one models what the trend leaves."""
    map_: Map | None
    dated_: bool
    ridge_: np.ndarray
    intercept_: float
    trees_: LightGbmModel | None
    level_groups_: list[list[str]]
    """Categories that share a variance."""
    level_means_: Arrays
    """For each category, a place on a line for each level, and a last one for an unseen level."""
    mean_: float
    spread_: float
    points_: Points
    kernel_: Kernel
    partition_: Partition
    members_: np.ndarray
    """Cells x the training rows behind each."""
    weights_: np.ndarray
    """Of the same shape."""

    @classmethod
    def view(cls, settings: LearnerSettings) -> str:
        return "kernel"

    @classmethod
    def parameter_names(cls) -> Collection[str]:
        return [each.name for each in fields(_Params)]

    @classmethod
    def check(cls, settings: LearnerSettings) -> None:
        super().check(settings)
        for key, value in settings.params.items():
            least = _LEAST_CELL_ROWS if key in ("neighbours", "block_rows") else 0
            if not isinstance(value, int | float) or value < least:
                raise bad_params(settings, f"{key} must be a number, and at least {least}")

    @classmethod
    def fit(cls, task: Task) -> Self:
        x = task.x
        params = _Params(**{key: int(value) for key, value in task.settings.params.items()})
        process = cls()
        process.exact_ = len(x) <= params.exact_rows
        process.map_ = Map.of(x.places)
        process.dated_ = not np.isnan(x.days).all()
        process._learn_levels(x, task.target.y)
        process._learn_trend(x, task.target.y, params, task.seed)
        y = process._learn_kernel(x, task.target.y, params, task.seed)
        weights = task.scheduler.map(
            lambda rows: process._solve(process.points_.take(rows), y[rows]), list(process.members_)
        )
        process.weights_ = np.array(weights)
        return process

    def predict(self, x: KernelInputs) -> np.ndarray:
        points = self._points(x)
        trend = self._trend(x)
        cells = self.partition_.find(self._positions(x, trend))
        local = np.zeros(len(x))

        def predict_part(rows: np.ndarray) -> None:
            cell = cells[rows[0]]
            known = self.points_.take(self.members_[cell])
            local[rows] = self.kernel_.between(points.take(rows), known, np.float64) @ self.weights_[cell]

        by_cell = np.argsort(cells, kind="stable")
        new_cell = np.flatnonzero(np.diff(cells[by_cell])) + 1
        edges = np.union1d(new_cell, np.arange(_PREDICTED_ROWS, len(x), _PREDICTED_ROWS))
        on_free_cores(predict_part, np.split(by_cell, edges))
        return (0 if self.exact_ else trend) + self.mean_ + self.spread_ * local

    def _learn_levels(self, x: KernelInputs, y: np.ndarray) -> None:
        """Large categories get a variance each, and the rest share one. Common levels also get a place on a line."""
        by_size = sorted(x.categories, key=lambda name: -x.categories[name].max())
        large = [name for name in by_size[:_OWN_VARIANCES] if x.categories[name].max() >= _OWN_VARIANCE_LEVELS]
        self.level_groups_ = [[name] for name in large]
        if rest := [name for name in by_size if name not in large]:
            self.level_groups_.append(rest)
        self.level_means_ = {}
        for name, codes in x.categories.items():
            counts = np.bincount(codes)
            means = np.bincount(codes, y - y.mean()) / (counts + _LEVEL_PRIOR_ROWS) * (counts >= _LEAST_LEVEL_ROWS)
            spread = max(means[codes].std(), 0.3 * y.std(), 1e-9)  # a weak category is not blown up
            self.level_means_[name] = np.append(means / spread, 0)

    def _learn_trend(self, x: KernelInputs, y: np.ndarray, params: _Params, seed: int) -> None:
        self.ridge_, self.intercept_ = RidgeProblem.of(x.linear, y).solve()
        self.trees_ = None
        if not self.exact_ and params.trees:  # effects too faint for one cell to find, as they change over time
            self.trees_ = LightGbmModel.fit(
                Fit(self._tree_inputs(x), y - self._trend(x), _TREES, params.trees, seed, 1)
            )

    def _learn_kernel(self, x: KernelInputs, y: np.ndarray, params: _Params, seed: int) -> np.ndarray:
        """Also the cells. Gives the standardised target that the kernel models."""
        trend = self._trend(x)
        y = y if self.exact_ else y - trend
        self.mean_ = float(y.mean())
        self.spread_ = float(y.std() or 1)
        y = (y - self.mean_) / self.spread_
        self.points_ = self._points(x)

        positions = self._positions(x, trend)
        self.partition_ = Partition.of(positions, len(x) if self.exact_ else params.neighbours // 3)
        members = self.partition_.neighbourhoods(positions, len(x) if self.exact_ else params.neighbours)
        self.members_ = np.array(members, dtype=np.int32)

        street = self.map_.street(x.places) if self.map_ else None
        looks = [at for at, block in enumerate(x.vectors, start=1) if block.kind == PHOTOS and not block.part]
        self.kernel_ = starting_kernel(self.points_, street, looks, dated=self.dated_, exact=self.exact_)
        blocks = self._blocks(positions, params.block_rows, np.random.default_rng(seed))
        clipped = y if self.exact_ else np.clip(y, -_CLIPPED_SPREADS, _CLIPPED_SPREADS)
        rows = min(len(y), sum(map(len, blocks)))
        self.kernel_.learn([(self.points_.take(block), clipped[block]) for block in blocks], rows, params.steps)
        return y

    def _blocks(self, positions: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
        """The rows on which the kernel is learned: random ones for an exact process, and neighbours for a local one."""
        if self.exact_:
            parts = -(-len(positions) // (size * 3 // 2))
            shuffles = [random.permutation(len(positions)) for _ in range(_SHUFFLES if parts > 1 else 1)]
            return [block for rows in shuffles for block in np.array_split(rows, parts)]
        blocks = Partition.of(positions, size).neighbourhoods(positions, size)
        return [blocks[at] for at in random.permutation(len(blocks))[:_MOST_BLOCKS]]

    def _trend(self, x: KernelInputs) -> np.ndarray:
        linear = x.linear @ self.ridge_ + self.intercept_ + x.offset
        return linear + (self.trees_.predict(self._tree_inputs(x)) if self.trees_ else 0)

    def _tree_inputs(self, x: KernelInputs) -> np.ndarray:
        levels = [
            means[x.categories[name]] for name, means in self.level_means_.items() if len(means) < _MOST_TREE_LEVELS
        ]
        return np.column_stack([*x.numbers, *levels]).astype(np.float32)

    def _points(self, x: KernelInputs) -> Points:
        place = self.map_.kilometres(x.places) if self.map_ else np.zeros((len(x), 2))
        time = years(x.days) - 2000 if self.dated_ else np.zeros(len(x))
        levels = [means[x.categories[name]] for name, means in self.level_means_.items()]
        coordinates = np.column_stack([place, time, x.attributes, *levels]).astype(np.float32)
        scaled = x.attributes / np.sqrt(max(x.attributes.shape[1], 1))
        linear = np.column_stack([scaled, np.ones(len(x))]).astype(np.float32)
        groups = [np.column_stack([x.categories[name] for name in group]) for group in self.level_groups_]
        return Points(coordinates, [linear, *x.vectors.values()], groups + [levels[:, None] for levels in x.cohorts])

    def _positions(self, x: KernelInputs, trend: np.ndarray) -> np.ndarray:
        """What makes sales neighbours: their place or, without one, their largest category and likely price."""
        if self.map_:
            return self.map_.kilometres(x.places)
        largest = [self.level_means_[group[0]][x.categories[group[0]]] for group in self.level_groups_[:1]]
        return np.column_stack([*largest, trend])

    def _solve(self, points: Points, y: np.ndarray) -> np.ndarray:
        from scipy.linalg import cho_solve

        covariance = self.kernel_.among(points)
        noise = self.kernel_.noise
        weights = cho_solve((factorise(covariance, noise), True), y.astype(np.float32), check_finite=False)
        # Sales far off the fit are taken to be noisier, as under Student's t with 2 degrees of freedom.
        noises = noise * (2 + noise * weights**2) / 2.5
        return cho_solve((factorise(covariance, noises), True), y.astype(np.float32), check_finite=False)
