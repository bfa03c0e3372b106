"""quadprog, with the guards that it needs.

It wants a definite Hessian, calls badly scaled rows inconsistent, and can loop for ever on dependent rows.
"""

import numpy as np
import quadprog
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.solver.loop import ReducedSolverError
from cutplane.solver.reduced.program import Program
from cutplane.solver.threads import watched

PULL = 1e-4  # the curvature lent to a flat variable, per unit of cost; re-centred at each solve, it moves no optimum
NUDGE = 1e-9  # each bound moves by a different amount of about this size, so that no rows tie
WATCHED_ENTRIES = 20_000  # a larger QP may take long enough for Ctrl-C to matter
GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, are all different and evenly spread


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


def nudges(count: int) -> Floats:
    """Tiny amounts, all different."""
    return NUDGE * (1 + np.arange(count) * GOLDEN % 1)


def guarded_quadprog(
    G: Floats, a: Floats, rows: Floats, bounds: Floats, seconds: float, equalities: int = 0
) -> tuple[Floats, Floats]:
    """Minimise ``½x'Gx - a'x`` subject to ``rows @ x >= bounds``, for a QP that is already scaled and nudged."""

    def run() -> tuple[Floats, ...]:
        return quadprog.solve_qp(G, a, rows.T, bounds, equalities)

    try:
        result = watched(run, seconds) if rows.size > WATCHED_ENTRIES else run()
    except ValueError as error:
        raise ReducedSolverError(f"quadprog: {error}") from error
    except TimeoutError as error:
        raise ReducedSolverError(f"quadprog did not finish in {seconds:.3g} s") from error
    if not (np.isfinite(result[0]).all() and np.isfinite(result[4]).all()):
        raise ReducedSolverError("quadprog overflowed")
    return result[0], np.maximum(result[4], 0.0)
