"""The group QP over a working set, written out whole for a QP package."""

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.solver.groups.data import GroupData, GroupIterate
from cutplane.solver.reduced.program import Program


class GroupProgram:
    """The variables are each ``w_g`` and ``b_g``, and then each ``ξ_i``."""

    def __init__(self, data: GroupData) -> None:
        self._data = data

    def write(self, iterate: GroupIterate) -> Program:
        """One constraint for each working pair."""
        data = self._data
        pairs = iterate.pairs
        rows = len(data.X)
        A = data.constraints(pairs)
        model = iterate.variables()
        shortfalls = (1 - A @ model) * (pairs.multipliers > 0)
        return Program(
            curvature=np.r_[data.curvature(), np.zeros(rows)],
            cost=np.r_[np.zeros(len(model)), data.capacity],
            A=sp.hstack([A, sp.eye_array(rows, format="csr")[pairs.rows]]),
            lower=np.ones(len(pairs)),
            nonnegative=np.arange(len(model) + rows) >= len(model),
            start=np.r_[model, pairs.reduce_rows(np.maximum, shortfalls, 0.0)],
        )

    def read(self, iterate: GroupIterate, point: Floats, multipliers: Floats) -> GroupIterate:
        """The iterate at a solution."""
        return GroupIterate.from_variables(iterate.pairs.with_multipliers(multipliers), point[: -len(self._data.X)])
