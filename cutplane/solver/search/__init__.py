"""The search behind pricing and pruning: for each query ``q``, the points ``x`` that maximise ``q @ x - offset``."""

from typing import Protocol

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.clock import NEVER, Deadline, OutOfTimeError
from cutplane.solver.search.dense import DenseSearch
from cutplane.threads import in_parallel

TREE_FEATURES = 4  # beyond this a tree reads so many points that reading them all wins
LOOP_FEATURES = 15  # beyond this matrix products win
TREE_POINTS = 1024  # below this a tree is not worth building
PIECE_PRODUCTS = 2**25  # multiplications in one thread's piece of work: some milliseconds
PIECE_QUERIES = 512  # at least this many queries share one reading of the points


class Method(Protocol):
    """Points, arranged for searching."""

    def set_offsets(self, offsets: Floats) -> None:
        """Give each point its offset."""

    def fill(self, queries: Floats, scores: Floats, found: Ints) -> None:
        """Replace the entries of each row of ``scores`` by any higher ones, best first, and note their points."""


class Search:
    """An exact search over fixed points whose offsets change."""

    def __init__(self, points: Floats, *, compiled: bool) -> None:
        self.size = len(points)
        self._work = points.size + len(points)
        self._method: Method
        if not compiled:
            self._method = DenseSearch(points)
        elif points.shape[1] <= TREE_FEATURES and len(points) >= TREE_POINTS:
            from cutplane.solver.search.tree import TreeSearch

            self._method, self._work = TreeSearch(points), 2**13  # a query costs about the same at any size
        else:
            from cutplane.solver.search.blocked import BlockedSearch
            from cutplane.solver.search.looped import LoopedSearch

            # Sorted points would beat one another in turn. In random order, few are ever the best so far.
            order = np.random.default_rng(0).permutation(len(points))
            self._method = (LoopedSearch if points.shape[1] <= LOOP_FEATURES else BlockedSearch)(points, order)

    def set_offsets(self, offsets: Floats) -> None:
        """Give each point its offset."""
        self._method.set_offsets(offsets)

    def top(
        self, queries: Floats, count: int = 1, floors: Floats | float = -np.inf, deadline: Deadline = NEVER
    ) -> tuple[Floats, Ints]:
        """Each query's ``count`` best scores above its floor, and their points. The rest are the floor, and -1."""
        queries = np.ascontiguousarray(queries)
        scores = np.empty((len(queries), count))
        scores.T[:] = floors
        found = np.full((len(queries), count), -1)

        def fill(piece: slice) -> None:
            if not deadline.seconds_left:
                raise OutOfTimeError
            self._method.fill(queries[piece], scores[piece], found[piece])

        in_parallel(fill, chunks(len(queries), min(self._work, PIECE_PRODUCTS // PIECE_QUERIES), PIECE_PRODUCTS))
        return scores, found
