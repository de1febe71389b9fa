"""Principal components of vectors, which are rows x size, and NaN in a row that has none."""

from dataclasses import dataclass

import numpy as np

from train.state import Saved

_PCA_ROWS = 6_000
_LEAST_ROWS = 10
_PROJECTED_ROWS = 16_384


@dataclass
class Components(Saved, tag="components"):
    """Scaled so that their variances add up to 1."""

    mean: np.ndarray
    axes: np.ndarray
    """Size x components."""

    @classmethod
    def fit(cls, vectors: np.ndarray, components: int) -> "Components | None":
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
