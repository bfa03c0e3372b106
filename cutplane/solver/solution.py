"""The variables of the group QP, which let anyone check a fit."""

from dataclasses import dataclass

import scipy.sparse as sp

from cutplane.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Solution:
    """A feasible primal point and a feasible dual point, before pruning.

    Attributes
    ----------
    rows : ndarray of shape (n,)
        Indices into ``X`` of the distinct rows of positive weight.
    groups : ndarray of shape (n,)
        Each of those rows' group. In a polytope, group 0 is the inner class.
    weights : ndarray of shape (n_groups, n_features)
    biases : ndarray of shape (n_groups,)
        Group ``g`` scores a point as ``weights[g] @ x + biases[g]``.
    multipliers : sparse array of shape (n, n_groups)
        The multiplier of the constraint between each row and each group of another label.
    """

    rows: Ints
    groups: Ints
    weights: Floats
    biases: Floats
    multipliers: sp.csr_array
