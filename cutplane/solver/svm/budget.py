"""The lecture's form of the classifier: the widest margin whose slacks sum to at most a budget.

Its multiplier is C. Solves at two values of C that bracket the budget mix into a feasible model, and each solve's
dual value, less C times the budget, is a lower bound. The chord between the two gives the next C.
"""

from typing import NamedTuple

from cutplane.solver.core.certificate import Certificate, Dual, Primal
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.stopping import Round, Status, StopRule
from cutplane.solver.svm.fit import Machine, fit_machine, least_slack
from cutplane.solver.svm.kernels import KernelMatrix
from cutplane.solver.svm.problem import Constraints, KernelProblem

MOST_SOLVES = 60
SOLVES_BEFORE_LP = 3  # a budget that these have not met may be infeasible
GROWTH = 10.0  # of C, until the budget is met
ACCURACY = 0.25  # of the tolerance, for each solve
LEAST_SHARE = 1e-4  # where the norm is a smaller share of the objective, a finer tolerance would be out of reach
LP_ROUNDING = 1e-6  # of the least capacity


class End(NamedTuple):
    """One end of the bracket."""

    primal: Primal
    slack: float


def fit_budget(machine: Machine, unit: Constraints, budget: float, stop: StopRule) -> Fit:
    """Minimise ``½‖w‖²`` subject to the budget."""
    matrix = machine.matrix
    judge = KernelProblem(matrix, unit)
    most = _most_slack(unit)
    if budget >= most:
        raise _outside(budget, matrix, unit, stop, "so large that w = 0 meets it")
    over = End(judge.trivial_certificate().primal, most)
    under: End | None = None
    C = 1 / (float(matrix.kernel.diagonal(matrix.X).mean()) or 1.0)
    bound = 0.0
    warm = None
    history: list[Round] = []
    for number in range(1, MOST_SOLVES + 1):
        norm = max(bound, over.primal.norms)
        share = norm / (norm + C * budget) if under else 1.0  # of the objective at C, which is what tol is relative to
        tol = stop.tol * max(share, LEAST_SHARE) * ACCURACY
        fit = fit_machine(machine, unit, C, stop.part(tol), warm)
        warm = fit.warm
        history += fit.outcome.history
        primal, dual = fit.outcome.certificate
        bound = max(bound, dual.value - C * budget)
        end = End(primal, float(unit.capacity @ primal.slacks))
        over, under = (end, under) if end.slack > budget else (over, end)
        failed = fit.outcome.status != "optimal"
        if under is None:
            if failed or number == SOLVES_BEFORE_LP:
                check_budget(matrix, unit, budget, stop)
            if failed:
                break
            C *= GROWTH
            continue

        model = under.primal if stop.expired else _mixture(judge, under, over, budget)  # a mixture takes a pass
        certificate = Certificate(model._replace(value=model.norms), Dual(bound, dual.pairs))
        if certificate.gap <= stop.tol or failed or number == MOST_SOLVES:
            shortfall: Status = fit.outcome.status if failed else "stalled"
            status: Status = "optimal" if certificate.gap <= stop.tol else shortfall
            return fit._replace(outcome=fit.outcome._replace(certificate=certificate, status=status, history=history))
        chord = (under.primal.norms - over.primal.norms) / (over.slack - under.slack)
        C = chord if chord > 0 else C
    raise ValueError(
        f"No model within budget={budget:g} was found before the solver's limits; the least total slack it reached is "
        f"{over.slack:.6g}. Use a budget from there to {most:.6g}, or raise max_iter or time_limit."
    )


def is_within(matrix: KernelMatrix, unit: Constraints, budget: float, stop: StopRule) -> bool:
    """False if it can be shown that no model has so little slack."""
    return bool(least_slack(matrix, unit, stop) <= budget + LP_ROUNDING * unit.capacity.min())


def check_budget(matrix: KernelMatrix, unit: Constraints, budget: float, stop: StopRule) -> None:
    """Raise if no model has so little slack."""
    if not is_within(matrix, unit, budget, stop):
        raise _outside(budget, matrix, unit, stop, "too small to be feasible")


def _mixture(judge: KernelProblem, under: End, over: End, budget: float) -> Primal:
    """The total slack is convex in the model, so this one meets the budget."""
    share = (budget - under.slack) / (over.slack - under.slack)
    return judge.primal(under.primal.weights + share * (over.primal.weights - under.primal.weights))


def _most_slack(unit: Constraints) -> float:
    """A constant model gives the lighter class a slack of 2."""
    positive = unit.capacity[unit.signs > 0].sum()
    negative = unit.capacity[unit.signs < 0].sum()
    return 2 * float(min(positive, negative))


def _outside(budget: float, matrix: KernelMatrix, unit: Constraints, stop: StopRule, reason: str) -> ValueError:
    interval = f"[{least_slack(matrix, unit, stop):.6g}, {_most_slack(unit):.6g})"
    return ValueError(f"budget={budget:g} is {reason}. For these rows it must lie in {interval}.")
