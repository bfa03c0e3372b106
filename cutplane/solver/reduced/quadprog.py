"""A reduced QP through quadprog, which wants a definite Hessian and calls badly scaled rows inconsistent."""

import numpy as np

from cutplane.arrays import Floats
from cutplane.backends.quadprog import guarded_quadprog, nudges
from cutplane.solver.reduced.program import Program

PROXIMAL = 1e-4  # the curvature given to a flat variable, per unit of cost; re-centred each time, it moves no optimum


def solve_with_quadprog(program: Program, seconds: float) -> tuple[Floats, Floats]:
    """Solve in variables whose Hessian is the identity, with rows of length 1."""
    curvature, cost, _, lower, nonnegative, start = program
    positive_cost = np.where(cost > 0, cost, cost.max())
    proximal = np.where(curvature > 0, 0.0, PROXIMAL * positive_cost)
    unit = (curvature + proximal) ** -0.5
    identity = np.eye(len(cost))
    rows = np.concatenate([program.dense_rows() * unit, identity[nonnegative]])
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    bounds = nudges(len(rows))
    bounds[len(lower) :] /= -unit[nonnegative]
    bounds[: len(lower)] += lower
    gain = (proximal * start - cost) * unit
    point, multipliers = guarded_quadprog(identity, gain, rows / lengths[:, None], bounds / lengths, seconds)
    return point * unit, (multipliers / lengths)[: len(lower)]
