"""The lecture's form of the classifier: the widest margin whose slacks sum to at most a budget.

Its multiplier is C. Solves at two values of C that bracket the budget mix into a feasible model, and each solve's
dual value, less C times the budget, is a lower bound. The chord between the two gives the next C.
"""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.solver.certificate import Certificate, Dual, Primal
from cutplane.solver.kernel.fit import fit_machine, least_slack
from cutplane.solver.kernel.functions import KernelMatrix
from cutplane.solver.kernel.problem import Constraints, KernelProblem
from cutplane.solver.solution import Fit
from cutplane.solver.stopping import StopRule

MOST_SOLVES = 60
SOLVES_BEFORE_LP = 3  # a budget that these have not met may be infeasible


class End(NamedTuple):
    """One end of the bracket."""

    weights: Floats
    norm: float
    slack: float
    primal: Primal | None = None


def fit_budget(matrix: KernelMatrix, unit: Constraints, budget: float, stop: StopRule) -> Fit:
    """Minimise ``½‖w‖²`` subject to the budget."""
    judge, most = KernelProblem(matrix, unit), _most_slack(unit)
    if budget >= most:
        raise _outside(budget, matrix, unit, stop, "so large that w = 0 meets it")
    over, under = End(np.zeros(len(unit.rows)), 0.0, most), None
    C, dual, fit, history = 1 / (float(matrix.kernel.diagonal(matrix.X).mean()) or 1.0), -np.inf, None, []
    for number in range(1, MOST_SOLVES + 1):
        norm = max(dual, over.norm)
        share = norm / (norm + C * budget) if under else 1.0  # of the objective at C, which is what tol is relative to
        fit = fit_machine(matrix, unit, C, stop.part(stop.tol * max(share, 1e-4) / 4), fit and fit.warm)
        primal, bound = fit.outcome.certificate
        history += fit.outcome.history
        dual, end = (
            max(dual, bound.value - C * budget),
            End(primal.weights, primal.norms, float(unit.capacity @ primal.slacks), primal),
        )
        over, under = (end, under) if end.slack > budget else (over, end)
        failed = fit.outcome.status != "optimal"
        if under is None:
            if failed or number == SOLVES_BEFORE_LP:
                check_budget(matrix, unit, budget, stop)
            if failed:
                break
            C *= 10
            continue
        mixed = under.weights + (budget - under.slack) / (over.slack - under.slack) * (over.weights - under.weights)
        model = under.primal if stop.expired and under.primal else judge.primal(mixed)  # the mixture takes a pass
        model = model._replace(value=model.norms)
        certificate = Certificate(model, Dual(max(dual, 0.0), bound.pairs))
        if certificate.gap <= stop.tol or failed or number == MOST_SOLVES:
            status = "optimal" if certificate.gap <= stop.tol else fit.outcome.status if failed else "stalled"
            return fit._replace(outcome=fit.outcome._replace(certificate=certificate, status=status, history=history))
        chord = (under.norm - over.norm) / (over.slack - under.slack)
        C = chord if chord > 0 else C
    raise ValueError(
        f"No model within budget={budget:g} was found before the solver's limits; the least total slack it reached is "
        f"{over.slack:.6g}. Use a budget from there to {most:.6g}, or raise max_iter or time_limit."
    )


def check_budget(matrix: KernelMatrix, unit: Constraints, budget: float, stop: StopRule) -> None:
    """Raise if no model has so little slack."""
    if least_slack(matrix, unit, stop) > budget + 1e-6 * unit.capacity.min():
        raise _outside(budget, matrix, unit, stop, "too small to be feasible")


def _most_slack(unit: Constraints) -> float:
    """A constant model gives the lighter class a slack of 2."""
    return 2 * float(min(unit.capacity[unit.signs > 0].sum(), unit.capacity[unit.signs < 0].sum()))


def _outside(budget: float, matrix: KernelMatrix, unit: Constraints, stop: StopRule, reason: str) -> ValueError:
    interval = f"[{least_slack(matrix, unit, stop):.6g}, {_most_slack(unit):.6g})"
    return ValueError(f"budget={budget:g} is {reason}. For these rows it must lie in {interval}.")
