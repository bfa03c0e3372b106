"""The group QP over a working set, written out whole for a QP package."""

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.solver.groups.data import GroupData
from cutplane.solver.loop import Iterate
from cutplane.solver.reduced.program import Program


class GroupProgram:
    """The variables are each ``w_g`` and ``b_g``, and then each ``ξ_i``."""

    def __init__(self, data: GroupData) -> None:
        self._data = data
        self._model = len(data.labels) * (data.X.shape[1] + 1)
        self.variables = self._model + len(data.X)

    def write(self, iterate: Iterate) -> Program:
        """One constraint for each working pair."""
        data, pairs = self._data, iterate.pairs
        A, model = data.constraints(pairs), np.c_[iterate.weights, iterate.prices].ravel()
        return Program(
            curvature=np.r_[data.curvature(), np.zeros(len(data.X))],
            cost=np.r_[np.zeros(self._model), data.capacity],
            A=sp.hstack([A, sp.eye_array(len(data.X), format="csr")[pairs.rows]]),
            lower=np.ones(len(pairs)),
            nonnegative=np.arange(self.variables) >= self._model,
            start=np.r_[model, pairs.reduce_rows(np.maximum, (1 - A @ model) * (pairs.multipliers > 0), 0.0)],
        )

    def read(self, iterate: Iterate, point: Floats, multipliers: Floats) -> Iterate:
        """The iterate at a solution."""
        model = point[: self._model].reshape(len(self._data.labels), -1)
        return Iterate(iterate.pairs.with_multipliers(multipliers), model[:, :-1].copy(), model[:, -1].copy())
