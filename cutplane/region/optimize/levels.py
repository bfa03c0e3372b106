"""Choosing the levels of categories, by a MILP."""

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats
from cutplane.region.form import Form, Scores
from cutplane.region.optimize.milp import solve_milp
from cutplane.region.rounding import rounding_error
from cutplane.schema.columns import Category, spans
from cutplane.schema.features import Features


def with_one_level_each(form: Form, features: Features, kept: Floats | None = None) -> Form:
    """With facets that hold each indicator from 0 to 1, and a category's sum at 1 (at most 1 with a dropped level).

    A level that stands for the gaps or for a pool is held at 0, unless the point ``kept`` has it.
    """
    if not features.columns:
        return form
    each = np.eye(features.size, form.features)[features.indicators]
    categories = [column for column in features.columns if isinstance(column, Category)]
    are_choices = [place in column.choices for column in categories for place in column.shown]
    most = np.maximum(are_choices, 0.0 if kept is None else kept[features.indicators])
    parts = [Scores(each, 0.0 - most), Scores(-each, np.zeros(len(each)))]
    for column, span in zip(features.columns, spans(features.columns), strict=True):
        if isinstance(column, Category):
            signs = np.array([1.0, -1.0] if column.dropped not in column.choices else [1.0])
            weights = np.zeros((len(signs), form.features))
            weights[:, span] = signs[:, None]
            parts.append(Scores(weights, -signs))
    return form.with_facets(Scores.stacked(parts))


def cheapest_levels(form: Form, features: Features, cost: Floats) -> Floats | None:
    """A point with the indicators of a cheapest one, or None if the region has no point with whole categories."""
    found = []
    for piece in form.convex_pieces():
        A, b = with_one_level_each(piece, features).inequalities()
        binary = np.r_[features.indicators, np.zeros(piece.terms.size, dtype=bool)]
        point = solve_milp(A, b, binary, np.r_[cost, np.zeros(piece.terms.size)])
        if point is not None:
            found.append(point[: features.size])
    return min(found, key=lambda point: cost @ point, default=None)


def holding(form: Form, point: Floats, held: Bools) -> Form:
    """Over the features that are not ``held`` at the point's values, with room for the rounding of those."""
    values = np.where(held, point, 0.0)
    identity = sp.eye_array(len(point), format="csc")
    reduced = form.substituted(identity[:, np.flatnonzero(~held)], values)
    weights, biases = form.facets
    mixed = weights[:, held].any(axis=1) & weights[:, ~held].any(axis=1)
    mixed &= ~_have_opposites(np.c_[weights, biases])  # an equality has no room to give
    facets = reduced.facets.raised(mixed * rounding_error(weights, biases, np.abs(point)))
    facets = facets.take(facets.weights.any(axis=1) | (facets.biases > 0))
    rivals = reduced.rivals.raised(form.core_rounding(np.abs(point)))
    return reduced._replace(facets=facets, rivals=rivals)


def _have_opposites(rows: Floats) -> Bools:
    present = set(map(tuple, rows.tolist()))
    return np.array([tuple(row) in present for row in (-rows).tolist()], dtype=bool)
