"""HiGHS's active-set QP solver. It is given the dual, on which it cycles less, and always a limit."""

import contextlib

import numpy as np

from cutplane.arrays import Floats
from cutplane.backends.highs import HighsError, LinearProgram, Status
from cutplane.backends.quadprog import QPError
from cutplane.solver.reduced.program import Program

MISS = 0.01  # of a margin; HiGHS has called points optimal that miss by far more
NEGLIGIBLE = 1e-3  # of the multipliers' unit
STEPS_PER_VARIABLE = 50  # a run that needs more is cycling
CURVATURES = (100.0, 1e5)  # the sizes to which the dual's Hessian is scaled, in turn


def solve_with_highs(program: Program, seconds: float) -> tuple[Floats, Floats]:
    """HiGHS's tolerances are absolute. So measure the multipliers by the curvature, or failing that by their bounds."""
    curved = program.curvature > 0
    bound = program.cost[~curved].max()
    inverses = curved / np.where(curved, program.curvature, 1.0)
    dual_curvature = float(np.mean((program.A * program.A) @ inverses)) or 1.0
    units = sorted({bound} | {min(bound, size / dual_curvature) for size in CURVATURES})
    for unit in units[:-1]:
        with contextlib.suppress(QPError):
            return _solve_dual(program, unit, seconds / len(units))
    return _solve_dual(program, bound, seconds / len(units))


def _solve_dual(program: Program, unit: float, seconds: float) -> tuple[Floats, Floats]:
    """Eliminate the curved variables. The flat ones come back as the multipliers of the dual's constraints."""
    curvature, cost, _, lower, nonnegative, _ = program
    curved = curvature > 0
    flat = ~curved
    A = np.concatenate([program.dense_rows(), np.eye(len(cost))[nonnegative & curved]])
    roots = np.sqrt(curvature[curved])
    factor = A[:, curved] / roots
    linear = cost[curved] / roots
    capacity = cost[flat] / unit
    gain = np.r_[lower, np.zeros(len(A) - len(lower))] + factor @ linear
    try:
        dual = LinearProgram(len(A), 0.0)
        dual.configure(qp_iteration_limit=STEPS_PER_VARIABLE * (len(A) + len(capacity)), time_limit=seconds)
        least = np.where(nonnegative[flat], -np.inf, capacity)
        dual.add_rows(A[:, flat].T, least, capacity)
        dual.set_hessian(unit * factor @ factor.T)
        status = dual.run(-gain)
    except HighsError as error:
        raise QPError(str(error)) from error
    if status != Status.kOptimal:
        raise QPError(f"HiGHS ended with status '{dual.status_words}'")

    multipliers = unit * np.maximum(dual.point, 0.0)
    point = np.empty(len(cost))
    point[curved] = (multipliers @ factor - linear) / roots
    point[flat] = dual.multipliers
    used = multipliers[: len(lower)]
    surplus = A[: len(lower)] @ point - lower
    needless = point[flat] @ (cost[flat] - multipliers @ A[:, flat])  # slack that the multipliers do not call for
    is_feasible = surplus.min() >= -MISS
    gap = used @ surplus + needless
    if not (is_feasible and gap <= MISS * (used.sum() + NEGLIGIBLE * unit)):
        raise QPError("HiGHS called a point optimal that is not")
    return point, used
