"""A range for each feature, such that every combination is in the region."""

import itertools
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.messages import Message
from cutplane.region.form import Form, Scores
from cutplane.region.geometry import shape
from cutplane.region.optimize import barrier
from cutplane.region.optimize.optimum import EmptyError
from cutplane.region.rounding import rounding_error

MOST_CORNER_FEATURES = 12  # up to here a lifted region is tried at every corner of a box
CUT_ROUNDS = 25  # each adds the facets that a lifted region's corners break; the box is shrunk to fit afterwards
CUTS_PER_ROUND = 64  # the worst corners' facets; more would only slow the next round
CUT_TOLERANCE = 1e-7  # a corner is near enough if it is out by this share of the middle's depth
REACH = 100.0  # while facets are missing, the box is held within this many times the cautious one
ON_A_BOUND = 1e-7  # an end that is within this share of its range of a stated bound is given as that bound
SHRINKS = (0.0, *2.0 ** np.arange(-44, 0))  # shares of each half-width given up to rounding, tried in turn
EMPTY = (
    "The region is empty, so no box fits. Loosen what was added to it: the box, the fixed values, the tolerances or "
    "the calibrated rate."
)
FLAT = (
    "The region is flat, or as thin as rounding, so no box in it has any volume. Give its equalities a little room, "
    "or use fix for features that are held at a value."
)
UNBOUNDED = Message("The region is unbounded and holds boxes of any size, so none is largest. ", shape.GIVE_A_BOX)


class Ranges(NamedTuple):
    """A box."""

    low: Floats
    high: Floats

    @classmethod
    def unbounded(cls, size: int) -> "Ranges":
        """The whole space of so many features."""
        return cls(np.full(size, -np.inf), np.full(size, np.inf))

    @property
    def middle(self) -> Floats:
        """Halfway along each range."""
        return (self.low + self.high) / 2

    def log_volume(self) -> float:
        """The volume itself could overflow."""
        return float(np.log(self.high - self.low).sum())

    def corners(self) -> Floats:
        """One a row."""
        return np.array(list(itertools.product(*zip(self.low, self.high, strict=True))))

    def facets(self) -> Scores:
        """Its finite sides."""
        count = len(self.low)
        biases = np.r_[-self.high, self.low]
        finite = np.flatnonzero(np.isfinite(biases))
        normals = np.zeros((len(finite), count))
        normals[np.arange(len(finite)), finite % count] = np.where(finite < count, 1.0, -1.0)
        return Scores(normals, -(0.0 - biases[finite]))  # so that no bound prints as -0

    def highest(self, scores: Scores) -> Floats:
        """Each score's greatest value in the box."""
        return np.maximum(scores.weights * self.low, scores.weights * self.high).sum(axis=1) + scores.biases


def largest_box(form: Form) -> Ranges:
    """The largest in any one convex piece. Raises a ``ValueError`` with the remedy if there is none."""
    pieces = [piece for piece in form.convex_pieces() if not shape.is_empty(*piece.inequalities())]
    if not pieces:
        raise EmptyError(EMPTY)
    boxes = [box for box in (box_in_piece(form, piece) for piece in pieces) if box is not None]
    if not boxes:
        raise ValueError(FLAT)
    return max(boxes, key=Ranges.log_volume)


def box_in_piece(form: Form, piece: Form) -> Ranges | None:
    """The largest box in a convex part of the region that is not empty; None if that part is flat."""
    A, b = piece.inequalities()
    weighed = A.any(axis=1)
    A = A[weighed]
    b = b[weighed]
    sizes = np.abs(A[:, : piece.features])
    if not len(b):
        raise ValueError(UNBOUNDED)
    inside = shape.interior(A, b, shape.boxed_units(A, b))
    slacks = b - A @ inside.point
    if inside.equalities.any() or (slacks <= 0).any():
        return None
    if not sizes.any(axis=0).all():
        raise ValueError(UNBOUNDED)
    radii = 1 / (2 * piece.features * (sizes / slacks[:, None]).max(axis=0))  # they use at most half of any slack
    is_bounded = shape.is_bounded(A, slacks)
    if not is_bounded and _holds_any_size(A, slacks, radii):
        raise ValueError(UNBOUNDED)
    middle, radii = barrier.grown(A, b, inside.point, radii, pull=0.0 if is_bounded else 1.0)
    found = [_fitted(form, piece, middle, radii)]
    if found[0] is not None and _is_tried_at_corners(piece):
        found.append(_fitted(form, piece, *_grown_by_cuts(piece, middle, radii)))
    return max((box for box in found if box is not None), key=Ranges.log_volume, default=None)


