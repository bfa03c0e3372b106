"""The polytope classifier."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from cutplane.arrays import Floats, Ints, highest_scores
from cutplane.estimators.base import MAX_ITER, CertifiedEstimator
from cutplane.estimators.inputs import inner_candidates, labelled_rows, prediction_data, training_data
from cutplane.estimators.reports import lost_class_message
from cutplane.region.polytope import Polytope, largest_excess
from cutplane.region.pruning import prune
from cutplane.solver.polytope import fit_polytope, side_scores
from cutplane.solver.settings import Settings
from cutplane.solver.stopping import StopRule


class PolytopeSolver(ClassifierMixin, CertifiedEstimator):
    """Learn a convex region that holds one class and keeps the other out, with a large margin."""

    def __init__(
        self,
        C: float = 10.0,
        *,
        n_facets: int | None = None,
        inner: Any = None,
        init: str = "nearest",
        qp_solver: str = "auto",
        working_set: bool = True,
        prune: str | None = "inactive",
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        warm_start: bool = False,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.n_facets = n_facets
        self.inner = inner
        self.init = init
        self.qp_solver = qp_solver
        self.working_set = working_set
        self.prune = prune
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Any, y: Any, sample_weight: Any, stop: StopRule) -> list[Warning]:
        X, y, weights = training_data(self, X, y, sample_weight)
        self.classes_, rows = labelled_rows(X, y, weights, self.class_weight)
        if len(self.classes_) > 2:
            raise ValueError(f"Only binary classification is supported; y has {len(self.classes_)} classes.")
        settings = Settings(float(self.C), self.init, self.qp_solver, self.working_set, self._seed())
        sides = inner_candidates(self.inner, self.classes_)
        if len(sides) == 2:
            scores = side_scores(rows, self.n_facets, settings, stop)
            self.inner_scores_, sides = (
                dict(zip(self.classes_.tolist(), scores.tolist(), strict=True)),
                [scores.argmax()],
            )
        side, rows = sides[0], rows.one_against_rest(sides[0])
        warm = getattr(self, "_warm", None) if self.warm_start else None
        fit, violations, deciding = fit_polytope(rows, self.n_facets, settings, stop, warm)
        self.inner_class_, self.solution_, self._warm = self.classes_[side], fit.solution, fit.warm
        W, biases = fit.solution.weights, fit.solution.biases
        whole = Polytope(W[1:] - W[0], biases[0] - biases[1:], getattr(self, "feature_names_in_", None))
        self.polytope_ = prune(whole, self.prune, X[rows.source], np.unique(deciding))
        notices = self._record([fit.outcome], stop, rows.X)
        lost = lost_class_message(rows, (violations > 0) == rows.labels, self.classes_[[side, 1 - side]], self.C)
        return notices or ([UserWarning(lost)] if lost else [])

    def apply(self, X: Any) -> Ints:
        """The facet of ``polytope_`` that scores highest at each row. It sorts the outer class into subtypes."""
        X = prediction_data(self, X)
        return highest_scores(X, self.polytope_.A, -self.polytope_.b)[1]

    def decision_function(self, X: Any) -> Floats:
        """A score that is positive for ``classes_[1]``, whichever class is inside. The margins lie at ±1."""
        X = prediction_data(self, X)
        excess = largest_excess(self.polytope_, X)
        if self.inner_class_ == self.classes_[0]:
            return excess
        return np.where(excess == 0, np.finfo(float).tiny, -excess)  # the boundary is inside

    def predict(self, X: Any) -> Any:
        """The label of each row."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(np.intp)]
