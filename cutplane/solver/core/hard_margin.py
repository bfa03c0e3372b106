"""``C = ∞``, for any model: raise C until no slack reaches 1, then stretch the model until there is none.

A dual point for a finite C is one for the hard margin too, so the stretched model has a certificate.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from cutplane.arrays import Floats, row_dots
from cutplane.messages import Message, Remedies, Setting
from cutplane.solver.core.certificate import Primal
from cutplane.solver.core.fit import Fit, WarmStart
from cutplane.solver.core.stopping import Status, StopRule

FIRST_C = 10.0  # for rows of length 1
GROWTH = 30.0
MOST_SOLVES = 12  # with that growth, enough for margins down to a billionth of the data's spread
LAST_GROWTH = 1.5  # once the slacks are within the tolerance, a larger step would only slow the solve
SOFT_TOL = 0.01  # until a model separates, a solve only has to point at the rows in the way
SOFT_ROUNDS = 40
SEPARATING_SLACK = 1 - 1e-6  # below this, stretching by 1 / (1 - slack) is safe from rounding

Solve = Callable[[float, StopRule, WarmStart | None], Fit]


class NotSeparableError(ValueError):
    """No model without slack exists, or none was found."""

    @classmethod
    def because(cls, cause: str) -> "NotSeparableError":
        """With the remedy."""
        remedies = Remedies(["use a finite ", Setting("C")])
        return cls(Message(Setting("C", np.inf), f" allows no slack, but {cause}.", remedies))


def fit_hard_margin(solve: Solve, check: Callable[[Fit, int], None], X: Floats, costs: Floats, stop: StopRule) -> Fit:
    """``check`` sees each fit that does not separate, with their count, and raises if it can tell that none will."""
    spread = float(costs.mean() * row_dots(X, X).mean())
    C = FIRST_C / (spread or 1.0)
    warm = None
    best: Fit | None = None
    status: Status = "stalled"
    for number in range(1, MOST_SOLVES + 1):
        rule = stop.part(stop.tol / 2) if best else stop.rough(SOFT_TOL, SOFT_ROUNDS)
        fit = solve(C, rule, warm)
        limited = best is not None and fit.outcome.status != "optimal"
        largest_slack = fit.outcome.certificate.primal.slacks.max()
        if largest_slack < SEPARATING_SLACK:
            stretched = _stretched(fit)
            best = min(stretched, best or stretched, key=_gap)
        elif best is None and not stop.expired:
            check(fit, number)
        if stop.expired or limited:
            status = "time_limit" if stop.expired else fit.outcome.status
            break
        if best and _gap(best) <= stop.tol:
            break
        C *= GROWTH if best is None or largest_slack > stop.tol else LAST_GROWTH
        warm = fit.warm
    if best is None:
        hurried = stop.expired or stop.max_iter < SOFT_ROUNDS
        limits = " within max_iter and time_limit, which you could raise" if hurried else ""
        raise NotSeparableError.because(f"no separating model was found{limits}")
    status = "optimal" if _gap(best) <= stop.tol else status
    return best._replace(outcome=best.outcome._replace(status=status))


def _gap(fit: Fit) -> float:
    return fit.outcome.certificate.gap


def _stretched(fit: Fit) -> Fit:
    soft = fit.outcome.certificate.primal
    scale = 1 / (1 - float(soft.slacks.max()))
    norms = scale**2 * soft.norms
    no_slacks = np.zeros(len(soft.slacks))
    hard = Primal(norms, norms, scale * soft.weights, scale * soft.biases, no_slacks)
    outcome = fit.outcome._replace(certificate=fit.outcome.certificate._replace(primal=hard))
    solution = fit.solution
    if solution is not None:
        solution = dataclasses.replace(solution, weights=scale * solution.weights, biases=scale * solution.biases)
    return fit._replace(outcome=outcome, solution=solution)
