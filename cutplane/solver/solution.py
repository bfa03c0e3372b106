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
class StreamedSolution:
    """A model of rows that were read a chunk at a time, and a feasible dual point of the QP on their cells' means.

    That QP is a relaxation, so its dual value bounds the optimum over all the rows.

    Attributes
    ----------
    weights, biases
        As in a :class:`Solution`.
    grouping_weights, grouping_biases
        Of the same shapes. A row is in the group of its own label that these score highest.
    labels : ndarray of shape (n_groups,)
        Each group's position in ``classes_``. With more than two classes, a polytope's facets have -1: all the others.
    means : ndarray of shape (n_cells, n_features)
    costs : ndarray of shape (n_cells,)
        What a unit of each cell's slack costs: C times its rows' weights, class weights included.
    groups : ndarray of shape (n_cells,)
    multipliers : sparse array of shape (n_cells, n_groups)
        The multiplier of the constraint between each cell and each group of another label.
    """

    weights: Floats
    biases: Floats
    grouping_weights: Floats
    grouping_biases: Floats
    labels: Ints
    means: Floats
    costs: Floats
    groups: Ints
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
