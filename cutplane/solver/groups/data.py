"""The fixed inputs of the group QP."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.solver.rows import Rows
from cutplane.solver.working_set import WorkingSet


class GroupData(NamedTuple):
    """Rows with their groups, and groups with their labels. Both are sorted by label."""

    X: Floats
    capacity: Floats
    groups: Ints
    labels: Ints
    copies: Floats  # t_g: more than 1 only where a merged row stands for several groups

    @classmethod
    def of(cls, rows: Rows, C: float, groups: Ints | None) -> "GroupData":
        """Without ``groups``, each row is a group of its own."""
        if groups is None:
            return cls(rows.X, C * rows.costs, np.arange(len(rows.X)), rows.labels, rows.copies)
        labels = np.empty(groups.max() + 1, dtype=np.int64)
        labels[groups] = rows.labels
        return cls(rows.X, C * rows.costs, groups, labels, np.ones(len(labels)))

    @property
    def shape(self) -> tuple[int, int]:
        """The size of the table of constraints."""
        return len(self.X), len(self.labels)

    def weights(self, pairs: WorkingSet) -> Floats:
        """``w_g``: what the group's own rows pull, less what other rows push."""
        own = sp.csr_array((pairs.row_sums, self.groups, np.arange(len(self.X) + 1)), shape=self.shape)
        return (own - pairs.matrix).T @ self.X / self.copies[:, None]

    def norms(self, weights: Floats) -> float:
        """``½ Σ t_g ‖w_g‖²``."""
        return float(self.copies @ row_dots(weights, weights)) / 2

    def constraints(self, pairs: WorkingSet) -> sp.csr_array:
        """Each pair's ``s_a(i) - s_g``, as a row over the variables ``w_0, b_0, w_1, b_1, ...``."""
        lifted = np.c_[self.X[pairs.rows], np.ones(len(pairs))]
        width = lifted.shape[1]
        places = np.c_[self.groups[pairs.rows], pairs.columns][:, :, None] * width + np.arange(width)
        parts = np.c_[lifted, -lifted].ravel(), places.ravel(), np.arange(len(pairs) + 1) * 2 * width
        return sp.csr_array(parts, shape=(len(pairs), len(self.labels) * width))

    def curvature(self) -> Floats:
        """The Hessian's diagonal over the same variables."""
        return np.outer(self.copies, np.r_[np.ones(self.X.shape[1]), 0.0]).ravel()