def _holds_any_size(A: Floats, slacks: Floats, radii: Floats) -> bool:
    """Whether some side can grow for ever. In a slanted strip none can, although the strip has no end."""
    count = len(radii)
    on_radii = np.abs(A[:, :count])
    none_negative = -np.eye(count, count + A.shape[1])
    rows = np.r_[np.c_[on_radii, A], none_negative]
    boxes = shape.system(rows, np.r_[slacks, np.zeros(count)])
    return boxes.maximise(np.r_[1 / radii, np.zeros(A.shape[1])]) is None


def _is_tried_at_corners(piece: Form) -> bool:
    return piece.terms.size > 0 and piece.features <= MOST_CORNER_FEATURES


def _grown_by_cuts(piece: Form, middle: Floats, radii: Floats) -> tuple[Floats, Floats]:
    """A lifted region's terms are not all at their worst in one corner, so a larger box meets its real facets."""
    reach = Ranges(middle - REACH * radii, middle + REACH * radii)
    weighed = piece.facets.take(piece.facets.weights.any(axis=1))
    facets = Scores.stacked([weighed, reach.facets()])
    tolerance = -CUT_TOLERANCE * piece.core(middle[None])[0]
    centre = middle
    half = REACH * radii
    for _ in range(CUT_ROUNDS):
        corners = Ranges(centre - half, centre + half).corners()
        excess = piece.core(corners)
        worst = np.argsort(-excess)[:CUTS_PER_ROUND]
        broken = corners[worst[excess[worst] > tolerance]]
        if not len(broken):
            break
        at_broken = broken @ piece.terms.weights.T + piece.terms.biases
        signs = np.unique(np.sign(at_broken), axis=0)
        weights = piece.rivals.weights + signs @ piece.terms.weights
        biases = piece.rivals.biases + signs @ piece.terms.biases
        cuts = Scores(weights, biases)
        facets = Scores.stacked([facets, cuts.take(cuts.weights.any(axis=1))])
        if Ranges(middle - radii / 2, middle + radii / 2).highest(facets).max() >= 0:  # as thin as rounding
            return middle, radii
        centre, half = barrier.grown(facets.weights, -facets.biases, middle, radii / 2, pull=0.0)
    return centre, half


def _fitted(form: Form, piece: Form, middle: Floats, radii: Floats) -> Ranges | None:
    """Shrunk just until every corner passes in any order of summation. Stated bounds stay exact if they can."""
    lower, upper = np.add(shape.box(piece.facets.weights, -piece.facets.biases), 0.0)  # so that none prints as -0.0
    at_lower = middle - radii - lower <= ON_A_BOUND * radii
    at_upper = upper - middle - radii <= ON_A_BOUND * radii
    for share in SHRINKS:
        plain = Ranges(middle - (1 - share) * radii, middle + (1 - share) * radii)
        on_bounds = Ranges(np.where(at_lower, lower, plain.low), np.where(at_upper, upper, plain.high))
        for box in (on_bounds, plain) if share > ON_A_BOUND else (on_bounds,):
            if (box.low < box.high).all() and _fits(form, piece, box):
                return box
    return None


def _fits(form: Form, piece: Form, box: Ranges) -> bool:
    sizes = np.maximum(np.abs(box.low), np.abs(box.high))
    facets = piece.facets
    rounding = np.where(facets.are_sides(), 0.0, 2 * rounding_error(*facets, sizes))
    if (box.highest(facets) + rounding > 0).any():
        return False
    if _is_tried_at_corners(piece):
        core = piece.core(box.corners()).max()
    else:
        opposite = Scores(-piece.terms.weights, -piece.terms.biases)
        terms = np.maximum(box.highest(piece.terms), box.highest(opposite))
        core = box.highest(piece.rivals).max(initial=-np.inf) + terms.sum()
    return bool(core + 2 * form.core_rounding(sizes) <= 0)
