"""Classes that need not be convex."""

from typing import Any, Self, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Floats, Ints, highest_scores
from cutplane.estimators.base.answers import answered
from cutplane.estimators.base.estimator import (
    MAX_ITER,
    fitting,
    solving,
)
from cutplane.estimators.base.groups import GroupClassifier
from cutplane.estimators.base.inputs import Streaming
from cutplane.region.form import Form, Scores
from cutplane.region.parts import region_from
from cutplane.region.polytope import Polytope


class PolytopeUnion(GroupClassifier):
    """Any number of classes, each a union of convex cells. A cell is where one linear score is the highest.

    With more than two classes, each one's scores are then shifted for accuracy on the training rows. The gap certifies
    the QP before that shift, and ``solution_`` is without it.

    Parameters
    ----------
    C : float, default=10.0
    n_facets : int, optional
        The most cells for each class. By default every row has its own, which is the paper's generalisation. With a
        budget the gap certifies the QP for the grouping that was found.
    tol, max_iter, time_limit, class_weight, random_state, verbose, standardize, categorical_features
        As for :class:`PolytopeSolver`.

    Attributes
    ----------
    regions_ : list of UnionRegion
        One for each of ``classes_``.
    cell_labels_ : ndarray of shape (n_cells,)
    solution_, objective_, dual_gap_, status_, n_iter_, history_, center_, scale_
        As for :class:`PolytopeSolver`. The cells are the solution's groups.
    """

    _shifts_classes = True

    def __init__(
        self,
        C: float = 10.0,
        *,
        n_facets: int | None = None,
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
        self.n_facets = n_facets
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose
        self.standardize = standardize
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """See :meth:`PolytopeSolver.fit`."""
        with fitting(self) as notices, solving(self) as stop:
            notices += self._fit_groups(X, y, sample_weight, self.n_facets, stop)
            self.cell_labels_ = self.classes_[self._group_labels]
        return self

    def _streaming(self) -> Streaming:
        return Streaming.NEVER if self.n_facets is None or np.isinf(self.C) else Streaming.IF_FASTER

    def apply(self, X: Any) -> Ints:
        """The cell of each row."""
        return answered(self, X, PolytopeUnion._cells, -1, "gets -1")

    def _cells(self, X: Floats) -> Ints:
        return highest_scores(X, *self._scores)[1]

    def cell(self, index: int) -> Polytope:
        """A cell, with one inequality for each other cell, in their order. It may be empty."""
        check_is_fitted(self)
        weights, biases = self._scores
        if not (isinstance(index, int | np.integer) and 0 <= index < len(biases)):
            raise ValueError(f"index must be a whole number from 0 to {len(biases) - 1}; got {index!r}.")
        others = np.arange(len(biases)) != index
        facets = Scores(weights[others] - weights[index], biases[others] - biases[index])
        label = self._group_labels[index]
        features = self._features.holding(label, self.classes_[label])
        return cast(Polytope, region_from(Form.polytope(facets), features))
