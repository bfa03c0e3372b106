"""Search by matrix products on cache-sized blocks, for many features."""

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.solver.search.kernels import scan

BLOCK_POINTS = 512  # with a chunk of queries, a block of scores stays in a core's own cache


class BlockedSearch:
    """BLAS scores a block of points, and a compiled scan keeps the best."""

    def __init__(self, points: Floats) -> None:
        self._lifted = np.c_[points, np.zeros(len(points))]

    def set_offsets(self, offsets: Floats) -> None:
        """Give each point its offset."""
        self._lifted[:, -1] = -offsets

    def fill(self, queries: Floats, scores: Floats, found: Ints) -> None:
        """Score every point against every query."""
        queries = np.concatenate([queries, np.ones((len(queries), 1))], axis=1)
        for rows in chunks(len(queries), BLOCK_POINTS):
            for points in chunks(len(self._lifted), 1, BLOCK_POINTS):
                scan(queries[rows] @ self._lifted[points].T, points.start, scores[rows], found[rows])
