"""The baseline that the paper improves on."""

from typing import Any, Self

from cutplane.estimators.base.estimator import (
    MAX_ITER,
    draw_seed,
    fitting,
    solving,
)
from cutplane.estimators.base.inputs import labelled, training_data
from cutplane.estimators.base.models import NaiveFacets, size_check
from cutplane.estimators.base.regions import (
    PolytopeClassifier,
    choose_sides,
    keep_fit,
    learn_regions,
)
from cutplane.solver.core.settings import Settings


class NaivePolytope(PolytopeClassifier):
    """A facet for each outer row: the linear SVM that separates that row alone from the inner class.

    ``objective_`` is the sum of the SVMs' objectives, and ``dual_gap_`` certifies that sum. The other attributes
    are those of :class:`PolytopeSolver`, without ``solution_``.

    Parameters
    ----------
    C, inner, prune, tol, max_iter, time_limit, class_weight, verbose, standardize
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
        standardize: bool | str = "auto",
    ) -> None:
        self.C = C
        self.inner = inner
        self.prune = prune
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.verbose = verbose
        self.standardize = standardize

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """See :meth:`PolytopeSolver.fit`."""
        with fitting(self) as notices, solving(self) as stop:
            X, y, weights = training_data(self, X, y, sample_weight)
            model = NaiveFacets(None, self.prune)
            settings = Settings(float(self.C), seed=draw_seed(0))
            data = labelled(self, X, y, weights, size_check(model, self.inner, settings))
            sides = choose_sides(self, model, data, settings, stop)
            learned = learn_regions(model, data, sides, settings, stop, {})
            notices += keep_fit(self, model, data, learned, settings, stop)
        return self
