"""The polytope classifier, with its settings chosen by cross-validation."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Ints
from cutplane.estimators.base import knowledge
from cutplane.estimators.base.estimator import (
    MAX_ITER,
)
from cutplane.estimators.base.inputs import Given, Streaming
from cutplane.estimators.base.models import Facets
from cutplane.estimators.base.regions import PolytopeNames
from cutplane.estimators.base.tuning import TunedClassifier
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.selection.race import Path
from cutplane.solver.core.rows import Rows

DECADES = 3  # that the default grid spans
LOWEST_BUDGET_C = 0.1  # the paper's model starts higher, having a norm for every outer row to outweigh


class PolytopeSolverCV(PolytopeNames, TunedClassifier):
    """Choose C, the inner class and the facet budget by cross-validation along warm-started paths, and refit.

    With a facet budget the folds are only annealed, which ranks the settings as well; the refit is certified. A side
    that clearly loses on the first fold is dropped.

    Parameters
    ----------
    Cs : int or list of float, default=7
        The values of C, or how many to spread over three decades. That default grid starts at 0.1 with a facet
        budget, and at the number of outer rows per inner row, or 1, without. It grows by up to four more decades
        while its best value is at an end.
    n_facets : int, None or a list of them, default=None
        The facet budgets to compare.
    n_pieces : int or a list of them, default=1
        The pieces of each curve, or the numbers to compare.
    inner : label, None or "auto", default="auto"
        ``"auto"`` compares both classes.
    cv : int, splitter or iterable of splits, default=3
        A number gives that many shuffled, stratified folds, the same in any order of the rows. A splitter sees the
        rows in your order. With ``groups`` in ``fit``, a number keeps each group in one fold.
    scoring : str or callable, optional
        As in scikit-learn. The default is accuracy. A callable gets encoded rows and, with uneven
        weights, ``sample_weight``.
    n_jobs : int, optional
        Paths to run at once, through joblib.
    prune, tol, max_iter, time_limit, class_weight, random_state, verbose, monotonic_cst, max_facet_features
        As for :class:`PolytopeSolver`. The time limit covers the search and the refit together.
    standardize, categorical_features
        As for :class:`PolytopeSolver`. The rows are encoded and scaled once, for all the folds.

    Attributes
    ----------
    C_, n_facets_, n_pieces_, best_score_
        The chosen settings and their mean score.
    best_params_ : dict
        The chosen ``C``, ``n_facets``, ``n_pieces`` and ``inner``, as :class:`PolytopeSolver` takes them.
    best_estimator_ : PolytopeSolver
        Refitted on all rows. Its attributes, such as ``polytope_`` and ``dual_gap_``, are also this estimator's.
    cv_results_ : dict of arrays
        For each setting: ``n_facets``, ``n_pieces``, ``inner``, ``C``, ``mean_score``, ``std_score``,
        ``mean_error``, ``mean_facets``, the number kept, and ``n_folds``, which is 1 for a dropped side.
    facet_errors_ : dict
        For each facet budget, the cross-validated error of its best setting.
    """

    _size_name = "n_facets"

    def __init__(
        self,
        Cs: Any = 7,
        *,
        n_facets: Any = None,
        n_pieces: Any = 1,
        inner: Any = "auto",
        cv: Any = 3,
        scoring: Any = None,
        n_jobs: int | None = None,
        prune: str | None = "inactive",
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        random_state: Any = 0,
        verbose: bool = False,
        monotonic_cst: Any = None,
        max_facet_features: int | None = None,
        standardize: bool | str = "auto",
        categorical_features: Any = "from_dtype",
    ) -> None:
        self.Cs = Cs
        self.n_facets = n_facets
        self.n_pieces = n_pieces
        self.inner = inner
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.prune = prune
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose
        self.monotonic_cst = monotonic_cst
        self.max_facet_features = max_facet_features
        self.standardize = standardize
        self.categorical_features = categorical_features

    def _streaming(self) -> Streaming:
        if None in np.ravel(self.n_facets).tolist():
            return Streaming.NEVER
        return Streaming.IF_NEEDED if self.prune == "cover" else Streaming.IF_FASTER

    def _sizes(self, given: Given) -> list[int | None]:
        budgets = set(self.n_facets) if np.ndim(self.n_facets) else {self.n_facets}
        knowledge.check_applies(self, list(budgets), given)
        return sorted(budgets, key=lambda K: K or np.inf)

    def _default_grid(self, path: Path, rows: Rows) -> list[float]:
        """Giving up the inner class costs in proportion to its size, so the grid rises as that class gets rarer."""
        inner = rows.labels == path.side
        outer_per_inner = float(rows.copies[~inner].sum() / rows.costs[inner].sum())
        lowest = max(1.0, outer_per_inner) if path.size is None else LOWEST_BUDGET_C
        exponents = np.linspace(0, DECADES, int(self.Cs)) if self.Cs > 1 else np.array([DECADES - 1])
        return (lowest * 10.0**exponents).tolist()

    def _solver(self, path: Path) -> PolytopeSolver:
        shared = self._shared("prune", "max_facet_features", "monotonic_cst")
        return PolytopeSolver(n_facets=path.size, n_pieces=path.pieces, inner=self._label(path.side), **shared)

    def _model(self, size: int | None) -> Facets:
        """The two dearer modes are not worth their time in a fold."""
        return Facets(size, None if self.prune is None else "inactive")

    def _chosen(self, ranked: Ints) -> int:
        """The best score. A tie goes to fewer facets, and then to the smaller C."""
        budgets = self.cv_results_["n_facets"].tolist()
        errors = self.cv_results_["mean_error"].tolist()
        self.facet_errors_ = {
            K: next(errors[row] for row in ranked if budgets[row] == K) for K in dict.fromkeys(budgets)
        }
        self.n_facets_ = budgets[ranked[0]]
        return int(ranked[0])

    def apply(self, X: Any) -> Ints:
        """See :meth:`PolytopeSolver.apply`."""
        check_is_fitted(self)
        return self.best_estimator_.apply(X)
