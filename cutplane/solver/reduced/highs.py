"""HiGHS's active-set QP solver. It is given the dual, on which it cycles less, and always a limit."""

import contextlib

import highspy
import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.backends.highs import HighsError, LinearProgram, Status, checked
from cutplane.backends.quadprog import QPError
from cutplane.solver.reduced.program import Program

TRIANGULAR = int(highspy.HessianFormat.kTriangular)
MISS = 0.01  # of a margin; HiGHS has called points optimal that miss by far more
STEPS_PER_VARIABLE = 50  # a run that needs more is cycling


def solve_with_highs(program: Program, seconds: float) -> tuple[Floats, Floats]:
    """HiGHS's tolerances are absolute. So measure the multipliers by the curvature, or failing that by their bounds."""
    curved = program.curvature > 0
    bound = program.cost[~curved].max()
    stiffness = float(np.mean((program.A * program.A) @ (curved / np.where(curved, program.curvature, 1.0))))
    units = sorted({min(bound, scale / (stiffness or 1.0)) for scale in (100.0, 1e5)} | {bound})
    for unit in units[:-1]:
        with contextlib.suppress(QPError):
            return _solve_dual(program, unit, seconds / len(units))
    return _solve_dual(program, bound, seconds / len(units))


def _solve_dual(program: Program, unit: float, seconds: float) -> tuple[Floats, Floats]:
    """Eliminate the curved variables. The flat ones come back as the multipliers of the dual's constraints."""
    curvature, cost, A, lower, nonnegative, _ = program
    curved, flat = curvature > 0, curvature == 0
    A = np.concatenate([A.toarray() if sp.issparse(A) else A, np.eye(len(cost))[nonnegative & curved]])
    factor, pull = A[:, curved] / np.sqrt(curvature[curved]), cost[curved] / np.sqrt(curvature[curved])
    capacity = cost[flat] / unit
    try:
        dual = LinearProgram(len(A), 0.0)
        dual.configure(qp_iteration_limit=STEPS_PER_VARIABLE * (len(A) + len(capacity)), time_limit=seconds)
        dual.add_rows(A[:, flat].T, np.where(nonnegative[flat], -np.inf, capacity), capacity)
        H = sp.csc_array(np.tril(unit * factor @ factor.T))
        checked(dual.highs.passHessian(len(A), H.nnz, TRIANGULAR, H.indptr, H.indices, H.data))
        gain = np.r_[lower, np.zeros(len(A) - len(lower))] + factor @ pull
        status = dual.run(-gain)
    except HighsError as error:
        raise QPError(str(error)) from error
    if status != Status.kOptimal:
        raise QPError(f"HiGHS ended with status '{dual.highs.modelStatusToString(status)}'")
    multipliers, point = unit * np.maximum(dual.point, 0.0), np.empty(len(cost))
    point[curved] = (multipliers @ factor - pull) / np.sqrt(curvature[curved])
    point[flat] = -np.array(dual.highs.getSolution().row_dual)
    surplus, used = A[: len(lower)] @ point - lower, multipliers[: len(lower)]
    idle = point[flat] @ (cost[flat] - multipliers @ A[:, flat])  # slack that the multipliers do not call for
    if not (surplus.min() >= -MISS and used @ surplus + idle <= MISS * (used.sum() + 1e-3 * unit)):
        raise QPError("HiGHS called a point optimal that is not")
    return point, multipliers[: len(lower)]
