"""A reduced QP through quadprog, which wants a definite Hessian and calls badly scaled rows inconsistent."""

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.backends.quadprog import guarded_quadprog, nudges
from cutplane.solver.reduced.program import Program

PULL = 1e-4  # the curvature lent to a flat variable, per unit of cost; re-centred at each solve, it moves no optimum


def solve_with_quadprog(program: Program, seconds: float) -> tuple[Floats, Floats]:
    """Solve in variables whose Hessian is the identity, with rows of length 1."""
    curvature, cost, A, lower, nonnegative, start = program
    pull = np.where(curvature > 0, 0.0, PULL * np.where(cost > 0, cost, cost.max()))
    unit = (curvature + pull) ** -0.5
    identity = np.eye(len(cost))
    rows = np.concatenate([(A.toarray() if sp.issparse(A) else A) * unit, identity[nonnegative]])
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    bounds = nudges(len(rows))
    bounds[len(lower) :] /= -unit[nonnegative]
    bounds[: len(lower)] += lower
    point, multipliers = guarded_quadprog(
        identity, (pull * start - cost) * unit, rows / lengths[:, None], bounds / lengths, seconds
    )
    return point * unit, (multipliers / lengths)[: len(lower)]
