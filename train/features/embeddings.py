"""Each block of vectors, reduced by PCA and kept only if it explains what the columns cannot."""

from dataclasses import replace

import numpy as np

from train.config.schema import EmbeddingsSettings
from train.features.baseline import baseline_value, clipped_residuals
from train.features.step import Step, Target
from train.features.usual import Usual
from train.numerics.pca import Components
from train.numerics.ridge import RidgeProblem, out_of_fold
from train.rows.blocks import PHOTOS, TEXTS, BlockKey
from train.rows.homes import Arrays, Blocks, Homes


class Embeddings(Step, tag="embeddings"):
    """Gives trees a few components and a ridge's estimate from each block, and leaves whole blocks for kernels.

    A block that is doubted is moved towards the average, which is where a listing without it lies.
    """

    settings: EmbeddingsSettings
    gains_: dict[BlockKey, float]
    """For every block tried, the share of the residuals' variance that it explains out of fold."""
    components_: dict[BlockKey, Components]
    """For the blocks kept, as are the next three."""
    strongest_: Blocks
    """Which components the trees get."""
    weights_: Blocks
    blend_: dict[BlockKey, float]
    """The weight of each block's estimate in that of them all."""
    usual_: Usual | None
    """Format 1 has neither this nor a blend."""

    def __init__(self, settings: EmbeddingsSettings) -> None:
        self.settings = settings

    @property
    def kept(self) -> list[BlockKey]:
        return list(self.components_)

    @property
    def dropped(self) -> list[BlockKey]:
        return [block for block in self.gains_ if block not in self.components_]

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        self.gains_ = dict.fromkeys(homes.vectors, 0.0)
        self.components_ = {}
        self.strongest_ = {}
        self.weights_ = {}
        residuals = clipped_residuals(homes, target)
        projected = {}
        estimates: Blocks = {}
        for block, vectors in homes.vectors.items():
            components = Components.fit(vectors, self.settings.whole_components or self._candidates(block))
            if components is None:
                continue
            scores = components.project(vectors)  # rows x components
            x = scores.astype(float)
            ridge = RidgeProblem.of(x, residuals)
            alpha = ridge.best_alpha()
            estimate = out_of_fold(x, residuals, target.folds, alpha, centred=True)
            saved = residuals**2 - (residuals - estimate) ** 2
            self.gains_[block] = float(saved.mean() / max(np.mean(residuals**2), 1e-12))
            beyond_chance = saved.mean() > saved.std() / np.sqrt(len(saved))
            if self.settings.least_gain < 0 or (beyond_chance and self.gains_[block] > self.settings.least_gain):
                leading = x[:, : self._candidates(block)]
                relevance = np.abs(residuals @ leading) / np.linalg.norm(leading, axis=0)
                self.components_[block] = components
                self.strongest_[block] = np.argsort(-relevance)[: self.settings.keep]
                self.weights_[block] = ridge.solve(alpha)[0]
                projected[block] = scores
                estimates[block] = estimate
        self.blend_ = _blend(estimates, residuals)
        self.usual_ = Usual.of(homes, estimates, self._distances(homes))
        return self._features(homes, projected, estimates)

    def transform(self, homes: Homes) -> Homes:
        projected, estimates = self._read(homes)
        credence = self._credence(homes, estimates)
        projected = {block: scores * credence[block][:, None].astype(np.float32) for block, scores in projected.items()}
        estimates = {block: estimates[block] * credence[block] for block in estimates}
        for block, shortfall in (self.usual_.for_damage(homes, estimates) if self.usual_ else {}).items():
            weights = self.weights_[block]
            projected[block] += np.outer(shortfall, weights / max(weights @ weights, 1e-12))
            estimates[block] += shortfall
        return self._features(homes, projected, estimates)

    def credence(self, homes: Homes) -> Arrays:
        """How far the photos, under "", and each text column count: from 0 to 1 for each home."""
        least: Arrays = {}
        for block, shares in self._credence(homes, self._read(homes)[1]).items():
            least[block.column] = np.minimum(least.get(block.column, 1), shares)
        return least

    def notes(self) -> list[str]:
        notes = []
        if kept := [f"{block} ({self.gains_[block]:.1%})" for block in self.kept]:
            notes.append(f"Kept, with the share of the columns' error that each explains: {', '.join(kept)}.")
        if self.dropped:
            notes.append(f"Dropped, as they did not improve validation: {', '.join(self.dropped)}.")
        return notes

    def _candidates(self, block: BlockKey) -> int:
        return self.settings.photo_components if block.kind == PHOTOS else self.settings.text_components

    def _read(self, homes: Homes) -> tuple[Blocks, Blocks]:
        """Each block's components, and what its ridge makes of them."""
        projected = {block: components.project(homes.vectors[block]) for block, components in self.components_.items()}
        return projected, {block: projected[block] @ self.weights_[block] for block in projected}

    def _distances(self, homes: Homes) -> Blocks:
        """Of each text's embedding from the training texts' mean."""
        return {
            block: np.linalg.norm(homes.vectors[block] - components.mean, axis=1)
            for block, components in self.components_.items()
            if block.kind == TEXTS
        }

    def _credence(self, homes: Homes, estimates: Blocks) -> Blocks:
        if not self.usual_:
            return dict.fromkeys(estimates, np.ones(len(homes)))
        return self.usual_.credence(homes, estimates, self._distances(homes))

    def _features(self, homes: Homes, projected: Blocks, estimates: Blocks) -> Homes:
        numbers: Arrays = {}
        for block, scores in projected.items():
            numbers |= {f"({block} {at + 1})": scores[:, at] for at in self.strongest_[block]}
        if not self.settings.whole_components:
            return replace(homes, vectors={}).with_summaries(numbers)
        homes = replace(homes, vectors=projected).with_summaries(numbers).with_signals(dict(estimates.items()))
        if not self.blend_:
            return homes
        blended = np.sum([weight * estimates[block] for block, weight in self.blend_.items()], axis=0)
        homes = homes.with_signals({"baseline, photos and text": baseline_value(homes) + blended}, "estimate")
        return homes.with_signals({"photos and text": blended}, "offset")


def _blend(estimates: Blocks, residuals: np.ndarray) -> dict[BlockKey, float]:
    from scipy.optimize import nnls

    if not estimates:
        return {}
    return dict(zip(estimates, nnls(np.column_stack(list(estimates.values())), residuals)[0].tolist(), strict=True))
