"""Search in plain NumPy, for fits that load no compiled code."""

import numpy as np

from cutplane.arrays import Floats, Ints, chunks


class DenseSearch:
    """Score every point, a chunk of queries at a time."""

    name = "every pair in NumPy"

    def __init__(self, points: Floats) -> None:
        self._lifted = np.vstack([points.T, np.zeros(len(points))])

    def set_offsets(self, offsets: Floats) -> None:
        """Give each point its offset."""
        self._lifted[-1] = -offsets

    def fill(self, queries: Floats, scores: Floats, found: Ints) -> None:
        """Take the maximum once per wanted point, which for a few points beats partitioning."""
        queries = np.c_[queries, np.ones(len(queries))]
        for rows in chunks(len(queries), self._lifted.shape[1]):
            table = queries[rows] @ self._lifted
            each = np.arange(len(table))
            for rank in range(scores.shape[1]):
                best = table.argmax(axis=1)
                is_higher = table[each, best] > scores[rows, rank]
                found[rows, rank] = np.where(is_higher, best, -1)
                scores[rows, rank] = np.maximum(scores[rows, rank], table[each, best])
                table[each, best] = -np.inf
