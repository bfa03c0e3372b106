"""Choosing the levels of categories, by a MILP."""

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats
from cutplane.backends.highs import LinearProgram, Status
from cutplane.region import geometry
from cutplane.region.features import Features
from cutplane.region.form import Form
from cutplane.region.linear_model import LinearModel
from cutplane.region.verified import natural_units

TOLERANCE = 1e-9  # HiGHS's, on integrality and on the rows
SECONDS = 600.0  # so that a search always ends


def cheapest_levels(form: Form, features: Features, cost: Floats) -> Floats | None:
    """A point with the indicators of a cheapest one, or None if the region has no point with whole categories."""
    found = []
    for piece in form.convex_pieces():
        A, b = piece.with_facets(features.one_level_each()).inequalities()
        binary = np.r_[features.indicators, np.zeros(piece.terms.size, dtype=bool)]
        point = solve_milp(A, b, binary, np.r_[cost, np.zeros(piece.terms.size)])
        found += [] if point is None else [point[: features.size]]
    return min(found, key=lambda point: cost @ point, default=None)


def solve_milp(A: Floats, b: Floats, binary: Bools, cost: Floats) -> Floats | None:
    """The least ``cost @ v`` over ``A @ v <= b``, or None if there is no such point."""
    units = np.ones(len(cost))
    units[~binary] = natural_units(np.c_[A[:, ~binary], np.abs(A[:, binary]).sum(axis=1)], b)[:-1]
    model = LinearModel(sp.csr_array(A * units), b, binary).rescaled()
    program = LinearProgram(len(cost), np.where(binary, 0.0, -np.inf), np.where(binary, 1.0, np.inf))
    program.configure(mip_rel_gap=0.0, mip_feasibility_tolerance=TOLERANCE, time_limit=SECONDS)
    program.add_rows(model.A, upper=model.b)
    program.make_integer(np.flatnonzero(binary))
    status = program.run(cost * units / (np.abs(cost * units).max() or 1.0))
    if status == Status.kOptimal:
        return np.where(binary, program.point.round() + 0.0, program.point * units)
    if status not in (Status.kInfeasible, Status.kUnbounded, Status.kUnboundedOrInfeasible):
        raise ValueError(f"The search among the categories' levels ended with status '{program.status_words}'.")
    if status == Status.kInfeasible or program.run(0.0) != Status.kOptimal:
        return None
    raise ValueError(f"The problem is unbounded: the cost falls for ever within the region. {geometry.GIVE_A_BOX}")


def holding(form: Form, point: Floats, held: Bools) -> Form:
    """Over the features that are not ``held`` at the point's values, with room for the rounding of those."""
    values = np.where(held, point, 0.0)
    reduced = form.substituted(sp.eye_array(len(point), format="csc")[:, np.flatnonzero(~held)], values)
    weights, biases = form.facets
    mixed = weights[:, held].any(axis=1) & weights[:, ~held].any(axis=1)
    facets = reduced.facets.raised(mixed * geometry.rounding_error(weights, biases, np.abs(point)))
    facets = facets.take(facets.weights.any(axis=1) | (facets.biases > 0))
    return reduced._replace(facets=facets, rivals=reduced.rivals.raised(form.core_rounding(np.abs(point))))
