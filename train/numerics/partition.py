"""Splits sales into cells of neighbours, all of about one size."""

from dataclasses import dataclass

import numpy as np

from train.state import Saved


@dataclass
class Cells(Saved):
    """A tree of median cuts, held as a heap: node n has the children 2n + 1 and 2n + 2."""

    axes: np.ndarray
    cuts: np.ndarray
    _members: list[np.ndarray]

    @classmethod
    def of(cls, where: np.ndarray, most_rows: int) -> "Cells":
        depth = max(0, int(np.ceil(np.log2(len(where) / most_rows))))
        members, axes, cuts = [np.arange(len(where))], [], []
        for node in range(2**depth - 1):
            rows = members[node]
            axes.append(int(np.argmax(where[rows].std(axis=0))))
            rows = rows[np.argsort(where[rows, axes[-1]], kind="stable")]
            cuts.append(where[rows[len(rows) // 2], axes[-1]])
            members += [rows[: len(rows) // 2], rows[len(rows) // 2 :]]
        return cls(np.array(axes, dtype=int), np.array(cuts), members[2**depth - 1 :])

    def find(self, where: np.ndarray) -> np.ndarray:
        nodes = np.zeros(len(where), dtype=int)
        while nodes[0] < len(self.cuts):
            nodes = 2 * nodes + 1 + (where[np.arange(len(where)), self.axes[nodes]] >= self.cuts[nodes])
        return nodes - len(self.cuts)

    def neighbourhoods(self, where: np.ndarray, size: int) -> list[np.ndarray]:
        """For each cell of the rows that it was made from, the `size` rows nearest to its box."""
        from scipy.spatial import KDTree

        tree, neighbourhoods = KDTree(where), []
        for members in self._members:
            low, high = where[members].min(axis=0), where[members].max(axis=0)
            near = np.union1d(members, tree.query((low + high) / 2, min(3 * size, len(where)))[1])
            outside = np.linalg.norm(where[near] - np.clip(where[near], low, high), axis=1)
            outside[np.isin(near, members)] = -1
            neighbourhoods.append(np.sort(near[np.argsort(outside, kind="stable")[:size]]))
        return neighbourhoods
