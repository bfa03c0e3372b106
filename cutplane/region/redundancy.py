"""Which inequalities of ``A @ x <= b`` bound the region."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from cutplane.arrays import Floats, Ints, highest_scores
from cutplane.region.geometry import TOLERANCE, Frame, deepest_point
from cutplane.region.lp import LinearProgram

QHULL_FEATURES = 4  # beyond this a hull has so many faces that LPs are quicker
QHULL_FACETS = 200  # below this the LPs take no time, and they keep the first of two equal facets
MOST_RAYS = 10_000  # enough to meet more facets than the limit on vertices allows, from four features up


def bounding_facets(A: Floats, b: Floats) -> Ints:
    """Indices, in order, of inequalities that give the same region and of which none can be left out."""
    A, b, _, _ = Frame.of(A, b)
    constant = ~A.any(axis=1)
    if (constant & (b < 0)).any():
        return np.flatnonzero(constant & (b < 0))[:1]
    kept = np.flatnonzero(~constant)
    centre, radius = deepest_point(A[kept], b[kept], deepest=1.0)
    if radius > 100 * TOLERANCE and len(kept) > QHULL_FACETS:
        room = b[kept] - A[kept] @ centre
        if 2 <= A.shape[1] <= QHULL_FEATURES and (corners := _polar_corners(A[kept] / room[:, None])) is not None:
            return kept[corners]
        kept = kept[_shoot_rays(A[kept], room)]
    return kept[_delete_one_by_one(A[kept], b[kept])]


def least_bounding_facets(A: Floats, b: Floats) -> int:
    """A quick lower bound on their number: those that rays from a point inside meet first."""
    A, b, _, _ = Frame.of(A, b)
    centre, radius = deepest_point(A, b, deepest=1.0)
    if radius <= 100 * TOLERANCE:
        return 0
    real = A.any(axis=1)
    basis, sizes, _ = np.linalg.svd(A[real] / (b - A @ centre)[real, None], full_matrices=False)
    polar = basis[:, sizes > TOLERANCE * sizes.max(initial=0.0)]  # in these coordinates the region is roundish
    rays = polar[:MOST_RAYS]
    rays = rays * np.random.default_rng(0).uniform(0.99, 1.01, rays.shape)  # so that none runs through an edge
    met = polar[np.unique(highest_scores(rays, polar, np.zeros(len(polar)))[1])]
    places = np.sort(met @ np.random.default_rng(1).normal(size=met.shape[1]))  # copies of a facet fall together
    return int(np.count_nonzero(np.diff(places, prepend=-np.inf) > TOLERANCE * np.abs(places).max(initial=0.0)))


def _polar_corners(polar: Floats) -> Ints | None:
    """A facet bounds the region exactly when its polar point is a corner of their hull with the origin."""
    try:
        corners = ConvexHull(np.r_[polar, np.zeros((1, polar.shape[1]))]).vertices
    except QhullError:  # the normals span too few dimensions
        return None
    return np.sort(corners[corners < len(polar)]).astype(np.int64)


def _shoot_rays(A: Floats, b: Floats) -> Ints:
    """Clarkson's screen, for ``b > 0``: each LP holds only the facets already known to matter."""
    program, kept = LinearProgram(A.shape[1]), np.zeros(len(A), dtype=bool)
    program.add_rows(A[:1], upper=b[0] + 1)
    for facet in range(len(A)):
        for column, entry in enumerate(A[facet]):
            program.highs.changeCoeff(0, column, entry)
        program.bound_row(0, b[facet] + 1)  # keeps the LP bounded
        while not kept[facet] and -program.minimise(-A[facet]) > b[facet] + TOLERANCE:
            first_hit = np.where(kept, -np.inf, A @ program.point / b).argmax()
            kept[first_hit] = True
            program.add_rows(A[[first_hit]], upper=b[first_hit])
    return np.flatnonzero(kept)


def _delete_one_by_one(A: Floats, b: Floats) -> Ints:
    """Drop each inequality, last first, that the remaining ones imply."""
    program, kept = LinearProgram(A.shape[1]), np.ones(len(A), dtype=bool)
    program.add_rows(A, upper=b)
    empty = program.minimise(0.0) == np.inf
    for facet in reversed(range(len(A))):
        program.bound_row(facet, np.inf if empty else b[facet] + 1)
        kept[facet] = program.minimise(0.0) == 0 if empty else -program.minimise(-A[facet]) > b[facet] + TOLERANCE
        program.bound_row(facet, b[facet] if kept[facet] else np.inf)
    return np.flatnonzero(kept)
