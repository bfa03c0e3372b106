"""The variables of a QP, which let anyone check a fit."""

from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True, eq=False)
class LiftedSolution:
    """A feasible primal point and a feasible dual point of a lifted polytope with T terms.

    Attributes
    ----------
    rows : ndarray of shape (n,)
        Indices into ``X`` of the distinct rows of positive weight.
    signs : ndarray of shape (n, T)
        For an outer row, the signs of the terms in its facet. For an inner row, zero.
    weights : ndarray of shape (T + 1, n_features)
    biases : ndarray of shape (T + 1,)
        ``s_t(x)`` is ``weights[t] @ x + biases[t]``.
    multipliers : ndarray of shape (n,)
    term_multipliers : ndarray of shape (n, T)
    """

    rows: Ints
    signs: Any
    weights: Floats
    biases: Floats
    multipliers: Floats
    term_multipliers: Floats
