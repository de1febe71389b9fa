"""Splits points, which are rows x dimensions, into cells of neighbours that are all of about one size."""

from dataclasses import dataclass

import numpy as np

from train.state import Saved


@dataclass
class Partition(Saved, tag="partition"):
    """A tree of median cuts, held as a heap: node n has the children 2n + 1 and 2n + 2."""

    axes: np.ndarray
    cuts: np.ndarray
    _members: list[np.ndarray]

    @classmethod
    def of(cls, points: np.ndarray, most_rows: int) -> "Partition":
        depth = max(0, int(np.ceil(np.log2(len(points) / most_rows))))
        members = [np.arange(len(points))]
        axes = []
        cuts = []
        for node in range(2**depth - 1):
            rows = members[node]
            axis = int(np.argmax(points[rows].std(axis=0)))
            rows = rows[np.argsort(points[rows, axis], kind="stable")]
            middle = len(rows) // 2
            axes.append(axis)
            cuts.append(points[rows[middle], axis])
            members += [rows[:middle], rows[middle:]]
        return cls(np.array(axes, dtype=int), np.array(cuts), members[2**depth - 1 :])

    def find(self, points: np.ndarray) -> np.ndarray:
        """Each point's cell."""
        nodes = np.zeros(len(points), dtype=int)
        while nodes[0] < len(self.cuts):
            goes_right = points[np.arange(len(points)), self.axes[nodes]] >= self.cuts[nodes]
            nodes = 2 * nodes + 1 + goes_right
        return nodes - len(self.cuts)

    def neighbourhoods(self, points: np.ndarray, size: int) -> list[np.ndarray]:
        """For each cell of the points that it was made from, the `size` rows nearest to its box."""
        from scipy.spatial import KDTree

        tree = KDTree(points)
        neighbourhoods = []
        for members in self._members:
            low = points[members].min(axis=0)
            high = points[members].max(axis=0)
            near = np.union1d(members, tree.query((low + high) / 2, min(3 * size, len(points)))[1])
            outside = np.linalg.norm(points[near] - np.clip(points[near], low, high), axis=1)
            outside[np.isin(near, members)] = -1
            neighbourhoods.append(np.sort(near[np.argsort(outside, kind="stable")[:size]]))
        return neighbourhoods
