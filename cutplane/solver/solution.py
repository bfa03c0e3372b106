"""The variables of the group QP, which let anyone check a fit."""

from dataclasses import dataclass
from typing import NamedTuple

import scipy.sparse as sp

from cutplane.arrays import Bools, Floats, Ints
from cutplane.solver.certificate import Primal
from cutplane.solver.loop import Outcome
from cutplane.solver.rows import Rows
from cutplane.solver.warm import WarmStart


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

    @classmethod
    def of(cls, rows: Rows, groups: Ints, primal: Primal, multipliers: sp.csr_array) -> "Solution":
        """Move a point that was found about the rows' centre back to the caller's coordinates."""
        return cls(rows.source, groups, primal.weights, primal.biases - primal.weights @ rows.centre, multipliers)


class Fit(NamedTuple):
    """A solved QP."""

    outcome: Outcome
    warm: WarmStart
    solution: Solution | None = None  # where it is the group QP
    outside: Bools | None = None  # for a polytope, if there was time to see: whether it cuts off each row
    deciding: Ints | None = None  # and the facet that scores highest there
