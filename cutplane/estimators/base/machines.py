"""What the support vector estimators share: a kernel expansion over the support vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cutplane.arrays import Floats, chunks
from cutplane.estimators.base.answers import scaled
from cutplane.estimators.base.labelled import Labelled
from cutplane.region.form import Scores
from cutplane.solver.svm.kernels import Kernel

SCORED_ENTRIES = 2**22  # rows times machines, held at once


class KernelExpansion:
    """A mixin for one or more machines that share their training rows."""

    def _keep_support(self, kernel: Kernel, data: Labelled, coefficients: Floats, biases: Floats) -> None:
        """``coefficients`` has a row for each machine, and a column for each of the merged rows."""
        used = np.flatnonzero(coefficients.any(axis=0))
        self.support_ = data.rows.source[used]
        self.dual_coef_ = coefficients[:, used]
        self.support_vectors_ = data.points(data.rows.take(used))
        self.intercept_ = biases
        self._kernel = kernel
        self._biases = biases
        if kernel.name == "linear":
            self.coef_ = self.dual_coef_ @ (self.support_vectors_ - kernel.origin)
            self.intercept_ = biases - self.coef_ @ kernel.origin
            self.coef_, self.intercept_ = data.basis.raw_scores(Scores(self.coef_, self.intercept_))

    def _machine_scores(self, X: Any, summary: Callable[[Floats], Any] = np.asarray) -> Any:
        """A summary of every machine's score, made a chunk of rows at a time, since there may be very many."""
        X = scaled(self, X)
        origin = self._kernel.origin
        centres = self.support_vectors_ - origin
        parts = []
        for rows in chunks(X.shape[0], len(self._biases), SCORED_ENTRIES):
            expansions = self._kernel.expand(X[rows], centres, self.dual_coef_.T, origin)
            parts.append(summary(expansions + self._biases))
        return np.concatenate(parts)
