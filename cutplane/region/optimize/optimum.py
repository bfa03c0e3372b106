"""The cheapest point of a region: one verified LP for each of its convex pieces."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.messages import Message
from cutplane.region.form import Form
from cutplane.region.geometry import shape
from cutplane.region.geometry.verified import Inequalities, Optimum
from cutplane.region.rounding import rounding_error

INWARD_SHARES = 2.0 ** np.arange(-50, 1)  # of the way to a point well inside, tried in turn
AFFORDABLE_LOSS = 2.0**10  # on that way, as a multiple of the optimum's own rounding; more is worth a second LP
NUDGES = (-1, 1, -2, 2, -3, 3)  # units in the last place
EMPTY = (
    "The region is empty, so it has no cheapest point. Loosen what was added to it: the box, the fixed values, the "
    "tolerances or the calibrated rate."
)
FLAT = (
    "The region is flat, and rounding keeps its cheapest point from passing contains. Give its equalities a little "
    "room, or use fix for features that are held at a value."
)
UNBOUNDED = Message("The problem is unbounded: the cost falls for ever within the region. ", shape.GIVE_A_BOX)


class EmptyError(ValueError):
    """The region has no point."""


class UnboundedError(ValueError):
    """The cost has no least value."""


class Cheapest(NamedTuple):
    """An optimum, and the convex piece that it lies in."""

    point: Floats
    piece: Form


def cheapest_by_piece(form: Form, cost: Floats) -> list[Cheapest]:
    """For each piece that is not empty, cheapest first. Raises a ``ValueError`` with the remedy if there is none."""
    solved = ((solve_piece(form, piece, cost), piece) for piece in form.convex_pieces())
    found = [Cheapest(point, piece) for point, piece in solved if point is not None]
    if not found:
        raise EmptyError(EMPTY)
    best, *others = sorted(found, key=lambda each: float(cost @ each.point))
    return [best._replace(point=_on_the_flat(form, best.point)), *others]


def solve_lp(A: Floats, b: Floats, cost: Floats) -> tuple[Optimum, shape.Interior] | None:
    """The verified least ``cost @ v`` over ``A @ v <= b``, and a point well inside; None if there is no point."""
    if shape.is_empty(A, b):
        return None
    units = shape.boxed_units(A, b)
    inside = shape.interior(A, b, units)
    pinned = np.equal(*shape.box(A, b))  # their cost is a constant, which could only drown the others
    best = Inequalities(A, b, inside.point, units).maximise(np.where(pinned, 0.0, -cost))
    if best is None:
        raise UnboundedError(UNBOUNDED)
    return best, inside


def solve_piece(form: Form, piece: Form, cost: Floats) -> Floats | None:
    """The cheapest point of a convex part of the region, or None if that is empty."""
    A, b = piece.inequalities()
    padded_cost = np.r_[cost, np.zeros(piece.terms.size)]
    solved = solve_lp(A, b, padded_cost)
    if solved is None:
        return None
    best, inside = solved
    point = _clear_of_rounding(form, A, b, best.point, inside)
    if cost @ (point - best.point[: form.features]) <= AFFORDABLE_LOSS * best.error:
        return point
    # In a long, thin region the way to the point inside is dear, so the facets are moved in instead.
    sizes = np.abs(best.point)
    margins = rounding_error(A, b, sizes) * (np.count_nonzero(A, axis=1) > 1)
    rivals = slice(piece.facets.size, piece.facets.size + piece.rivals.size)
    margins[rivals] += form.core_rounding(sizes[: form.features])
    tightened = solve_lp(A, b - 2 * margins * ~inside.equalities, padded_cost)
    if tightened is None:
        return point
    other = _clear_of_rounding(form, A, b, tightened[0].point, inside)
    return other if cost @ (other - point) < 0 else point


def _clear_of_rounding(form: Form, A: Floats, b: Floats, point: Floats, inside: shape.Interior) -> Floats:
    """The features of an LP's point, moved towards the inside until they pass in any order of summation."""
    point = shape.pulled_inside(A, b, point[None], inside)[0]
    if not form.rivals.size:
        return point[: form.features]
    # The core is evaluated in another order than the LP's rows, so it needs its own allowance for rounding.
    for share in (0.0, *INWARD_SHARES):
        on_the_way = point + share * (inside.point - point)
        moved = shape.pulled_inside(A, b, on_the_way[None], inside)[:, : form.features]
        if form.core(moved)[0] <= -form.core_rounding(np.abs(moved[0])):
            return moved[0]
    return point[: form.features]


def _on_the_flat(form: Form, point: Floats) -> Floats:
    """A flat region has no inside to move to, but one of the point's neighbours in floating point is usually on it."""
    if form.violation(point[None])[0] <= 0:
        return point
    for nudge in NUDGES:
        for neighbour in point + nudge * np.diag(np.spacing(point)):
            if form.violation(neighbour[None])[0] <= 0:
                return neighbour
    raise ValueError(FLAT)
