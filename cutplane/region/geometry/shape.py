"""Whether ``A @ x <= b`` is empty or bounded, and points well inside it."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats, Ints
from cutplane.messages import Message, Setting
from cutplane.region.geometry.verified import ALLOWED_ROUNDING, Inequalities, Optimum, natural_units, row_sizes
from cutplane.region.rounding import rounding_error

GIVE_A_BOX = Message("Intersect it with a box first: give each feature its bounds with ", Setting("clip"), ".")
INWARD_STEPS = 8  # each goes twice as deep
SHORT_BITS = 11  # numbers of this many bits on each side of the point have exact products and sums


class Interior(NamedTuple):
    """A point that is strictly inside every facet, except those that hold with equality throughout the region."""

    point: Floats
    equalities: Bools


def unit_rows(A: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Scale each inequality to a unit normal. One with no normal stays as it is."""
    lengths = np.where(A.any(axis=1), _lengths(A), 1.0)
    return A / lengths[:, None], b / lengths


def boxed_units(A: Floats, b: Floats) -> Floats:
    """Natural units, with distances taken from the box and not from zero, and none wider than the box."""
    return within_box(natural_units(A, b - A @ _nearest_in_box(A, b)), A, b)


def within_box(units: Floats, A: Floats, b: Floats) -> Floats:
    """The units, cut down to a power of two near the width of the box wherever that is narrower."""
    lower, upper = box(A, b)
    widths = upper - lower
    narrow = (widths > 0) & (widths < units)
    return np.where(narrow, row_sizes(np.where(narrow, widths, 1.0)[:, None]), units)


def conflict(A: Floats, b: Floats) -> Ints:
    """Inequalities that no point meets together, and from which none can be spared; none if there is a point."""
    impossible = np.flatnonzero(~A.any(axis=1) & (b < 0))
    if len(impossible):
        return impossible[:1]
    units = boxed_units(A, b)
    rates = _depth_rates(A, units) * ~_pins(A, b)
    deepest = _deepest(A, b, rates, units, _nearest_in_box(A, b))
    return np.flatnonzero((deepest.multipliers[:-1] > 0) & (deepest.value < -deepest.error))


def is_empty(A: Floats, b: Floats) -> bool:
    """Whether no point meets every inequality, even allowing for their rounding."""
    return len(conflict(A, b)) > 0


def interior(A: Floats, b: Floats, units: Floats) -> Interior:
    """Of a region that is not empty. The point is as deep as it can be, up to one of the ``units``."""
    start = _nearest_in_box(A, b)
    equalities = _pins(A, b)
    rates = _depth_rates(A, units)
    while True:
        deepest = _deepest(A, b, rates * ~equalities, units, start)
        start = deepest.point[:-1]
        binding = (deepest.multipliers[:-1] > 0) & ~equalities
        if deepest.value > deepest.error or not binding.any():
            return Interior(start, equalities)
        equalities |= binding  # a positive sum of their slacks is zero everywhere


def system(A: Floats, b: Floats) -> Inequalities:
    """The inequalities of a region that is not empty, ready to be optimised over."""
    units = boxed_units(A, b)
    return Inequalities(A, b, interior(A, b, units).point, units)


def is_bounded(A: Floats, b: Floats) -> bool:
    """Whether the region is empty, or every direction leads out through some facet."""
    if is_empty(A, b):
        return True
    features = A.shape[1]
    if len(A) <= features:
        return False
    units = natural_units(A, b)
    cone = Inequalities(A, np.zeros(len(A)), np.zeros(features), units)
    normals = A * units / row_sizes(A * units)[:, None]
    rank = np.linalg.matrix_rank(normals, rtol=ALLOWED_ROUNDING**0.5)
    if rank == features:  # then any ray moves away from some facet
        return cone.maximise(-normals.sum(axis=0) / units) is not None
    axes = np.eye(features)
    return all(cone.maximise(axis) is not None for axis in np.r_[axes, -axes])


