"""The fixed inputs of the group QP, and its variables."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats, Ints, row_dots
from cutplane.solver.core.coded import Coded, dense
from cutplane.solver.core.loop import Iterate
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.groups.cone import Cone


class Model(NamedTuple):
    """Groups that have weights and no rows yet, sorted by label."""

    weights: Floats
    biases: Floats
    labels: Ints

    def span(self, label: int) -> slice:
        """The groups of a label."""
        return slice(*np.searchsorted(self.labels, [label, label + 1]).tolist())


@dataclass(frozen=True)
class GroupIterate(Iterate):
    """The biases are the multipliers of the groups' balance in the dual."""

    biases: Floats

    @classmethod
    def from_variables(cls, pairs: WorkingSet, variables: Floats) -> "GroupIterate":
        """From ``w_0, b_0, w_1, b_1, ...``."""
        table = variables.reshape(pairs.shape[1], -1)
        return cls(pairs, table[:, :-1].copy(), table[:, -1].copy())

    def variables(self) -> Floats:
        """``w_0, b_0, w_1, b_1, ...``."""
        return np.c_[self.weights, self.biases].ravel()


class GroupData(NamedTuple):
    """Rows with their groups, and groups with their labels. Both are sorted by label."""

    X: Any  # an array or `Coded`
    capacity: Floats
    row_labels: Ints
    groups: Ints
    labels: Ints
    copies: Floats  # t_g: more than 1 only where a merged row stands for several groups
    varying: Bools  # the features that are not zero in every row, as a constant one is about its centre
    cone: Cone | None = None  # of the weights that are allowed

    @classmethod
    def of(cls, rows: Rows, C: float, groups: Ints | None) -> "GroupData":
        """Without ``groups``, each row is a group of its own."""
        capacity = C * rows.costs
        varying = rows.X.varying if isinstance(rows.X, Coded) else np.asarray(rows.X.any(axis=0))
        if groups is None:
            a_group_a_row = np.arange(len(rows.X))
            return cls(rows.X, capacity, rows.labels, a_group_a_row, rows.labels, rows.copies, varying)
        labels = np.empty(groups.max() + 1, dtype=np.int64)
        labels[groups] = rows.labels
        return cls(rows.X, capacity, rows.labels, groups, labels, np.ones(len(labels)), varying)

    @property
    def shape(self) -> tuple[int, int]:
        """The size of the table of constraints."""
        return len(self.X), len(self.labels)

    @property
    def has_a_group_a_row(self) -> bool:
        """Whether no two rows share a group."""
        return len(self.X) == len(self.labels)

    def own_scores(self, weights: Floats, biases: Floats) -> Floats:
        """Each row's score in its own group."""
        return row_dots(self.X, weights.take(self.groups, axis=0)) + biases[self.groups]

    def allowed(self, weights: Floats) -> Floats:
        """The nearest weights that have the right signs and zeros. A constant feature's are zero."""
        weights = np.where(self.varying, weights, 0.0)
        return weights if self.cone is None else self.cone.project(weights)

    def weights(self, pairs: WorkingSet) -> Floats:
        """``w_g = (Σ_{i in g} α_i x_i - Σ_i λ_ig x_i) / t_g``, projected onto the cone if there is one."""
        if isinstance(self.X, Coded):
            count = len(self.labels)
            used = pairs.used_rows
            sent = self.X[used].sums(pairs.row_sums[used], self.groups[used], count)
            return self.allowed(sent - self.X[pairs.rows].sums(pairs.multipliers, pairs.columns, count))
        one_a_row = np.arange(len(self.X) + 1)
        own = sp.csr_array((pairs.row_sums, self.groups, one_a_row), shape=self.shape)
        return self.allowed((own - pairs.matrix).T @ self.X / self.copies[:, None])

    def norms(self, weights: Floats) -> float:
        """``½ Σ t_g ‖w_g‖²``."""
        return float(self.copies @ row_dots(weights, weights)) / 2

    def constraints(self, pairs: WorkingSet) -> sp.csr_array:
        """Each pair's ``s_a(i) - s_g``, as a row over the variables ``w_0, b_0, w_1, b_1, ...``."""
        lifted = np.c_[dense(self.X[pairs.rows]), np.ones(len(pairs))]
        width = lifted.shape[1]
        entries = np.c_[lifted, -lifted].ravel()
        both_groups = np.c_[self.groups[pairs.rows], pairs.columns]
        places = (both_groups[:, :, None] * width + np.arange(width)).ravel()
        starts = np.arange(len(pairs) + 1) * 2 * width
        return sp.csr_array((entries, places, starts), shape=(len(pairs), len(self.labels) * width))

    def curvature(self) -> Floats:
        """The Hessian's diagonal over the same variables."""
        is_weight = np.r_[np.ones(self.X.shape[1]), 0.0]
        return np.outer(self.copies, is_weight).ravel()
