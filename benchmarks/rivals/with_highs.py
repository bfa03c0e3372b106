"""HiGHS's active-set QP solver."""

import highspy
import numpy as np
import scipy.sparse as sp

from benchmarks.rivals.forms import QP, RivalError
from cutplane.arrays import Floats
from cutplane.backends.highs import LinearProgram, Status


def solve(qp: QP, tol: float) -> tuple[Floats, Floats]:
    """The solution and its rows' multipliers. An active-set method has no gap to stop at."""
    program = LinearProgram(len(qp.cost))
    program.add_rows(qp.A, qp.lower, np.where(np.arange(len(qp.lower)) < qp.equalities, qp.lower, np.inf))
    H = sp.diags(qp.curvature).tocsc()
    program.highs.passHessian(len(qp.cost), H.nnz, highspy.HessianFormat.kTriangular, H.indptr, H.indices, H.data)
    status = program.run(qp.cost)
    if status != Status.kOptimal:
        raise RivalError(program.highs.modelStatusToString(status))
    return program.point, np.array(program.highs.getSolution().row_dual)
