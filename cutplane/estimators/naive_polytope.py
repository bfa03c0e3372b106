"""The baseline that the paper improves on."""

from typing import Any, Self

from cutplane.estimators.base.estimator import (
    MAX_ITER,
    fitting,
    solving,
)
from cutplane.estimators.base.inputs import training_input
from cutplane.estimators.base.labelled import labelled
from cutplane.estimators.base.models import NaiveFacets, size_check
from cutplane.estimators.base.parameters import draw_seed
from cutplane.estimators.base.regions import (
    PolytopeClassifier,
)
from cutplane.solver.core.settings import Settings


class NaivePolytope(PolytopeClassifier):
    """A facet for each outer row: the linear SVM that separates that row alone from the inner class.

    ``objective_`` is the sum of the SVMs' objectives, and ``dual_gap_`` certifies that sum. The other attributes
    are those of :class:`PolytopeSolver`, without ``solution_``.

    Parameters
    ----------
    C, inner, prune, tol, max_iter, time_limit, class_weight, verbose, standardize, categorical_features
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
        categorical_features: Any = "from_dtype",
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
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """See :meth:`PolytopeSolver.fit`."""
        with fitting(self) as notices, solving(self) as stop:
            given = training_input(self, X, y, sample_weight)
            model = NaiveFacets(None, self.prune)
            settings = Settings(float(self.C), seed=draw_seed(0))
            data = labelled(self, given, size_check(model, self.inner, settings))
            notices += self._learn(model, data, settings, stop)
        return self
