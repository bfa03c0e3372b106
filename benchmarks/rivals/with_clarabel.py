"""Clarabel, a sparse interior-point solver."""

import clarabel
import numpy as np
import scipy.sparse as sp

from benchmarks.rivals.forms import QP, RivalError
from cutplane.arrays import Floats


def solve(qp: QP, tol: float) -> tuple[Floats, Floats]:
    """The solution and its rows' multipliers."""
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.tol_gap_rel, settings.tol_feas = False, tol, tol / 100
    cones = [clarabel.ZeroConeT(qp.equalities), clarabel.NonnegativeConeT(len(qp.lower) - qp.equalities)]
    result = clarabel.DefaultSolver(sp.diags(qp.curvature).tocsc(), qp.cost, -qp.A, -qp.lower, cones, settings).solve()
    if str(result.status) not in ("Solved", "AlmostSolved"):
        raise RivalError(str(result.status))
    return np.array(result.x), np.array(result.z)
