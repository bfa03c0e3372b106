"""Linear programs through HiGHS, with every return code checked.

HiGHS keeps a pool of workers for each thread that has run it. The pool outlives the run, refuses another size, and
hangs a forked child. So every run here has a new thread and no workers, and the host's own pool is never touched.
"""

from typing import Any

import highspy
import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from cutplane.arrays import Floats
from cutplane.threads import watched

Status = highspy.HighsModelStatus


class HighsError(RuntimeError):
    """HiGHS refused a model or ended without an answer."""


def checked(code: highspy.HighsStatus) -> None:
    """Turn an error code into an exception."""
    if code == highspy.HighsStatus.kError:
        raise HighsError("HiGHS reported an error.")


class LinearProgram:
    """Minimise ``cost @ x`` over rows ``lower <= A @ x <= upper``. A re-solve starts from the last basis."""

    def __init__(self, variables: int, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf) -> None:
        self.highs = highspy.Highs()
        self.configure(output_flag=False, threads=1)
        self.configure(presolve="off")  # presolve cannot tell unbounded from infeasible
        self.columns = np.arange(variables, dtype=np.int32)
        checked(self.highs.addVars(variables, _spread(lower, variables), _spread(upper, variables)))

    def configure(self, **options: Any) -> None:
        """Set HiGHS options by name."""
        for name, value in options.items():
            checked(self.highs.setOptionValue(name, value))

    def limit_time(self, seconds: float) -> None:
        """Allow this much more. HiGHS adds up the time of all runs."""
        self.configure(time_limit=self.highs.getRunTime() + seconds)

    def make_integer(self, columns: ArrayLike) -> None:
        """Require whole numbers in these variables."""
        columns = np.asarray(columns, dtype=np.int32)
        checked(self.highs.changeColsIntegrality(len(columns), columns, np.ones(len(columns), dtype=np.uint8)))

    def start_from(self, point: Floats) -> None:
        """Give a MILP a feasible point, so that it holds one at any limit."""
        checked(self.highs.setSolution(len(self.columns), self.columns, point))

    def add_rows(self, A: Any, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf) -> None:
        """Require ``lower <= A @ x <= upper``."""
        A = sp.csr_array(A, dtype=np.float64)
        n = A.shape[0]
        checked(self.highs.addRows(n, _spread(lower, n), _spread(upper, n), A.nnz, A.indptr, A.indices, A.data))

    def set_hessian(self, H: Floats) -> None:
        """Add ``½x'Hx`` to the cost. HiGHS must get one triangle only, or it doubles the other entries."""
        half = sp.csc_array(np.tril(H))
        triangular = int(highspy.HessianFormat.kTriangular)
        checked(self.highs.passHessian(len(H), half.nnz, triangular, half.indptr, half.indices, half.data))

    def forget_basis(self) -> None:
        """Start the next run afresh."""
        self.highs.clearSolver()

    def replace_row(self, row: int, entries: Floats) -> None:
        """Give a row other coefficients."""
        for column, entry in enumerate(entries.tolist()):
            checked(self.highs.changeCoeff(row, column, entry))

    def bound_row(self, row: int, upper: float) -> None:
        """Replace a row's bounds by ``<= upper``."""
        checked(self.highs.changeRowBounds(row, -np.inf, upper))

    def run(self, cost: ArrayLike) -> Status:
        """Minimise, and return HiGHS's status whatever it is."""
        checked(self.highs.changeColsCost(len(self.columns), self.columns, _spread(cost, len(self.columns))))
        watched(self.highs.run)
        return self.highs.getModelStatus()

    def minimise(self, cost: ArrayLike) -> float:
        """The least cost: ``inf`` if there is no feasible point, ``-inf`` if there is no least."""
        for _ in range(2):
            status = self.run(cost)
            if status == Status.kOptimal:
                return self.highs.getObjectiveValue()
            if status in (Status.kInfeasible, Status.kUnbounded):
                return np.inf if status == Status.kInfeasible else -np.inf
            self.forget_basis()  # a basis left by another objective can be too ill-conditioned to go on from
        raise HighsError(f"HiGHS ended with status '{self.status_words}'.")

    @property
    def status_words(self) -> str:
        """How the last run ended."""
        return self.highs.modelStatusToString(self.highs.getModelStatus())

    @property
    def point(self) -> Floats:
        """The last solution."""
        return np.array(self.highs.getSolution().col_value)

    @property
    def has_point(self) -> bool:
        """Whether the last run left a feasible point."""
        return self.highs.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible

    @property
    def has_multipliers(self) -> bool:
        """Whether the last run left a point and multipliers, however good."""
        solution = self.highs.getSolution()
        return solution.value_valid and solution.dual_valid

    @property
    def multipliers(self) -> Floats:
        """The rows' multipliers at the last solution: positive where an upper bound binds."""
        return -np.array(self.highs.getSolution().row_dual)


def _spread(values: ArrayLike, length: int) -> Floats:
    return np.full(length, values, dtype=np.float64)
