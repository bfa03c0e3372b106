"""Explicit features whose dot products are a kernel."""

from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from sklearn.kernel_approximation import Nystroem

from cutplane.arrays import Floats
from cutplane.solver.kernel.functions import Kernel

EXACT_ROWS = 1000  # an exact factor can have a feature for each row, and a fit's time grows with both


class FeatureMap(NamedTuple):
    """A point's features are ``K(x, centres) @ mixing``."""

    kernel: Kernel
    centres: Floats
    mixing: Floats | None  # None where the features are the inputs themselves
    exact: bool

    def of(self, X: Any, origin: Floats | float) -> Floats:
        """The features of each row, less ``origin``."""
        if self.mixing is None:
            return (X.toarray() if sp.issparse(X) else X) - origin
        return self.kernel.expand(X, self.centres, self.mixing, origin)


def feature_map(kernel: Kernel, X: Floats, components: int, seed: int) -> FeatureMap:
    """Features that reproduce the kernel between any point and these rows, or approximately so for many rows."""
    if kernel.name == "linear":
        return FeatureMap(kernel, X[:0], None, exact=True)
    if len(X) > EXACT_ROWS:
        shape = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0}
        sample = Nystroem(kernel.name, **shape, n_components=min(components, len(X)), random_state=seed).fit(X)
        return FeatureMap(kernel, sample.components_, sample.normalization_.T, exact=False)
    factor, pivots = kernel.factor(X, len(X))
    if not len(pivots):  # the kernel is zero on every row
        return FeatureMap(kernel, X[:1], np.zeros((1, 1)), exact=True)
    inverse = scipy.linalg.solve_triangular(factor[pivots], np.eye(len(pivots)), lower=True)
    return FeatureMap(kernel, X[pivots], inverse.T, exact=True)
