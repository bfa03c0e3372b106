"""Search by matrix products on cache-sized blocks.

The products are in float32, which is twice as fast, and only screen the points: any that comes within their rounding
of a query's best is scored again in float64. So the result is exact.
"""

import math

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.solver.search.kernels import BLOCK_POINTS, SCREEN_AXES, Exact, screen

BLOCK_QUERIES = 2
SPARE_ROUNDINGS = 8  # beyond one for each feature: the offset, the conversions and the scaling


class BlockedSearch:
    """Points and offsets are scaled to at most 1, and each query so that its terms add up to at most 1."""

    name = "every pair by matrix products"

    def __init__(self, points: Floats, order: Ints) -> None:
        self._order = order
        self._points = points.take(order, axis=0)
        self._offsets = np.zeros(len(points))
        self._longest = float(np.sqrt(row_dots(points, points).max())) or 1.0
        self._largest_offset = 0.0
        width = _rounded_up(points.shape[1] + 1, SCREEN_AXES)
        padded = np.zeros((_rounded_up(len(points), BLOCK_POINTS), width), dtype=np.float32)
        padded[: len(points), : points.shape[1]] = self._points / self._longest
        self._blocks = np.ascontiguousarray(padded.reshape(-1, BLOCK_POINTS, padded.shape[1]).mT)
        self._rounding = (points.shape[1] + SPARE_ROUNDINGS) * float(np.finfo(np.float32).eps)

    def set_offsets(self, offsets: Floats) -> None:
        """Give each point its offset."""
        self._offsets = offsets[self._order]
        self._largest_offset = float(np.abs(offsets).max())
        padded = np.zeros(len(self._blocks) * BLOCK_POINTS)
        padded[: len(offsets)] = -self._offsets / (self._largest_offset or 1.0)
        self._blocks[:, -1] = padded.reshape(-1, BLOCK_POINTS)

    def fill(self, queries: Floats, scores: Floats, found: Ints) -> None:
        """Score every point against every query."""
        units = np.sqrt(row_dots(queries, queries)) * self._longest + self._largest_offset
        units[units == 0] = 1.0
        padded_count = _rounded_up(len(queries), BLOCK_QUERIES)
        lifted = np.zeros((padded_count, self._blocks.shape[1]), dtype=np.float32)
        lifted[: len(queries), : queries.shape[1]] = queries * self._longest / units[:, None]
        lifted[: len(queries), -1] = self._largest_offset / units
        exact = Exact(queries, 1 / units, self._points, self._offsets, self._rounding)
        tile = np.empty((BLOCK_QUERIES, BLOCK_POINTS), dtype=np.float32)
        screen(lifted, self._blocks, tile, exact, scores, found)
        found[:] = np.where(found >= 0, self._order[found], -1)


def _rounded_up(count: int, multiple: int) -> int:
    return math.ceil(count / multiple) * multiple
