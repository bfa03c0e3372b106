"""A region of the plane as a polygon, for drawing."""

import numpy as np

from cutplane.arrays import Floats, Ints

BOX_EDGE = -1


def polygon(A: Floats, b: Floats, low: Floats, high: Floats) -> tuple[Floats, Ints]:
    """The corners of the part within a box, and the facet, or ``BOX_EDGE``, that leads from each to the next."""
    left, bottom = low
    right, top = high
    points = np.array([low, [right, bottom], high, [left, top]], dtype=np.float64)
    edges = np.full(4, BOX_EDGE)
    waiting = np.arange(len(b))
    while len(points):
        depths = (A[waiting] @ points.T).max(axis=1) - b[waiting]
        if not (depths > 0).any():
            break
        facet = waiting[depths.argmax()]
        points, edges = _cut(points, edges, points @ A[facet] - b[facet], facet)
        waiting = waiting[(depths > 0) & (waiting != facet)]
    return points, edges


def _cut(points: Floats, edges: Ints, excess: Floats, facet: int) -> tuple[Floats, Ints]:
    corners = []
    sides = []
    for here in range(len(points)):
        there = (here + 1) % len(points)
        inside = excess[here] <= 0
        if inside:
            corners.append(points[here])
            sides.append(edges[here])
        if inside != (excess[there] <= 0):
            corners.append(
                points[here] + excess[here] / (excess[here] - excess[there]) * (points[there] - points[here])
            )
            sides.append(facet if inside else edges[here])
    return np.reshape(corners, (-1, 2)), np.array(sides, dtype=np.int64)
