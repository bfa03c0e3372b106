"""Search through a k-d tree, for few features.

Near the optimum the offsets lie on a convex surface over the points. Each node therefore bounds its offsets by a
tilted plane, not a level one, and the bound's error falls with the square of the node's size.
"""

import math

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.search.kernels import TREE_FEATURES, Tree, descend, fit_planes

LEAF_POINTS = 16  # reading a leaf costs about as much as two more levels of bounds
DEEPEST = 64  # levels; no tree that fits in memory has more


class TreeSearch:
    """A balanced tree in heap order: node ``v`` has children ``2v`` and ``2v + 1``."""

    name = "k-d tree"

    def __init__(self, points: Floats) -> None:
        assert points.shape[1] <= TREE_FEATURES
        leaves = 2 ** int(np.ceil(np.log2(len(points) / LEAF_POINTS)))
        # Repeating a few points makes all nodes of a level equally large, so a level is split in one call.
        padded = leaves * math.ceil(len(points) / leaves)
        order = np.linspace(0, len(points) - 1, padded).round().astype(np.int64)
        boxes = np.zeros((2 * leaves, 3, points.shape[1]))
        coordinates = np.ascontiguousarray(points.T)
        for nodes in 2 ** np.arange(leaves.bit_length()):
            level = np.take(coordinates, order, axis=1).reshape(points.shape[1], nodes, -1)
            low, high = level.min(axis=2).T, level.max(axis=2).T
            boxes[nodes : 2 * nodes, 0] = (low + high) / 2
            boxes[nodes : 2 * nodes, 1] = (high - low) / 2
            if nodes < leaves:
                widest = level[(high - low).argmax(axis=1), np.arange(nodes)]
                halves = np.argpartition(widest, widest.shape[1] // 2, axis=1)
                order = np.take_along_axis(order.reshape(nodes, -1), halves, axis=1).ravel()
        places = np.empty(len(points), dtype=np.int64)
        places[order] = np.arange(len(order))
        once = np.where(places[order] == np.arange(len(order)), order, -1)
        self._order = order
        self._tree = Tree(
            coordinates=np.take(coordinates, order, axis=1),
            order=once,
            offsets=np.empty(len(order)),
            boxes=boxes,
            heights=np.empty(2 * leaves),
        )

    def set_offsets(self, offsets: Floats) -> None:
        """Give each point its offset, and each node a plane beneath its points' offsets."""
        self._tree.offsets[:] = offsets[self._order]
        fit_planes(self._tree, np.empty(len(self._tree.order)))

    def fill(self, queries: Floats, scores: Floats, found: Ints) -> None:
        """Visit only the nodes whose bound beats the scores so far."""
        stack = np.empty(DEEPEST, dtype=np.int64), np.empty(DEEPEST)
        descend(self._tree, queries, scores, found, *stack)
