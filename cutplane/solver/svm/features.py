"""Explicit features whose dot products are a kernel."""

from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from sklearn.utils import check_random_state

from cutplane.arrays import Floats
from cutplane.clock import Deadline
from cutplane.solver.svm.kernels import Kernel


class FeatureMap(NamedTuple):
    """A point's features are ``K(x, centres) @ mixing``."""

    kernel: Kernel
    centres: Floats
    mixing: Floats | None  # None where the features are the inputs themselves
    exact: bool
    finished: bool = True  # if not, the time limit left it with fewer features

    def of(self, X: Any, origin: Floats | float) -> Floats:
        """The features of each row, less ``origin``."""
        if self.mixing is None:
            return (X.toarray() if sp.issparse(X) else X) - origin
        return self.kernel.expand(X, self.centres, self.mixing, origin)


def feature_map(kernel: Kernel, X: Floats, landmarks: int, seed: int, deadline: Deadline) -> FeatureMap:
    """Features that reproduce the kernel between any point and these rows; for many rows, a sample (Nystroem)."""
    if kernel.name == "linear":
        return FeatureMap(kernel, X[:0], None, exact=True)
    exact = len(X) <= landmarks
    if not exact:
        X = X[check_random_state(seed).permutation(len(X))[:landmarks]]
    factor, pivots = kernel.factor(X, len(X), deadline)
    finished = deadline.seconds_left > 0 or len(pivots) == len(X)
    if not len(pivots):  # the kernel is zero on every row
        return FeatureMap(kernel, X[:1], np.zeros((1, 1)), exact)
    inverse = scipy.linalg.solve_triangular(factor[pivots], np.eye(len(pivots)), lower=True)
    return FeatureMap(kernel, X[pivots], inverse.T, exact and finished, finished)
