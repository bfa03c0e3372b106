"""The cheapest point of any region: its whole-numbered choices are made first, and then its numbers."""

from collections.abc import Callable
from typing import Any

from cutplane.arrays import Floats
from cutplane.region.form import Form, Parts
from cutplane.region.optimize import curved, levels, optimum
from cutplane.region.optimize.checked import cheapest_accepted, verdict
from cutplane.schema.features import Features

Check = Callable[[Floats], Any] | None


def cheapest(parts: Parts, cost: Floats, check: Check, max_checks: int) -> Floats:
    """A point with the least ``cost @ x``; with a check, the cheapest found that passes it."""
    form, features, _ = parts
    if features.is_curved:
        best = curved.cheapest_point(parts, cost)
        if best is None:
            raise optimum.EmptyError(optimum.EMPTY)
        return best if check is None else curved.cheapest_accepted(parts, cost, best, check, max_checks)
    if features.indicators.any():
        return _with_levels(form, features, cost, check, max_checks)
    return _of_numbers(form, cost, check, max_checks)


def _of_numbers(form: Form, cost: Floats, check: Check, max_checks: int) -> Floats:
    pieces = optimum.cheapest_by_piece(form, cost)
    return pieces[0].point if check is None else cheapest_accepted(form, pieces, cost, check, max_checks)


def _with_levels(form: Form, features: Features, cost: Floats, check: Check, max_checks: int) -> Floats:
    """A MILP chooses the levels, and the numbers are then found as in any region."""
    held = features.indicators
    chosen = levels.cheapest_levels(form, features, cost)
    if chosen is None or (held.all() and form.violation(chosen[None])[0] > 0):
        raise optimum.EmptyError(optimum.EMPTY)
    if held.all():
        if check is not None and not verdict(check(chosen.copy())):
            raise ValueError("No point passed the check: the cheapest levels failed, and there is no number to move.")
        return chosen

    def whole(numbers: Floats) -> Floats:
        point = chosen.copy()
        point[~held] = numbers
        return point

    on_numbers = None if check is None else lambda numbers: check(whole(numbers))
    best = whole(_of_numbers(levels.holding(form, chosen, held), cost[~held], on_numbers, max_checks))
    if form.violation(best[None])[0] > 0:
        raise ValueError(optimum.FLAT)
    return best
