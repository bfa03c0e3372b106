"""Which inequalities of ``A @ x <= b`` bound the region. One is dropped only with a proof that the others imply it."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from cutplane.arrays import Bools, Floats, Ints, highest_scores
from cutplane.clock import NEVER, Deadline
from cutplane.region.geometry import shape
from cutplane.region.geometry.simplex import PrecisionError
from cutplane.region.geometry.verified import Inequalities, natural_units, rounding

QHULL_FEATURES = 4  # beyond this a hull has so many faces that LPs are quicker
MANY_FACETS = 200  # below this an LP for each takes no time, and keeps the first of two equal facets
CLEARLY = 1e-9  # inside a hull of size 1, and so far beyond Qhull's rounding


class Kept(NamedTuple):
    """Some facets, in order."""

    facets: Ints
    finished: bool = True  # if not, time ran out and some of them are needless


def bounding_facets(A: Floats, b: Floats, deadline: Deadline = NEVER) -> Kept:
    """Inequalities that give the same region and of which none can be left out."""
    real = np.flatnonzero(A.any(axis=1))
    if not deadline.seconds_left:
        return Kept(np.arange(len(A)), finished=False)
    conflict = shape.conflict(A, b)
    if len(conflict):
        return Kept(conflict)
    A, b = A[real], b[real]
    units = natural_units(A, b)
    inside = shape.interior(A, b, units)
    kept = np.ones(len(A), dtype=bool)
    doubtful = kept.copy()
    if len(A) > MANY_FACETS and not inside.equalities.any():
        polar = A * units / (b - A @ inside.point)[:, None]
        corners, candidates = _polar_hull(polar)
        kept = _screened(A, b, inside.point, units, corners, candidates, deadline)
        doubtful = kept & ~corners
    if deadline.seconds_left:
        left = np.flatnonzero(kept)
        kept[left] = _one_by_one(A[left], b[left], inside.point, units, doubtful[left], deadline)
    return Kept(real[kept], finished=deadline.seconds_left > 0)


def _polar_hull(polar: Floats) -> tuple[Bools, Bools]:
    """A facet bounds the region exactly when its polar point is a corner of their hull with the origin.

    Returns the corners, and the other points that are too near the hull's surface to be ruled out.
    """
    corners = np.zeros(len(polar), dtype=bool)
    if not 2 <= polar.shape[1] <= QHULL_FEATURES or not polar.any(axis=0).all():
        return corners, ~corners
    polar = polar / np.abs(polar).max(axis=0)
    try:
        hull = ConvexHull(np.r_[polar, np.zeros((1, polar.shape[1]))])
    except QhullError:  # the normals span too few dimensions
        return corners, ~corners
    corners[hull.vertices[hull.vertices < len(polar)]] = True
    near = np.zeros(len(polar), dtype=bool)
    normals, offsets = hull.equations[:, :-1], hull.equations[:, -1]
    beyond_hull = highest_scores(polar[~corners], normals, offsets)[0]
    near[~corners] = beyond_hull > -CLEARLY
    return corners, near


def _screened(
    A: Floats, b: Floats, centre: Floats, units: Floats, kept: Bools, candidates: Bools, deadline: Deadline
) -> Bools:
    """Clarkson's screen: each LP holds the candidate, in row 0, and only the facets already known to matter."""
    kept = kept.copy()
    waiting = candidates.copy()
    room = b - A @ centre
    normals = np.r_[A[:1], A[kept]]
    bounds = np.r_[b[:1], b[kept]]
    known = Inequalities(normals, bounds, centre, units)
    for facet in np.flatnonzero(candidates):
        if not deadline.seconds_left:
            break
        known.replace(0, A[facet])
        while not kept[facet]:
            point = _beyond(known, 0, A[facet], b[facet], units)
            if point is None:
                break
            progress = np.where(waiting & ~kept, A @ (point - centre) / room, -np.inf)
            first_met = progress.argmax() if np.isfinite(point).all() else facet
            kept[first_met] = True
            known.add(A[[first_met]], b[[first_met]])
        waiting[facet] = False
    return kept | waiting


def _one_by_one(A: Floats, b: Floats, centre: Floats, units: Floats, doubtful: Bools, deadline: Deadline) -> Bools:
    """Drop each doubtful inequality, last first, that the remaining ones imply."""
    remaining = Inequalities(A, b, centre, units)
    kept = np.ones(len(A), dtype=bool)
    for facet in np.flatnonzero(doubtful)[::-1].tolist():
        if not deadline.seconds_left:
            break
        kept[facet] = _beyond(remaining, facet, A[facet], b[facet], units) is not None
        remaining.set_bound(facet, b[facet] if kept[facet] else np.inf)
    return kept


def _beyond(others: Inequalities, row: int, normal: Floats, bound: float, units: Floats) -> Floats | None:
    """A point that violates only this facet, which is the given row; None if there is none, NaN if that is unknown."""
    others.set_bound(row, bound + np.abs(normal * units).max() + abs(bound))  # keeps the LP bounded
    try:
        furthest = others.maximise(normal)
    except PrecisionError:
        return np.full(len(normal), np.nan)
    assert furthest is not None
    allowed = furthest.error + rounding(normal[None], np.array([bound]), furthest.point)[0]
    return furthest.point if furthest.value - bound > allowed else None
