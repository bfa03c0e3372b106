"""Choosing the levels of categories, by a MILP."""

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats
from cutplane.region.form import Form
from cutplane.region.geometry import shape as geometry
from cutplane.region.optimize.milp import solve_milp
from cutplane.schema.features import Features


def cheapest_levels(form: Form, features: Features, cost: Floats) -> Floats | None:
    """A point with the indicators of a cheapest one, or None if the region has no point with whole categories."""
    found = []
    for piece in form.convex_pieces():
        A, b = piece.with_facets(features.one_level_each()).inequalities()
        binary = np.r_[features.indicators, np.zeros(piece.terms.size, dtype=bool)]
        point = solve_milp(A, b, binary, np.r_[cost, np.zeros(piece.terms.size)])
        if point is not None:
            found.append(point[: features.size])
    return min(found, key=lambda point: cost @ point, default=None)


def holding(form: Form, point: Floats, held: Bools) -> Form:
    """Over the features that are not ``held`` at the point's values, with room for the rounding of those."""
    values = np.where(held, point, 0.0)
    reduced = form.substituted(sp.eye_array(len(point), format="csc")[:, np.flatnonzero(~held)], values)
    weights, biases = form.facets
    mixed = weights[:, held].any(axis=1) & weights[:, ~held].any(axis=1)
    mixed &= ~_have_opposites(np.c_[weights, biases])  # an equality has no room to give
    facets = reduced.facets.raised(mixed * geometry.rounding_error(weights, biases, np.abs(point)))
    facets = facets.take(facets.weights.any(axis=1) | (facets.biases > 0))
    return reduced._replace(facets=facets, rivals=reduced.rivals.raised(form.core_rounding(np.abs(point))))


def _have_opposites(rows: Floats) -> Bools:
    present = set(map(tuple, rows.tolist()))
    return np.array([tuple(row) in present for row in (-rows).tolist()], dtype=bool)
