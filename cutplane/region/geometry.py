"""Geometry of the set ``A @ x <= b``."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import HalfspaceIntersection, QhullError

from cutplane.arrays import Bools, Floats
from cutplane.region.lp import LinearProgram

TOLERANCE = 1e-7  # HiGHS's feasibility tolerance, as a share of the region's size
WIDE = 1e4  # times the distance of the other facets
VERTEX_FEATURES = 8  # the number of vertices can grow as the facets to the power of half the features
MOST_VERTICES = 10**7  # by the upper bound theorem; the true number is usually far smaller
GIVE_A_BOX = "Intersect it with a box first: polytope.clip(lower, upper)."


class Frame(NamedTuple):
    """The same region in coordinates ``z = (x - origin) / unit`` that suit an LP, whatever the user's units.

    Rows of ``A`` have length 1 (or 0) and ``b`` is near 1.
    """

    A: Floats
    b: Floats
    origin: Floats
    unit: Floats

    @classmethod
    def of(cls, A: Floats, b: Floats) -> "Frame":
        """Balance the columns, move the origin among the facets, and scale their typical distance to 1."""
        widths = _widths(*unit_rows(A, b))
        A, b = unit_rows(A / widths, b)
        near = _near_facets(A, b)
        origin = np.linalg.lstsq(A[near], b[near], rcond=1e-3)[0]
        distance = b - A @ origin
        real = A.any(axis=1)
        apart = np.abs(distance[real & near & (np.abs(distance) > 1e-12 * np.abs(b))])
        size = float(np.median(apart)) if len(apart) else max(1.0, 1e-3 * np.abs(origin).max())
        return cls(A, np.where(real, distance / size, b), origin / widths, size / widths)

    def restore(self, z: Floats) -> Floats:
        """Points in the user's coordinates."""
        return self.origin + z * self.unit


def _near_facets(A: Floats, b: Floats) -> Bools:
    """All but the sides of a box so wide that it would set the scale, and drown the other facets in the tolerance."""
    sides, trust = 2 * A.shape[1], np.ones(len(b))
    if not sides < len(b) <= 4 * sides:  # among more facets, a box cannot move the median
        return np.ones(len(b), dtype=bool)
    for _ in range(40):  # reweighted least squares, towards the least sum of distances
        distance = np.abs(b - A @ np.linalg.lstsq(A * trust[:, None], b * trust, rcond=None)[0])
        typical = np.sort(distance)[-sides - 1]
        if typical <= 1e-12 * np.abs(b).min() or typical < 1e-18 * distance.max() or not typical:
            return np.ones(len(b), dtype=bool)
        trust = np.maximum(distance / typical, 1.0) ** -0.5
    return distance <= WIDE * typical


def _widths(A: Floats, b: Floats) -> Floats:
    """For unit rows: about one over the distance to the nearer facets along each axis, relative to the other axes."""
    origin = np.linalg.lstsq(A, b, rcond=1e-3)[0]
    room = np.abs(b - A @ origin)
    apart = room > 1e-9 * (np.abs(A) @ np.abs(origin) + np.abs(b))
    steepness = np.abs(A[apart]) / room[apart, None]
    widths = np.abs(A).max(axis=0, initial=0.0)
    if (known := steepness.any(axis=0)).any():
        nearer = np.array([np.quantile(column[column > 0], 0.7, method="lower") for column in steepness.T[known]])
        widths[known] = nearer / nearer.max()
    return np.where(widths > 0, widths, 1.0)


def unit_rows(A: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Scale each inequality to a unit normal. One with no normal is left as ``0 <= ±1`` or ``0 <= 0``."""
    lengths = np.linalg.norm(A, axis=1)
    scale = np.where(lengths > 0, lengths, np.where(b == 0, 1.0, np.abs(b)))
    return A / scale[:, None], b / scale


def deepest_point(A: Floats, b: Floats, deepest: float = np.inf, lengths: Floats | None = None) -> tuple[Floats, float]:
    """The centre and radius of the largest ball inside, up to radius ``deepest``. Negative means empty.

    ``lengths`` are the normals' lengths, if the ball is round in other coordinates.
    """
    features = A.shape[1]
    program = LinearProgram(features + 1, upper=np.r_[np.full(features, np.inf), deepest])
    program.add_rows(np.c_[A, np.linalg.norm(A, axis=1) if lengths is None else lengths], upper=b)
    radius = -program.minimise(np.r_[np.zeros(features), -1.0])
    return program.point[:-1] if np.isfinite(radius) else np.zeros(features), radius


def is_empty(frame: Frame) -> bool:
    """Whether no point meets every inequality."""
    return deepest_point(frame.A, frame.b, 1.0)[1] < -TOLERANCE


def is_bounded(frame: Frame) -> bool:
    """Whether the region is empty, or every direction leads out through some facet."""
    if is_empty(frame):
        return True
    if len(frame.A) <= frame.A.shape[1] or np.linalg.matrix_rank(frame.A, TOLERANCE) < frame.A.shape[1]:
        return False
    rays = LinearProgram(frame.A.shape[1], -1.0, 1.0)
    rays.add_rows(frame.A, upper=0.0)
    return rays.minimise(frame.A.sum(axis=0)) > -TOLERANCE


def chebyshev_centre(frame: Frame) -> Floats:
    """The centre of a largest ball inside, in the user's coordinates."""
    if is_empty(frame):
        raise ValueError("The region is empty, so it has no centre.")
    lengths = np.linalg.norm(frame.A / frame.unit, axis=1)
    centre, radius = deepest_point(frame.A, frame.b, lengths=lengths / (lengths.max(initial=0.0) or 1.0))
    if radius == np.inf:
        raise ValueError(f"The region is unbounded and holds balls of any size, so it has no centre. {GIVE_A_BOX}")
    return frame.restore(centre)


def check_vertex_count(facets: int, features: int) -> None:
    """Refuse a region with so many bounding facets that it could have too many vertices."""
    if not few_vertices(facets, features):
        raise ValueError(
            f"{facets:,} or more facets bound the region, so in {features} dimensions it may have over "
            f"{MOST_VERTICES:,} vertices, the limit."
        )


def few_vertices(facets: int, features: int) -> bool:
    """Whether every region with this many facets is within the limit."""
    return 2 * math.comb(max(0, facets - (features + 1) // 2), features // 2) <= MOST_VERTICES


def corners(frame: Frame) -> Floats:
    """The vertices, in the user's coordinates, of a region that has no redundant facet."""
    facets, features = frame.A.shape
    if is_empty(frame):
        return np.zeros((0, features))
    if not is_bounded(frame):
        raise ValueError(f"The region is unbounded, so vertices do not describe it. {GIVE_A_BOX}")
    if features == 1:
        return np.unique(frame.restore(frame.b[:, None] / frame.A), axis=0)
    check_vertex_count(facets, features)
    centre, radius = deepest_point(frame.A, frame.b)
    if radius <= TOLERANCE:
        raise ValueError("The region is flat: it has no interior, which finding its vertices needs.")
    try:
        points = HalfspaceIntersection(np.c_[frame.A, -frame.b], centre).intersections
    except QhullError as error:
        raise ValueError("The region is too thin for Qhull to find its vertices.") from error
    points = points[np.unique(points.round(9) + 0.0, axis=0, return_index=True)[1]]
    return frame.restore(points[np.argsort(np.arctan2(*(points - centre).T[::-1]))] if features == 2 else points)
