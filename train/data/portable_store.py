"""A store for a cluster's machines, which do not have its file."""

import numpy as np

from shared.store.reader import Kind, Store


class PortableStore(Store):
    """Holds every vector in memory, and so can be pickled."""

    def __init__(self, store: Store, *, with_vectors: bool) -> None:
        super().__init__(store.path, None)
        self.rows = store.rows
        self.blocks = store.blocks
        self.sources = store.sources
        self._vectors = {
            (kind, encoder): store.vectors(kind, encoder, np.arange(len(store.rows[kind])))
            for kind, blocks in store.blocks.items()
            for encoder in blocks
            if with_vectors
        }

    def vectors(self, kind: Kind, encoder: str, rows: np.ndarray) -> np.ndarray:
        return self._vectors[kind, encoder][rows]

    def embedded(self, kind: Kind, encoder: str) -> np.ndarray:
        if (kind, encoder) not in self._vectors:
            return super().embedded(kind, encoder)
        return ~np.isnan(self._vectors[kind, encoder][:, 0])
