"""Each block of vectors, reduced by PCA and kept only if it explains what the columns cannot."""

from dataclasses import replace

import numpy as np

from train.config.schema import EmbeddingsSettings
from train.features.baseline import baseline_residuals
from train.features.step import Step, Target
from train.numerics.pca import Components
from train.numerics.ridge import RidgeProblem, out_of_fold
from train.rows.blocks import PHOTOS, BlockKey
from train.rows.homes import Arrays, Blocks, Homes

_CLIPPED_SPREADS = 3


class Embeddings(Step, tag="embeddings"):
    """Gives trees a few components and a ridge's estimate from each block, and leaves whole blocks for kernels."""

    settings: EmbeddingsSettings
    gains_: dict[BlockKey, float]
    """For every block tried, the share of the residuals' variance that it explains out of fold."""
    components_: dict[BlockKey, Components]
    """For the blocks kept, as are the next two."""
    strongest_: Blocks
    """Which components the trees get."""
    weights_: Blocks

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
        residuals = baseline_residuals(homes, target)
        limit = _CLIPPED_SPREADS * residuals.std()
        residuals = np.clip(residuals - residuals.mean(), -limit, limit)
        projected = {}
        estimates: Arrays = {}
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
        return self._features(homes, projected, estimates)

    def transform(self, homes: Homes) -> Homes:
        projected = {block: components.project(homes.vectors[block]) for block, components in self.components_.items()}
        return self._features(homes, projected, {block: projected[block] @ self.weights_[block] for block in projected})

    def notes(self) -> list[str]:
        notes = []
        if kept := [f"{block} ({self.gains_[block]:.1%})" for block in self.kept]:
            notes.append(f"Kept, with the share of the columns' error that each explains: {', '.join(kept)}.")
        if self.dropped:
            notes.append(f"Dropped, as they did not improve validation: {', '.join(self.dropped)}.")
        return notes

    def _candidates(self, block: BlockKey) -> int:
        return self.settings.photo_components if block.kind == PHOTOS else self.settings.text_components

    def _features(self, homes: Homes, projected: Blocks, estimates: Arrays) -> Homes:
        numbers: Arrays = {}
        for block, scores in projected.items():
            numbers |= {f"({block} {at + 1})": scores[:, at] for at in self.strongest_[block]}
        if not self.settings.whole_components:
            return replace(homes, vectors={}).with_summaries(numbers)
        return replace(homes, vectors=projected).with_summaries(numbers).with_signals(estimates)
