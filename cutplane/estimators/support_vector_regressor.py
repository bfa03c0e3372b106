"""The support vector regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from cutplane.arrays import Floats
from cutplane.estimators.base.estimator import (
    MAX_ITER,
    CertifiedEstimator,
    chunk_by_chunk,
    fitting,
    keep_scaling,
    record,
    solving,
)
from cutplane.estimators.base.inputs import Labelled, check_magnitude, described, training_data
from cutplane.estimators.base.machines import KernelExpansion
from cutplane.estimators.base.parameters import COST, RULES
from cutplane.schema.features import Features
from cutplane.solver import plan
from cutplane.solver.core.rows import Rows
from cutplane.solver.models import fit_regressor
from cutplane.solver.svm.kernels import Kernel


class SupportVectorRegressor(KernelExpansion, RegressorMixin, CertifiedEstimator):
    """Regression that ignores errors up to ``epsilon``, with a certificate.

    The attributes are those of :class:`SupportVectorClassifier`, for one machine.

    Parameters
    ----------
    C : float, default=1.0
        It must be finite.
    epsilon : float, default=0.1
    kernel, gamma, degree, coef0, tol, max_iter, time_limit, verbose, standardize
        As for :class:`SupportVectorClassifier`.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        epsilon: float = 0.1,
        kernel: str = "rbf",
        gamma: Any = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        verbose: bool = False,
        standardize: bool | str = "auto",
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.verbose = verbose
        self.standardize = standardize

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """See :meth:`PolytopeSolver.fit`."""
        with fitting(self, RULES | {"C": COST}) as notices, solving(self) as stop:
            X, y, weights = training_data(self, X, y, sample_weight, y_numeric=True)
            y = y.astype(np.float64)
            check_magnitude(y, "y")
            values, ranks = np.unique(y, return_inverse=True)
            merged = Rows.merge(X, ranks, weights)
            alike = merged._replace(labels=np.zeros(len(merged.X), dtype=np.int64))  # wild values go by one class
            data = described(self, Labelled(X, np.zeros(1), alike, Features(X.shape[1])), np.zeros(len(X)), weights)
            keep_scaling(self, data.scaling)
            rows = data.rows
            kernel = Kernel.of(self.kernel, self.gamma, self.degree, self.coef0, rows)
            matrix = plan.kernel_matrix(kernel, kernel.points(rows))
            targets = values[merged.labels]
            middle = np.median(targets)
            fit = fit_regressor(matrix, targets - middle, self.epsilon, rows.costs, float(self.C), stop)
            primal = fit.outcome.certificate.primal
            self._keep_support(kernel, data, primal.weights[None], primal.biases + middle)
            notices += [*data.notices, *record(self, [fit], stop, rows.X)]
        return self

    @chunk_by_chunk
    def predict(self, X: Any) -> Floats:
        """The predicted value for each row."""
        return self._machine_scores(X)[:, 0]
