"""The corners of ``A @ x <= b``. Qhull says which facets meet; each corner is then solved for, and checked."""

import math

import numpy as np
from scipy.spatial import HalfspaceIntersection, QhullError

from cutplane.arrays import Bools, Floats, Ints, chunks, highest_scores
from cutplane.messages import Message
from cutplane.region.geometry import shape
from cutplane.region.geometry.shape import Interior
from cutplane.region.geometry.verified import ALLOWED_ROUNDING, natural_units, rounding, row_sizes
from cutplane.region.pruning.redundancy import bounding_facets

MOST_FEATURES = 8  # the number of vertices can grow as the facets to the power of half the features
MOST_VERTICES = 10**7  # by the upper bound theorem; the true number is usually far smaller
MOST_RAYS = 10_000  # enough to meet more facets than the limit on vertices allows, from four features up
SAME = 1e-7  # polar points this close count as one facet
FORGIVEN = 16  # times the rounding, by which a corner may miss a facet before the answer is refused
EPSILON = np.finfo(float).eps
TOO_THIN = "The region's parts differ too much in size for its vertices to be verified. Clip it to a narrower box."


def vertices(A: Floats, b: Floats) -> Floats:
    """One a row; in the plane, anticlockwise. They lie just inside, unless the region is too flat for that."""
    features = A.shape[1]
    if features > MOST_FEATURES:
        raise ValueError(f"vertices is limited to {MOST_FEATURES} features; there are {features}.")
    if shape.is_empty(A, b):
        return np.zeros((0, features))
    if not shape.is_bounded(A, b):
        raise ValueError(Message("The region is unbounded, so vertices do not describe it. ", shape.GIVE_A_BOX))
    if not _few_vertices(*A.shape):  # an LP for each facet would be a slow way to find that there are too many
        _check_count(least_bounding_facets(A, b), features)
    bounding = bounding_facets(A, b).facets
    _check_count(len(bounding), features)
    inside, widths = _middle(A, b, bounding)

    scaled = A[bounding] * widths
    sizes = row_sizes(scaled)
    middle = Interior(inside.point / widths, inside.equalities[bounding])
    points = _corners(scaled / sizes[:, None], b[bounding] / sizes, middle)
    if features == 2:
        across, up = (points - middle.point).T
        points = points[np.argsort(np.arctan2(up, across))]
    parts = [shape.pulled_inside(A, b, points[rows] * widths, inside) for rows in chunks(len(points), len(A))]
    return np.concatenate(parts)


def least_bounding_facets(A: Floats, b: Floats) -> int:
    """A quick lower bound on their number: those that rays from a point inside meet first."""
    units = natural_units(A, b)
    inside = shape.interior(A, b, units)
    if inside.equalities.any():
        return 0
    real = A.any(axis=1)
    room = b - A @ inside.point
    basis, sizes, _ = np.linalg.svd(A[real] * units / room[real, None], full_matrices=False)
    polar = basis[:, sizes > SAME * sizes.max(initial=0.0)]  # in these coordinates the region is roundish
    rays = polar[:MOST_RAYS]
    rays = rays * np.random.default_rng(0).uniform(0.99, 1.01, rays.shape)  # so that none runs through an edge
    met = polar[np.unique(highest_scores(rays, polar, np.zeros(len(polar)))[1])]
    places = np.sort(met @ np.random.default_rng(1).normal(size=met.shape[1]))  # copies of a facet fall together
    steps = np.diff(places, prepend=-np.inf)
    tolerance = SAME * np.abs(places).max(initial=0.0)
    return int(np.count_nonzero(steps > tolerance))


