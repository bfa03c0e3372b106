"""The lifted polytope classifier."""

from typing import Any, Self

from cutplane.estimators.base.estimator import (
    MAX_ITER,
    fitting,
    solving,
)
from cutplane.estimators.base.inputs import training_input
from cutplane.estimators.base.labelled import labelled
from cutplane.estimators.base.models import Terms, size_check
from cutplane.estimators.base.parameters import draw_seed
from cutplane.estimators.base.regions import (
    RegionClassifier,
)
from cutplane.solver.core.settings import Settings


class LiftedPolytope(RegionClassifier):
    """Learn a convex region ``s_0(x) + Σ |s_t(x)| <= 0``: up to 2^T facets from the weights of T + 1.

    It suits round regions, on which a few plain facets do badly. The signs that choose each outer row's facet are
    searched for, and the gap certifies the QP for the signs that were found. With more than two classes each gets a
    region, and the least violated one wins.

    Parameters
    ----------
    C : float, default=0.1
        The cost of a unit of slack. ``np.inf`` is the hard margin.
    n_terms : int, default=15
        The number of absolute values, T.
    tol : float, default=1e-2
        The relative duality gap at which to stop.
    inner, max_iter, time_limit, class_weight, warm_start, random_state, verbose, standardize, categorical_features
        As for :class:`PolytopeSolver`.

    Attributes
    ----------
    region_ : LiftedRegion
        For more than two classes, ``regions_`` lists one for each of ``classes_``.
    solution_ : LiftedSolution
        The certificate. For more than two classes, ``solutions_`` lists one for each.
    inner_class_, inner_scores_, objective_, dual_gap_, status_, method_, n_iter_, history_, center_, scale_
        As for :class:`PolytopeSolver`.
    """

    def __init__(
        self,
        C: float = 0.1,
        *,
        n_terms: int = 15,
        inner: Any = None,
        tol: float = 1e-2,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        warm_start: bool = False,
        random_state: Any = 0,
        verbose: bool = False,
        standardize: bool | str = "auto",
        categorical_features: Any = "from_dtype",
    ) -> None:
        self.C = C
        self.n_terms = n_terms
        self.inner = inner
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose
        self.standardize = standardize
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """See :meth:`PolytopeSolver.fit`."""
        with fitting(self) as notices, solving(self) as stop:
            given = training_input(self, X, y, sample_weight)
            model = Terms(int(self.n_terms))
            settings = Settings(float(self.C), seed=draw_seed(self.random_state))
            data = labelled(self, given, size_check(model, self.inner, settings))
            notices += self._learn(model, data, settings, stop)
        return self
