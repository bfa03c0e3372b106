"""The search behind pricing and pruning: for each query ``q``, the points ``x`` that maximise ``q @ x - offset``."""

from typing import NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.clock import NEVER, Deadline, OutOfTimeError
from cutplane.solver.search.blocked import BlockedSearch
from cutplane.solver.search.dense import DenseSearch
from cutplane.solver.search.kernels import TREE_FEATURES
from cutplane.solver.search.thresholds import TREE_POINTS
from cutplane.solver.search.tree import TreeSearch
from cutplane.threads import in_parallel

PIECE_PRODUCTS = 2**25  # multiplications in one thread's piece of work: some milliseconds
PIECE_QUERIES = 512  # at least this many queries share one reading of the points
TREE_PRODUCTS = 2**13  # what a query costs in a tree, at about any size


class Method(Protocol):
    """Points, arranged for searching."""

    name: str

    def set_offsets(self, offsets: Floats) -> None:
        """Give each point its offset."""

    def fill(self, queries: Floats, scores: Floats, found: Ints) -> None:
        """Replace the entries of each row of ``scores`` by any higher ones, best first, and note their points."""


class Search:
    """An exact search over fixed points whose offsets change."""

    def __init__(self, method: Method, size: int, products: int) -> None:
        self.name = method.name
        self.size = size
        self.set_offsets = method.set_offsets
        self._method = method
        self._products = products  # for one query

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

        in_parallel(fill, chunks(len(queries), min(self._products, PIECE_PRODUCTS // PIECE_QUERIES), PIECE_PRODUCTS))
        return scores, found


class Searches(NamedTuple):
    """The compiled searches, or NumPy's alone, for which nothing has to load."""

    compiled: bool

    def over(self, points: Floats) -> Search:
        """The search that suits these points."""
        size, features = points.shape
        products = size * (features + 1)
        if not self.compiled:
            return Search(DenseSearch(points), size, products)
        if features <= TREE_FEATURES and size >= TREE_POINTS:
            return Search(TreeSearch(points), size, TREE_PRODUCTS)
        # Sorted points would beat one another in turn. In random order, few are ever the best so far.
        order = np.random.default_rng(0).permutation(size)
        return Search(BlockedSearch(points, order), size, products)


IN_NUMPY = Searches(compiled=False)
COMPILED = Searches(compiled=True)
