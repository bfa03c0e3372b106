"""The support vector regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from cutplane.arrays import Floats
from cutplane.estimators.base.answers import answered
from cutplane.estimators.base.estimator import (
    MAX_ITER,
    CertifiedEstimator,
    fitting,
    keep_input,
    record,
    solving,
)
from cutplane.estimators.base.inputs import training_input
from cutplane.estimators.base.labelled import prepared
from cutplane.estimators.base.machines import KernelExpansion
from cutplane.estimators.base.parameters import COST, RULES
from cutplane.solver import plan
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
    kernel, gamma, degree, coef0, tol, max_iter, time_limit, verbose, standardize, categorical_features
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
        categorical_features: Any = "from_dtype",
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
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """See :meth:`PolytopeSolver.fit`."""
        with fitting(self, RULES | {"C": COST}) as notices, solving(self) as stop:
            given = training_input(self, X, y, sample_weight)
            data = prepared(self, given, np.zeros(1), np.zeros_like(given.labels))  # wild values go by one class
            keep_input(self, data)
            rows = data.rows
            kernel = Kernel.of(self.kernel, self.gamma, self.degree, self.coef0, rows)
            matrix = plan.kernel_matrix(kernel, kernel.points(rows))
            targets = given.classes[given.labels[rows.source]]
            middle = np.median(targets)
            fit = fit_regressor(matrix, targets - middle, self.epsilon, rows.costs, float(self.C), stop)
            primal = fit.outcome.certificate.primal
            self._keep_support(kernel, data, primal.weights[None], primal.biases + middle)
            notices += [*data.notices(), *record(self, [fit], stop, rows.X)]
        return self

    def predict(self, X: Any) -> Floats:
        """The predicted value for each row, or NaN if it lacks evidence."""
        return answered(self, X, SupportVectorRegressor._machine_scores, np.nan, "gets NaN")[:, 0]