def chebyshev_centre(A: Floats, b: Floats) -> Floats:
    """The centre of a largest ball inside."""
    if is_empty(A, b):
        raise ValueError("The region is empty, so it has no centre.")
    units = natural_units(A, b)
    inside = interior(A, b, units)
    if inside.equalities.any():  # no ball fits, so any point is a centre
        return pulled_inside(A, b, inside.point[None], inside)[0]
    with_radius = np.c_[A, _lengths(A)]
    start = np.r_[inside.point, 0.0]
    balls = Inequalities(with_radius, b, start, np.r_[units, units.min()])
    largest = balls.maximise(np.r_[np.zeros(len(units)), 1.0])
    if largest is None:
        raise ValueError(
            Message("The region is unbounded and holds balls of any size, so it has no centre. ", GIVE_A_BOX)
        )
    return pulled_inside(A, b, largest.point[None, :-1], inside)[0]


def pulled_inside(A: Floats, b: Floats, points: Floats, inside: Interior) -> Floats:
    """Move points that are within rounding of the region just so far that they pass in any order of summation."""
    sides = np.count_nonzero(A, axis=1) == 1
    lower, upper = box(A[sides], b[sides])
    points = np.clip(points, np.minimum(lower, upper), upper) + 0.0
    room = b - A @ inside.point
    usable = ~inside.equalities & (room > 2 * rounding_error(A, b, np.abs(inside.point)))
    A = A[usable]
    b = b[usable]
    room = room[usable]
    sides = sides[usable]
    short_rows = _is_short(np.c_[A, b])
    for number in range(INWARD_STEPS):
        exact = sides | (_is_short(points)[:, None] & short_rows)
        error = rounding_error(A, b, np.abs(points))
        excess = points @ A.T - b + np.where(exact, 0.0, error)
        if (excess <= 0).all():
            break
        needed = (excess + 2**number * error) / room
        shares = np.where(excess > 0, needed, 0.0).max(axis=1, keepdims=True)
        points = points + np.minimum(shares, 1.0) * (inside.point - points)
        points = np.clip(points, np.minimum(lower, upper), upper)
    return points


def box(A: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The bounds on each feature that are stated by inequalities in that feature alone."""
    lower = np.full(A.shape[1], -np.inf)
    upper = np.full(A.shape[1], np.inf)
    rows = np.flatnonzero(np.count_nonzero(A, axis=1) == 1)
    axes = np.abs(A[rows]).argmax(axis=1)
    weights = A[rows, axes]
    ends = b[rows] / weights
    np.minimum.at(upper, axes[weights > 0], ends[weights > 0])
    np.maximum.at(lower, axes[weights < 0], ends[weights < 0])
    return lower, upper


def _deepest(A: Floats, b: Floats, rates: Floats, units: Floats, start: Floats) -> Optimum:
    """The largest ``t <= 1`` with ``A @ x + t * rates <= b``. Rows of no rate must hold at ``start``."""
    rated = rates > 0
    depth = ((b - A @ start)[rated] / rates[rated]).min(initial=0.0)
    gain = np.r_[np.zeros(len(units)), 1.0]
    lifted = np.r_[np.c_[A, rates], [gain]]
    lifted_start = np.r_[start, 2 * depth]
    with_depth = Inequalities(lifted, np.r_[b, 1.0], lifted_start, np.r_[units, 1.0])
    deepest = with_depth.maximise(gain)
    assert deepest is not None
    return deepest


def _nearest_in_box(A: Floats, b: Floats) -> Floats:
    return np.clip(0.0, *box(A, b))


def _pins(A: Floats, b: Floats) -> Bools:
    """The bounds that hold a feature at one value."""
    pinned = np.equal(*box(A, b))
    sides = np.count_nonzero(A, axis=1) == 1
    return sides & A[:, pinned].any(axis=1) & (A @ _nearest_in_box(A, b) == b)


def _depth_rates(A: Floats, units: Floats) -> Floats:
    return np.abs(A * units).max(axis=1)


def _lengths(A: Floats) -> Floats:
    sizes = row_sizes(A)  # the squares themselves could overflow
    return sizes * np.linalg.norm(A / sizes[:, None], axis=1)


def _is_short(rows: Floats) -> Bools:
    shifted = np.clip(rows, -(2**SHORT_BITS), 2**SHORT_BITS) * 2**SHORT_BITS
    return ((shifted == shifted.round()) & (np.abs(rows) < 2**SHORT_BITS)).all(axis=1)
