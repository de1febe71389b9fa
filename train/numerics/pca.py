"""Principal components of vectors, which are rows x size, and NaN in a row that has none."""

from dataclasses import dataclass

import numpy as np

from train.state import Saved

_PCA_ROWS = 6_000
_LEAST_ROWS = 10
_LEAST_VARIANCE = 1e-5  # of the first component's; below it, one is rounding error
_PROJECTED_ROWS = 16_384


@dataclass
class Components(Saved, tag="components"):
    """Scaled so that their variances add up to 1."""

    mean: np.ndarray
    axes: np.ndarray
    """Size x components."""

    @classmethod
    def fit(cls, vectors: np.ndarray, components: int) -> "Components | None":
        """None where the rows are too few, or all alike."""
        from sklearn.decomposition import PCA

        present = np.flatnonzero(~np.isnan(vectors[:, 0]))
        if len(present) < _LEAST_ROWS:
            return None
        stride = -(-len(present) // _PCA_ROWS)
        sample = vectors[present[::stride]].astype(np.float32)
        if not np.ptp(sample, axis=0).any():
            return None
        mean = sample.mean(axis=0)  # taken out first, as a covariance in float32 would lose small differences beside it
        solver = "full" if len(sample) < sample.shape[1] else "covariance_eigh"
        pca = PCA(min(components, *sample.shape), svd_solver=solver, copy=False).fit(sample - mean)
        kept = pca.explained_variance_ > _LEAST_VARIANCE * pca.explained_variance_[0]
        total = pca.explained_variance_[kept].sum() * (len(sample) - 1) / len(sample)
        return cls(mean, pca.components_[kept].T / np.sqrt(total))

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """A listing without vectors lies at the mean. Float64, so a row's result does not depend on its company."""
        axes = self.axes.astype(float)
        parts = (vectors[start : start + _PROJECTED_ROWS] for start in range(0, len(vectors), _PROJECTED_ROWS))
        return np.concatenate([(np.nan_to_num(part - self.mean) @ axes).astype(np.float32) for part in parts])
