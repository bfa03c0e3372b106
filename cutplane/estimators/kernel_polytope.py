"""The polytope in a kernel's feature space."""

from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from cutplane.arrays import Floats, Ints, check_size, chunks
from cutplane.estimators.base.answers import scaled
from cutplane.estimators.base.estimator import (
    MAX_ITER,
    CertifiedClassifier,
    adopt,
    fitting,
    keep_input,
    solving,
)
from cutplane.estimators.base.inputs import training_input
from cutplane.estimators.base.labelled import labelled
from cutplane.estimators.base.labels import inner_candidates
from cutplane.estimators.base.models import Facets, size_check
from cutplane.estimators.base.parameters import draw_seed
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.solver import plan
from cutplane.solver.core.clusters import sums
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.limits import check_sides
from cutplane.solver.svm.features import feature_map
from cutplane.solver.svm.kernels import Kernel
from cutplane.threads import cores

SQUARE_TABLES = 4  # of landmarks by landmarks, held while the features are made
FEATURE_SHARES = 4  # making them gets one in this many of the time left
SCORED_ENTRIES = 2**22  # rows times features, held at once in prediction


class KernelPolytope(CertifiedClassifier):
    """A polytope in the feature space of a kernel, which is a curved region of the inputs.

    Up to 1,000 distinct rows the features are an exact factor of the kernel matrix. Beyond that they are
    Nystroem's approximation, and the gap certifies the QP on those features. The linear kernel is
    always exact.

    Parameters
    ----------
    C : float, default=10.0
    kernel, gamma, degree, coef0
        As for :class:`SupportVectorClassifier`.
    n_components : int, default=300
        The size of the approximation.
    n_facets, inner, prune, tol, max_iter, time_limit, class_weight, random_state, verbose
        As for :class:`PolytopeSolver`.
    standardize, categorical_features
        As for :class:`PolytopeSolver`.

    Attributes
    ----------
    feature_map_ : {"exact", "nystroem"}
    solver_ : PolytopeSolver
        The model of the features. Its attributes, such as ``dual_gap_``, are also this estimator's; but its
        polytopes are not, since they are no regions of the inputs.
    """

    def __init__(
        self,
        C: float = 10.0,
        *,
        kernel: str = "rbf",
        gamma: Any = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        n_components: int = 300,
        n_facets: int | None = None,
        inner: Any = None,
        prune: str | None = "inactive",
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        random_state: Any = 0,
        verbose: bool = False,
        standardize: bool | str = "auto",
        categorical_features: Any = "from_dtype",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_components = n_components
        self.n_facets = n_facets
        self.inner = inner
        self.prune = prune
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose
        self.standardize = standardize
        self.categorical_features = categorical_features

    def _check_sizes(self, classes: Any, sizes: Ints, features: int) -> None:
        if self.kernel != "linear":
            rows = int(sizes.sum())
            features = plan.landmarks(rows, int(self.n_components))
            check_size(rows + SQUARE_TABLES * features, features, "The Nystroem approximation")
        check_sides(inner_candidates(self.inner, classes), sizes, features, self.n_facets, Settings(self.C))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """See :meth:`PolytopeSolver.fit`."""
        with fitting(self) as notices, solving(self) as stop:
            data = labelled(self, training_input(self, X, y, sample_weight), self._check_sizes)
            notices += data.notices()
            classes = data.classes
            rows = data.rows
            features = self._map_features(rows, stop.share(FEATURE_SHARES))
            self.solver_ = self._unfitted_solver(classes, rows)
            notices += self._fit_solver(features, classes[rows.labels], rows.copies, stop)
            if not self._map.finished:
                message = f"The time limit left only {features.shape[1]} features of the kernel. Raise time_limit."
                notices.append(ConvergenceWarning(message))
            for solution in self.solver_.solutions_ if len(classes) > 2 else [self.solver_.solution_]:
                solution.rows[:] = rows.source[solution.rows]
            adopt(self, self.solver_, "_regions", "n_features_in_", "feature_importances_")
            keep_input(self, data)
        return self

    def _map_features(self, rows: Rows, stop: StopRule) -> Floats:
        kernel = Kernel.of(self.kernel, self.gamma, self.degree, self.coef0, rows)
        points = kernel.points(rows)
        landmarks = plan.landmarks(len(points), int(self.n_components))
        self._map = feature_map(kernel, points, landmarks, draw_seed(self.random_state), stop)
        self.feature_map_ = "exact" if self._map.exact else "nystroem"
        return self._map.of(points, 0.0)

    def _unfitted_solver(self, classes: Any, rows: Rows) -> PolytopeSolver:
        shared_names = self.get_params().keys() & PolytopeSolver().get_params()
        shared = {name: getattr(self, name) for name in shared_names}
        factors = sums(rows.costs, rows.labels) / sums(rows.copies, rows.labels)
        shared["class_weight"] = dict(zip(classes.tolist(), factors, strict=True))
        return PolytopeSolver(**shared).set_params(standardize=False, categorical_features=None)

    def _fit_solver(self, X: Floats, y: Any, weights: Floats, stop: StopRule) -> list[Warning]:
        """The steps of its ``fit``, on a clock that is already running."""
        solver = self.solver_
        model = Facets(self.n_facets, self.prune)
        settings = Settings(float(self.C), seed=draw_seed(self.random_state))
        data = labelled(solver, training_input(solver, X, y, weights), size_check(model, self.inner, settings))
        return solver._learn(model, data, settings, stop)

    def _decide(self, X: Floats) -> Floats:
        X = scaled(self, X)
        parts = chunks(X.shape[0], self.solver_.n_features_in_, SCORED_ENTRIES)
        origin = self._map.kernel.origin
        with cores.borrowed():  # with so many features, the last bits would depend on BLAS's thread count
            scores = [self.solver_._decide(self._map.of(X[rows], origin)) for rows in parts]
        return np.concatenate(scores)
