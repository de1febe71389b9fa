"""Each block of embeddings, reduced by PCA and kept only if it explains what the columns cannot."""

from dataclasses import dataclass, replace

import numpy as np

from train.config import schema as config
from train.features.baseline import baseline_errors
from train.features.step import Lesson, Step
from train.homes import Arrays, Homes
from train.numerics.ridge import Moments, out_of_fold
from train.state import Saved

_PCA_ROWS = 6_000
_LEAST_ROWS = 10
_PROJECTED_ROWS = 16_384


@dataclass
class Block(Saved):
    """One block's principal components, scaled so that their variances add up to 1."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, components: int) -> "Block | None":
        present = np.flatnonzero(~np.isnan(vectors[:, 0]))
        if len(present) < _LEAST_ROWS:
            return None
        sample = vectors[present[:: -(-len(present) // _PCA_ROWS)]].astype(np.float32)
        mean = sample.mean(axis=0)
        sample -= mean
        wide = len(sample) < sample.shape[1]
        strengths, directions = np.linalg.eigh(sample @ sample.T if wide else sample.T @ sample)
        kept = np.flatnonzero(strengths > max(1e-5 * strengths[-1], 1e-9))[::-1][:components]
        if not len(kept):
            return None
        axes = sample.T @ directions[:, kept] / np.sqrt(strengths[kept]) if wide else directions[:, kept]
        return cls(mean, axes * np.sqrt(len(sample) / strengths[kept].sum()))

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """A listing without vectors lies at the mean. Float64, so a row's result does not depend on its company."""
        axes = self.axes.astype(float)
        parts = (vectors[start : start + _PROJECTED_ROWS] for start in range(0, len(vectors), _PROJECTED_ROWS))
        return np.concatenate([(np.nan_to_num(part - self.mean) @ axes).astype(np.float32) for part in parts])


@dataclass
class Embeddings(Step):
    """Gives trees a few components and a ridge's reading of each block, and leaves whole blocks for kernel models."""

    settings: config.Embeddings

    def fit_transform(self, homes: Homes, lesson: Lesson) -> Homes:
        self.blocks_: dict[str, Block] = {}
        self.components_: dict[str, np.ndarray] = {}
        self.weights_: dict[str, np.ndarray] = {}
        self.gains_: dict[str, float] = {}
        if not homes.vectors:
            return homes
        residuals = baseline_errors(homes, lesson)
        residuals = np.clip(residuals - residuals.mean(), *np.multiply([-3, 3], residuals.std()))
        projected, readings = {}, {}
        for name, vectors in homes.vectors.items():
            self.gains_[name] = 0.0
            if (block := Block.fit(vectors, self.settings.whole_components or self._components(name))) is None:
                continue
            scores = block.project(vectors)
            wide = scores.astype(float)
            moments = Moments.of(wide, residuals)
            alpha = moments.best_alpha()
            reading = out_of_fold(wide, residuals, lesson.folds, alpha, centred=True)
            saved = residuals**2 - (residuals - reading) ** 2
            self.gains_[name] = float(saved.mean() / max(np.mean(residuals**2), 1e-12))
            clear = saved.mean() > saved.std() / np.sqrt(len(saved))
            if self.settings.least_gain < 0 or (clear and self.gains_[name] > self.settings.least_gain):
                leading = wide[:, : self._components(name)]
                relevance = np.abs(residuals @ leading) / np.linalg.norm(leading, axis=0)
                self.blocks_[name], self.weights_[name] = block, moments.solve(alpha)[0]
                self.components_[name] = np.argsort(-relevance)[: self.settings.keep]
                projected[name], readings[name] = scores, reading
        return self._features(homes, projected, readings)

    def transform(self, homes: Homes) -> Homes:
        projected = {name: block.project(homes.vectors[name]) for name, block in self.blocks_.items()}
        return self._features(homes, projected, {name: projected[name] @ self.weights_[name] for name in projected})

    def notes(self) -> list[str]:
        kept = [f"{name} ({self.gains_[name]:.1%})" for name in self.blocks_]
        dropped = [name for name in self.gains_ if name not in self.blocks_]
        return [
            *([f"Kept, with the share of the columns' error that each explains: {', '.join(kept)}."] if kept else []),
            *([f"Dropped, as they did not improve validation: {', '.join(dropped)}."] if dropped else []),
        ]

    def _components(self, name: str) -> int:
        return self.settings.photo_components if name.startswith("photos/") else self.settings.text_components

    def _features(self, homes: Homes, projected: Arrays, readings: Arrays) -> Homes:
        numbers = {f"({name} {at + 1})": projected[name][:, at] for name in projected for at in self.components_[name]}
        if not self.settings.whole_components:
            return replace(homes, vectors={}).with_summaries(numbers)
        return replace(homes, vectors=projected).with_summaries(numbers).with_signals(readings)
