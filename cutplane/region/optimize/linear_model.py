"""A region as the rows of an LP or a MILP."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats
from cutplane.messages import Message
from cutplane.region.form import Form, Parts, Scores
from cutplane.region.geometry import shape
from cutplane.region.optimize.levels import with_one_level_each
from cutplane.region.optimize.pieces import Stretches
from cutplane.schema.features import Features

SMALLEST_ENTRY = 1e-9  # solvers drop entries up to the first, and refuse them from the second
LARGEST_ENTRY = 1e15
LARGEST_BOUND = 1e20  # and from here they take a bound as infinite
USUAL_SMALLEST = 2.0**-26  # a row is scaled into this range where it fits
USUAL_LARGEST = 2.0**20
USUAL_SIZE = 2.0**-6  # and its largest entry up to this, since solvers' tolerances are absolute


class LinearModel(NamedTuple):
    """``A @ v <= b``, where ``v`` is the region's features and then the extra variables."""

    A: sp.csr_array
    b: Floats
    binary: Bools  # for each variable; the others are free
    extras: tuple[str, ...] = ()  # the extra variables' names

    def rescaled(self) -> "LinearModel":
        """The same inequalities, each times a power of two at which solvers keep all of it: 1 where that will do."""
        A = self.A.copy()
        A.eliminate_zeros()
        sizes = np.split(np.abs(A.data), A.indptr[1:-1])
        scales = [_scale(row, sizes[row], bound) for row, bound in enumerate(self.b)]
        A.data *= np.repeat(scales, np.diff(A.indptr))
        return self._replace(A=A, b=self.b * scales)


def of(parts: Parts) -> LinearModel:
    """A union needs a binary for each cell, and a curve for each knot. A lifted region needs a number for each term."""
    features = parts.features
    if features.is_curved:
        stretches = Stretches.of(parts.limited(with_one_level_each(Form.of(features.size), features).facets))
        weights, biases = Scores.stacked([stretches.rows(), stretches.links()])
        return LinearModel(sp.csr_array(weights), -biases, stretches.binary, stretches.names)
    form = with_one_level_each(parts.form, features)
    if form.own.size:
        return _union(form, features)
    A, b = form.inequalities()
    terms = tuple(f"term{k}" for k in range(form.terms.size))
    binary = np.r_[features.indicators, np.zeros(len(terms), dtype=bool)]
    return LinearModel(sp.csr_array(A), b, binary, terms)


def _union(form: Form, features: Features) -> LinearModel:
    """``rival`` is at least every rival's score. The own score of a chosen cell is at least ``rival``."""
    facets, rivals, own, _ = form
    lower, upper = _bounds(form, features)
    shortfalls = []  # the most by which each own score can fall behind within the bounds: its "big M"
    for piece in form.convex_pieces():
        weights, biases = piece.rivals
        highest = np.maximum(weights * lower, weights * upper).sum(axis=1) + biases
        shortfalls.append(highest.max(initial=0.0))
    rows = [
        [facets.weights, np.zeros((facets.size, 1)), None],
        [rivals.weights, -np.ones((rivals.size, 1)), None],
        [-own.weights, np.ones((own.size, 1)), sp.diags_array(shortfalls)],
        [None, None, -np.ones((1, own.size))],
    ]
    A = sp.block_array(
        [[block if block is None else sp.coo_array(block) for block in row] for row in rows], format="csr"
    )
    b = np.r_[-facets.biases, -rivals.biases, own.biases + shortfalls, -1.0]
    extras = ("rival", *(f"cell{k}" for k in range(own.size)))
    binary = np.r_[features.indicators, False, np.ones(own.size, dtype=bool)]
    return LinearModel(A, b, binary, extras)


def _bounds(form: Form, features: Features) -> tuple[Floats, Floats]:
    """That the plain facets put on each feature. A feature that no score weighs needs none."""
    A, b = form.facets.weights, -form.facets.biases
    weighed = np.ptp(np.r_[form.rivals.weights, form.own.weights], axis=0) > 0
    bounds = np.where(weighed, shape.box(A, b), 0.0)
    if np.isfinite(bounds).all() or shape.is_empty(A, b):
        return tuple(np.nan_to_num(bounds, posinf=0.0, neginf=0.0))
    system = shape.system(A, b)
    for side, axis in np.argwhere(np.isinf(bounds)):
        furthest = system.maximise((2 * side - 1) * (np.arange(features.size) == axis))
        if furthest is not None:
            bounds[side, axis] = furthest.point[axis]
    open_axes = np.flatnonzero(np.isinf(bounds).any(axis=0))
    if len(open_axes):
        names = [features.labels[axis] for axis in open_axes[:10]]
        cause = f"A union becomes a MILP, which needs bounds, and there are none for {names}. "
        raise ValueError(Message(cause, shape.GIVE_A_BOX))
    return tuple(bounds)


def _scale(row: int, sizes: Floats, bound: float) -> float:
    smallest, largest = np.log2([sizes.min(), sizes.max()]) if len(sizes) else (0.0, 0.0)
    wanted = max(0.0, np.log2(USUAL_SIZE) - largest, np.log2(USUAL_SMALLEST) - smallest)
    wanted = np.ceil(min(wanted, np.log2(USUAL_LARGEST) - largest))
    least = np.floor(np.log2(SMALLEST_ENTRY) - smallest) + 1 if len(sizes) else -np.inf
    most = np.ceil(np.log2(LARGEST_ENTRY) - largest) - 1
    if bound:
        room_for_bound = np.log2(LARGEST_BOUND) - np.log2(abs(bound))
        most = min(most, np.ceil(room_for_bound) - 1)
    if least > most or least > np.finfo(float).maxexp - 1:
        raise ValueError(
            f"Inequality {row} has weights from {sizes.min():.3g} to {sizes.max():.3g} and the bound {bound:.3g}. At "
            f"any scale a solver would drop a part of it, since weights must lie between {SMALLEST_ENTRY:g} and "
            f"{LARGEST_ENTRY:g}, and bounds below {LARGEST_BOUND:g}. Change the units, or zero the tiny weights."
        )
    exponent = min(np.clip(wanted, least, most), np.finfo(float).maxexp - 1)
    return float(2.0**exponent)
