"""quadprog, a dense dual active-set solver."""

import numpy as np
import quadprog

from benchmarks.rivals.forms import QP, RivalError
from cutplane.arrays import Floats

MOST_ENTRIES = 3 * 10**8


def solve(qp: QP, tol: float) -> tuple[Floats, Floats]:
    """The solution and its rows' multipliers. quadprog needs curvature, so the flat variables get a trace of it."""
    if qp.A.shape[0] * qp.A.shape[1] > MOST_ENTRIES:
        raise RivalError(f"needs {8e-9 * qp.A.shape[0] * qp.A.shape[1]:.0f} GB")
    G = np.diag(np.maximum(qp.curvature, tol / 1000))
    lower = qp.lower - 1e-9 * np.random.default_rng(0).random(len(qp.lower))  # ties can make it loop for ever
    try:
        result = quadprog.solve_qp(G, -qp.cost, qp.A.T.toarray(), lower, qp.equalities)
    except ValueError as error:
        raise RivalError(str(error)) from error
    return result[0], result[4]
