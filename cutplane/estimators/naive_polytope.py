"""The baseline that the paper improves on."""

from typing import Any

from cutplane.estimators.base import MAX_ITER
from cutplane.estimators.polytopes import PolytopeClassifier
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.models import fit_naive_polytope


class NaivePolytope(PolytopeClassifier):
    """A facet for each outer row: the linear SVM that separates that row alone from the inner class.

    ``objective_`` is the sum of the SVMs' objectives, and ``dual_gap_`` certifies that sum. The other attributes
    are those of :class:`PolytopeSolver`, without ``solution_``.

    Parameters
    ----------
    C, inner, prune, tol, max_iter, time_limit, class_weight, verbose
        As for :class:`PolytopeSolver`.
    """

    def __init__(
        self,
        C: float = 10.0,
        *,
        inner: Any = None,
        prune: str | None = "inactive",
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.inner = inner
        self.prune = prune
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.verbose = verbose

    def _solve(self, rows: Rows, side: int | None, settings: Settings, stop: StopRule) -> Fit:
        return fit_naive_polytope(rows, settings, stop)
