"""The Gaussian process as a learner: exact on few sales, and local, on a ridge's errors, on many."""

from collections.abc import Collection

import numpy as np

from train.compute.scheduler import Workers, on_free_cores
from train.features.dates import SALE_DATE, years
from train.features.history import RESALE_GAIN
from train.features.step import Lesson
from train.homes import Homes
from train.learners.booster import Fit
from train.learners.gp.kernel import Kernel, Matern, Points, factorise
from train.learners.learner import Learner
from train.learners.with_lightgbm import LightGbmModel
from train.numerics.geography import Map
from train.numerics.partition import Cells
from train.numerics.ridge import LinearInputs, Moments

_DEFAULTS = {"exact_rows": 3_000, "neighbours": 1_200, "block_rows": 600, "steps": 60, "trees": 0}
_TREES = {"learning_rate": 0.1, "num_leaves": 15, "min_child_samples": 100, "extra_trees": True}
_MOST_BLOCKS = 20
_OWN_VARIANCE_LEVELS, _OWN_VARIANCES = 10, 6
_PREDICTED_ROWS = 250


class GaussianProcess(Learner):
    """Has no randomness to bag, so one fit stands for every seed."""

    def parameter_names(self) -> Collection[str]:
        return _DEFAULTS.keys()

    def fit(self, homes: Homes, lesson: Lesson, seeds: list[int], workers: Workers) -> None:
        params = {key: int(value) for key, value in (_DEFAULTS | self.settings.params).items()}
        if min(params.values()) < 0 or min(params["neighbours"], params["block_rows"]) < 30:
            raise ValueError("none may be below 0, and neighbours and block_rows must be at least 30")
        y, self.members_ = workers.run(lambda: self._prepare(homes, lesson.y, params, seeds[0]))
        self.weights_ = np.array(workers.map(lambda rows: self._solve(self.points_.take(rows), y[rows]), self.members_))

    def predict(self, homes: Homes) -> np.ndarray:
        points, trend = self._points(homes), self._trend(homes)
        cells, local = self.cells_.find(self._where(homes, trend)), np.zeros(len(homes))
        order = np.argsort(cells, kind="stable")

        def predict_part(rows: np.ndarray) -> None:
            known, weights = self.points_.take(self.members_[cells[rows[0]]]), self.weights_[cells[rows[0]]]
            local[rows] = self.kernel_.between(points.take(rows), known, np.float64) @ weights

        edges = np.union1d(
            np.flatnonzero(np.diff(cells[order])) + 1, np.arange(_PREDICTED_ROWS, len(order), _PREDICTED_ROWS)
        )
        on_free_cores(predict_part, np.split(order, edges))
        return self.share_ * trend + self.mean_ + self.spread_ * local

    def _prepare(self, homes: Homes, y: np.ndarray, params: dict[str, int], seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Learn everything but the cells' weights. Gives the standardised target and each cell's rows."""
        exact = len(homes) <= params["exact_rows"]
        self.inputs_, self.map_ = LinearInputs(signals=False).fit(homes), Map.of(homes.places)
        moments = Moments.of(self.inputs_.transform(homes), y)
        self.ridge_, self.intercept_ = moments.solve(moments.best_alpha())
        self.dated_ = SALE_DATE in homes.numbers
        self._learn_levels(homes, y)
        self.trees_ = None
        if not exact and params["trees"]:  # effects too faint for one cell to find, as they change over time
            fit = Fit(self._tree_inputs(homes), y - self._trend(homes), _TREES, params["trees"], seed, 1)
            self.trees_ = LightGbmModel.fit(fit)
        trend = self._trend(homes)
        self.share_ = 0.0 if exact else 1.0  # an exact process has the ridge in its own linear terms
        y = y - self.share_ * trend
        self.mean_, self.spread_ = float(y.mean()), float(y.std() or 1)
        y = (y - self.mean_) / self.spread_
        self.points_ = self._points(homes)

        where = self._where(homes, trend)
        self.cells_ = Cells.of(where, len(homes) if exact else params["neighbours"] // 3)
        members = self.cells_.neighbourhoods(where, len(homes) if exact else params["neighbours"])
        random = np.random.default_rng(seed)
        if exact:
            part = -(-len(homes) // (params["block_rows"] * 3 // 2))
            blocks = [
                rows for _ in range(3 if part > 1 else 1) for rows in np.array_split(random.permutation(len(y)), part)
            ]
        else:
            blocks = Cells.of(where, params["block_rows"]).neighbourhoods(where, params["block_rows"])
            blocks = [blocks[at] for at in random.permutation(len(blocks))[:_MOST_BLOCKS]]
        self.kernel_ = self._first_kernel(homes, exact)
        rows = min(len(y), sum(map(len, blocks)))
        tamed = y if exact else np.clip(y, -2.5, 2.5)  # or a few distressed sales would set the kernel
        self.kernel_.learn([(self.points_.take(block), tamed[block]) for block in blocks], rows, params["steps"])
        return y, np.array(members, dtype=np.int32)

    def _learn_levels(self, homes: Homes, y: np.ndarray) -> None:
        """Large categories get a variance each, and the rest share one. Common levels also get a place on a line."""
        by_size = sorted(homes.categories, key=lambda name: -homes.categories[name].max())
        large = [name for name in by_size[:_OWN_VARIANCES] if homes.categories[name].max() >= _OWN_VARIANCE_LEVELS]
        self.level_groups_ = [
            group for group in [*([name] for name in large), [n for n in by_size if n not in large]] if group
        ]
        self.level_means_ = {}
        for name, codes in homes.categories.items():
            counts = np.bincount(codes)
            means = np.bincount(codes, y - y.mean()) / (counts + 5) * (counts >= 10)
            self.level_means_[name] = np.append(means / max(means[codes].std(), 0.3 * y.std(), 1e-9), 0)

    def _trend(self, homes: Homes) -> np.ndarray:
        linear = self.inputs_.transform(homes) @ self.ridge_ + self.intercept_ + homes.signals.get(RESALE_GAIN, 0)
        return linear + (self.trees_.predict(self._tree_inputs(homes)) if self.trees_ else 0)

    def _tree_inputs(self, homes: Homes) -> np.ndarray:
        common = {name: means[homes.categories[name]] for name, means in self.level_means_.items() if len(means) < 100}
        return homes.matrix(homes.numbers | common, np.float32)

    def _points(self, homes: Homes) -> Points:
        # Embeddings and places have terms of their own.
        numbers = self.inputs_.numbers(homes)[:, [name not in homes.summaries for name in self.inputs_.names_]]
        levels = [means[homes.categories[name]] for name, means in self.level_means_.items()]
        time = years(homes.days) - 2000 if self.dated_ else np.zeros(len(homes))
        place = self.map_.kilometres(homes.places) if self.map_ else np.zeros((len(homes), 2))
        coordinates = np.column_stack([place, time, numbers, *levels]).astype(np.float32)
        linear = np.column_stack([numbers / np.sqrt(max(numbers.shape[1], 1)), np.ones(len(homes))]).astype(np.float32)
        groups = [np.column_stack([homes.categories[name] for name in group]) for group in self.level_groups_]
        return Points(coordinates, [linear, *homes.vectors.values()], groups)

    def _where(self, homes: Homes, trend: np.ndarray) -> np.ndarray:
        """What makes sales neighbours: their place or, without one, their largest category and likely price."""
        if self.map_:
            return self.map_.kilometres(homes.places)
        largest = [self.level_means_[group[0]][homes.categories[group[0]]] for group in self.level_groups_[:1]]
        return np.column_stack([*largest, trend])

    def _first_kernel(self, homes: Homes, exact: bool) -> Kernel:
        attributes = np.arange(3, self.points_.coordinates.shape[1])
        rate = 0.7 / np.sqrt(max(len(attributes), 1))
        street = self.map_.street(homes.places) if self.map_ else 0

        def term(reach: float, span: float, weight: float, *, smooth: bool) -> Matern:
            """Over `reach` kilometres, `span` years and the attributes; a 0 leaves one out."""
            rates = (
                [1 / reach if reach else 0] * 2
                + [1 / span if span and self.dated_ else 0]
                + [rate * weight] * len(attributes)
            )
            columns = np.flatnonzero(rates)
            return Matern(columns, np.log(np.array(rates)[columns]), smooth)

        materns = [term(20 * street, 20, 1, smooth=True)]
        if self.map_:
            materns += [term(street, 0, 0, smooth=False), term(2 * street, 30, 2, smooth=False)]
        if exact and len(attributes):
            materns.append(term(0, 0, 1.5, smooth=False))
        if self.dated_:
            materns.append(term(10 * street, 2, 0.5, smooth=False))
        products = [0.3 if exact else 0.1] + [0.1 / max(len(homes.vectors), 1) ** 0.5] * len(homes.vectors)
        sizes = (
            [0.3] + [0.08] * (len(materns) - 1) + products + [0.04] * len(self.level_groups_) + [0.1 if exact else 0.3]
        )
        return Kernel(materns, np.log(sizes))

    def _solve(self, points: Points, y: np.ndarray) -> np.ndarray:
        from scipy.linalg import cho_solve

        covariance, noise = self.kernel_.between(points, points, np.float32), self.kernel_.noise
        weights = cho_solve((factorise(covariance, noise), True), y.astype(np.float32), check_finite=False)
        # Sales far off the fit are taken to be noisier, as under Student's t with 2 degrees of freedom.
        noises = noise * (2 + noise * weights**2) / 2.5
        return cho_solve((factorise(covariance, noises), True), y.astype(np.float32), check_finite=False)
