"""``C = ∞``, for any model: raise C until no slack reaches 1, then stretch the model until there is none.

A dual point for a finite C is one for the hard margin too, so the stretched model has a certificate.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from cutplane.arrays import Floats, row_dots
from cutplane.solver.certificate import Primal
from cutplane.solver.solution import Fit
from cutplane.solver.stopping import StopRule
from cutplane.solver.warm import WarmStart

GROWTH, MOST_SOLVES = 30.0, 12  # enough for margins down to a billionth of the data's spread
SOFT_TOL, SOFT_ROUNDS = 0.01, 40  # until a model separates, a solve only has to point at the rows in the way


class NotSeparableError(ValueError):
    """No model without slack exists, or none was found."""

    def __str__(self) -> str:
        return f"C=inf allows no slack, but {self.args[0]}. Use a finite C."


def fit_hard_margin(
    solve: Callable[[float, StopRule, WarmStart | None], Fit],
    check: Callable[[Fit, int], None],
    X: Floats,
    costs: Floats,
    stop: StopRule,
) -> Fit:
    """``check`` sees each fit that does not separate, with their count, and raises if it can tell that none will."""
    C, warm, best = 10 / (float(costs.mean() * row_dots(X, X).mean()) or 1.0), None, None
    for number in range(1, MOST_SOLVES + 1):
        fit = solve(C, stop.part(stop.tol / 2) if best else stop.rough(SOFT_TOL, SOFT_ROUNDS), warm)
        primal, limited = fit.outcome.certificate.primal, best is not None and fit.outcome.status != "optimal"
        if primal.slacks.max() < 1 - 1e-6:
            stretched = _stretched(fit)
            best = min(stretched, best or stretched, key=lambda each: each.outcome.certificate.gap)
        elif best is None and not stop.expired:
            check(fit, number)
        if stop.expired or limited or (best and best.outcome.certificate.gap <= stop.tol):
            break
        C, warm = C * (GROWTH if best is None or primal.slacks.max() > stop.tol else 1.5), fit.warm
    if best is None:
        limit = " within max_iter and time_limit, which you could raise" * (stop.expired or stop.max_iter < SOFT_ROUNDS)
        raise NotSeparableError("no separating model was found" + limit)
    status = "time_limit" if stop.expired else fit.outcome.status if limited else "stalled"
    return best._replace(
        outcome=best.outcome._replace(status="optimal" if best.outcome.certificate.gap <= stop.tol else status)
    )


def _stretched(fit: Fit) -> Fit:
    _, norms, weights, biases, slacks = fit.outcome.certificate.primal
    scale = 1 / (1 - float(slacks.max()))
    primal = Primal(scale**2 * norms, scale**2 * norms, scale * weights, scale * biases, np.zeros(len(slacks)))
    fit = fit._replace(outcome=fit.outcome._replace(certificate=fit.outcome.certificate._replace(primal=primal)))
    if fit.solution is None:
        return fit
    solution = dataclasses.replace(
        fit.solution, weights=scale * fit.solution.weights, biases=scale * fit.solution.biases
    )
    return fit._replace(solution=solution)
