"""Search by matrix products on cache-sized blocks, for many features."""

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.solver.search.kernels import scan

BLOCK_POINTS = 512  # a block of scores stays in a core's own cache
BLOCK_QUERIES = 256


class BlockedSearch:
    """BLAS scores a block of points, and a compiled scan keeps the best."""

    name = "every pair by matrix products"

    def __init__(self, points: Floats, order: Ints) -> None:
        self._order = order
        self._lifted = np.vstack([points[self._order].T, np.zeros(len(points))])

    def set_offsets(self, offsets: Floats) -> None:
        """Give each point its offset."""
        self._lifted[-1] = -offsets[self._order]

    def fill(self, queries: Floats, scores: Floats, found: Ints) -> None:
        """Score every point against every query."""
        queries = np.concatenate([queries, np.ones((len(queries), 1))], axis=1)
        space = np.empty(BLOCK_QUERIES * BLOCK_POINTS)
        for points in chunks(len(self._order), 1, BLOCK_POINTS):
            block = self._lifted[:, points]
            for rows in chunks(len(queries), 1, BLOCK_QUERIES):
                table = space[: (rows.stop - rows.start) * block.shape[1]].reshape(-1, block.shape[1])
                scan(np.matmul(queries[rows], block, out=table), points.start, scores[rows], found[rows])
        found[:] = np.where(found >= 0, self._order[found], -1)
