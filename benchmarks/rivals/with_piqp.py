"""PIQP, a sparse proximal interior-point solver."""

import numpy as np
import piqp
import scipy.sparse as sp

from benchmarks.rivals.forms import QP, RivalError
from cutplane.arrays import Floats


def solve(qp: QP, tol: float) -> tuple[Floats, Floats]:
    """The solution and its rows' multipliers."""
    solver, k = piqp.SparseSolver(), qp.equalities
    solver.settings.eps_duality_gap_rel = tol
    solver.settings.eps_abs = solver.settings.eps_rel = tol / 100
    upper = np.full(len(qp.lower) - k, np.inf)
    solver.setup(sp.diags(qp.curvature).tocsc(), qp.cost, qp.A[:k], qp.lower[:k], qp.A[k:], qp.lower[k:], upper)
    status = solver.solve()
    if status != piqp.PIQP_SOLVED:
        raise RivalError(status.name)
    return solver.result.x.copy(), np.r_[-solver.result.y, solver.result.z_l]
