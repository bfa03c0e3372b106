"""The cheapest and the nearest point of a curved region. A MILP chooses a cell, which is then a polytope like any."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.region.form import Form, Parts, Scores
from cutplane.region.optimize import levels, optimum
from cutplane.region.optimize.checked import Checks, OutOfChecksError
from cutplane.region.optimize.pieces import Cell, Stretches
from cutplane.region.optimize.ranges import Ranges

FIRST_DEPTH = 0.125  # in margins: where an optimum that fails its check is sought next, and then twice as deep
BISECTIONS = 4


def cheapest_point(parts: Parts, cost: Floats) -> Floats | None:
    """None if the region is empty."""
    features = parts.features
    stretches = Stretches.of(_with_one_level_each(parts))
    cell = stretches.best_cell(cost @ stretches.coordinates().weights[: features.size])
    if cell is None:
        return None
    numbers = levels.holding(cell.form, cell.point, features.indicators)
    point = cell.point.copy()
    point[~features.indicators] = optimum.cheapest_by_piece(numbers, cost[~features.indicators])[0].point
    if parts.form.violation(features.layout.with_hats(point[None]))[0] > 0:
        raise ValueError(optimum.FLAT)
    return point


def cheapest_accepted(parts: Parts, cost: Floats, start: Floats, check: Callable[[Floats], Any], most: int) -> Floats:
    """From the optimum ``start``, draw the learned facets in until the optimum passes the check."""
    checks = Checks(check, most)

    def is_deep_enough(depth: float) -> bool:
        facets = parts.form.facets.raised(np.where(parts.held, 0.0, depth))
        point = cheapest_point(parts._replace(form=Form.polytope(facets)), cost)
        return point is None or checks.passes(point)

    with suppress(OutOfChecksError):
        if checks.passes(start):
            return start
        shallow, deep = 0.0, FIRST_DEPTH
        for _ in range(most):
            if is_deep_enough(deep):
                break
            shallow, deep = deep, 2 * deep
        for _ in range(BISECTIONS):
            middle = (shallow + deep) / 2
            shallow, deep = (shallow, middle) if is_deep_enough(middle) else (middle, deep)
    if checks.best is None:
        raise ValueError(checks.none_passed("ever deeper inside the region"))
    return checks.best


def nearest_cell(parts: Parts, point: Floats, held: Bools, spreads: Floats) -> Cell | None:
    """The one with the least sum of the numbers' changes, in these units, and of the switches of levels."""
    features = parts.features
    staying = Ranges(np.where(held, point, -np.inf), np.where(held, point, np.inf))
    stretches = Stretches.of(_with_one_level_each(parts.limited(staying.facets()), point))
    units = np.where(features.indicators, 2.0, spreads)[~held]  # a switch changes two indicators
    free = stretches.coordinates().take(np.flatnonzero(~held))
    weights, biases = free.raised(-point[~held])
    changes = Scores(weights / units[:, None], biases / units)
    sizes = -np.eye(changes.size)
    rises = Scores(np.c_[changes.weights, sizes], changes.biases)
    falls = Scores(np.c_[-changes.weights, sizes], -changes.biases)
    cost = np.r_[np.zeros(weights.shape[1]), np.ones(changes.size)]
    return stretches.best_cell(cost, Scores.stacked([rises, falls]))


def _with_one_level_each(parts: Parts, kept: Floats | None = None) -> Parts:
    rules = levels.with_one_level_each(Form.of(parts.features.size), parts.features, kept)
    return parts.limited(rules.facets)
