"""The Crammer–Singer machine."""

from typing import Any, Self

from cutplane.estimators.base.estimator import (
    MAX_ITER,
    fitting,
    solving,
)
from cutplane.estimators.base.groups import GroupClassifier


class MulticlassSVM(GroupClassifier):
    """Crammer and Singer's linear multiclass SVM, with biases that are not regularised.

    For two classes it is the linear SVM with the constant ``2 * C``.

    Parameters
    ----------
    C : float, default=1.0
    tol, max_iter, time_limit, class_weight, verbose, standardize, categorical_features
        As for :class:`PolytopeSolver`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_features)
    intercept_ : ndarray of shape (n_classes,)
        Each class's score. For two classes there is one row, the second's less the first's.
    solution_, objective_, dual_gap_, status_, n_iter_, history_
        As for :class:`PolytopeSolver`.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        verbose: bool = False,
        standardize: bool | str = "auto",
        categorical_features: Any = "from_dtype",
    ) -> None:
        self.C = C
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
            notices += self._fit_groups(X, y, sample_weight, 1, stop)
            weights, biases = self._scores
            is_binary = len(biases) == 2
            self.coef_ = weights[1:] - weights[0] if is_binary else weights
            self.intercept_ = biases[1:] - biases[0] if is_binary else biases
        return self