def _few_vertices(facets: int, features: int) -> bool:
    return 2 * math.comb(max(0, facets - (features + 1) // 2), features // 2) <= MOST_VERTICES


def _check_count(facets: int, features: int) -> None:
    if not _few_vertices(facets, features):
        raise ValueError(
            f"{facets:,} or more facets bound the region, so in {features} dimensions it may have over "
            f"{MOST_VERTICES:,} vertices, the limit."
        )


def _middle(A: Floats, b: Floats, bounding: Ints) -> tuple[Interior, Floats]:
    """A point far from every facet, and a power of two near the region's width along each axis."""
    system = shape.system(A[bounding], b[bounding])
    axes = np.eye(A.shape[1])
    optima = [system.maximise(axis) for axis in np.r_[axes, -axes]]
    extremes = np.array([optimum.point for optimum in optima if optimum is not None])
    if len(extremes) < len(optima):
        raise ValueError(TOO_THIN)
    widths = np.ptp(extremes, axis=0)
    units = natural_units(A, b)
    magnitudes = np.maximum(np.abs(extremes).max(axis=0), ALLOWED_ROUNDING * units)
    wide = widths > FORGIVEN * ALLOWED_ROUNDING * magnitudes
    errors = np.array([optimum.error for optimum in optima if optimum])
    wide &= widths > FORGIVEN * errors.reshape(2, -1).sum(axis=0)
    widths = np.where(wide, row_sizes(widths[:, None]), units)
    deepest = shape.interior(A, b, widths)
    return deepest._replace(point=(deepest.point + extremes.mean(axis=0)) / 2), widths


def _corners(A: Floats, b: Floats, middle: Interior) -> Floats:
    """For a region whose bounding box is near the unit cube in size, and which needs all its facets."""
    points, active = _proposed(A, b, middle)
    counts = np.array([len(facets) for facets in active])
    found = []
    patterns = []
    touched = np.zeros(len(A), dtype=bool)
    for count in np.unique(counts):
        alike = np.flatnonzero(counts == count)
        for part in chunks(len(alike), len(A)):
            facets = np.array([active[k] for k in alike[part]])
            solved, tight = _solved(A, b, points[alike[part]], facets)
            found.append(solved)
            patterns.append(np.packbits(tight, axis=1))
            touched |= tight.any(axis=0)
    if not touched.all():
        raise ValueError(TOO_THIN)
    points = np.concatenate(found)
    points = points[np.unique(np.concatenate(patterns), axis=0, return_index=True)[1]]
    return points[np.lexsort(points.T[::-1])]


def _proposed(A: Floats, b: Floats, middle: Interior) -> tuple[Floats, list[list[int]]]:
    """Rough corners with the facets that meet at each, found within the plane that the equalities leave."""
    equalities = np.flatnonzero(middle.equalities).tolist()
    others = np.flatnonzero(~middle.equalities)
    _, sizes, axes = np.linalg.svd(A[equalities])
    plane = axes[np.count_nonzero(sizes > FORGIVEN * ALLOWED_ROUNDING) :]
    if not len(plane):
        return middle.point[None], [equalities]
    polar = A[others] @ plane.T / (b - A @ middle.point)[others, None]
    polar, sizes, axes = np.linalg.svd(polar, full_matrices=False)  # in these coordinates the region is roundish
    if len(plane) == 1:
        meeting = [[int(polar.argmax())], [int(polar.argmin())]]
        steps = 1 / polar[np.ravel(meeting)]
    else:
        try:
            hull = HalfspaceIntersection(np.c_[polar, -np.ones(len(polar))], np.zeros(len(plane)))
        except QhullError as error:
            raise ValueError(TOO_THIN) from error
        steps = hull.intersections
        meeting = hull.dual_facets
    points = middle.point + steps / sizes @ axes @ plane
    return points, [equalities + others[facets].tolist() for facets in meeting]


def _solved(A: Floats, b: Floats, points: Floats, facets: Ints) -> tuple[Floats, Bools]:
    """Refine each point on its own facets. Returns those that are corners, and all the facets through each."""
    left, sizes, right = np.linalg.svd(A[facets], full_matrices=False)
    corner = sizes[:, -1] > ALLOWED_ROUNDING * sizes[:, 0]  # rounding can make facets that share an edge seem to meet
    points = points[corner]
    facets = facets[corner]
    inverses = (left[corner] / sizes[corner, None] @ right[corner]).mT
    normals = A[facets]
    bounds = b[facets]
    for _ in range(2):
        residuals = bounds - np.einsum("vfd,vd->vf", normals, points.astype(np.longdouble))
        points = points + np.einsum("vdf,vf->vd", inverses, residuals.astype(np.float64))
    terms = np.einsum("vfd,vd->vf", np.abs(normals), np.abs(points)) + np.abs(bounds)
    reach = np.einsum("vdf,vf->vd", np.abs(inverses), terms) + EPSILON  # rounding moves a coordinate by a share of this
    points = np.where(np.abs(points) > EPSILON * reach, points, 0.0)
    excess = points @ A.T - b
    allowed = rounding(A, b, reach)
    own = np.take_along_axis(np.abs(excess) <= FORGIVEN * allowed, facets, axis=1)
    if not (own.all() and (excess <= FORGIVEN * allowed).all()):
        raise ValueError(TOO_THIN)
    tight = np.abs(excess) <= allowed
    np.put_along_axis(tight, facets, True, axis=1)
    return points, tight
