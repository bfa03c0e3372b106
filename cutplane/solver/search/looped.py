"""Search by one compiled loop, in which each query sees a short run of the points."""

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.search.kernels import AXES_AT_ONCE, SCAN_RUN, scan_ranges

BLOCK_ENTRIES = 3072  # points times features that a core's first cache holds


class LoopedSearch:
    """Pads the features to a multiple of what the loop takes at a time."""

    def __init__(self, points: Floats, order: Ints) -> None:
        self._order = order
        self._coordinates = np.ascontiguousarray(_padded(points.take(order, axis=0)).T)
        self._offsets = np.zeros(len(points))

    def set_offsets(self, offsets: Floats) -> None:
        """Give each point its offset."""
        self._offsets = offsets[self._order]

    def fill(self, queries: Floats, scores: Floats, found: Ints, ranges: Ints) -> None:
        """Score each query against its range of places in the order."""
        space = np.empty(BLOCK_ENTRIES // len(self._coordinates) // SCAN_RUN * SCAN_RUN)
        scan_ranges(_padded(queries), self._coordinates, self._offsets, ranges, scores, found, space)
        found[:] = np.where(found >= 0, self._order[found], -1)


def _padded(X: Floats) -> Floats:
    padding = np.zeros((len(X), -X.shape[1] % AXES_AT_ONCE))
    return np.concatenate([X, padding], axis=1)
