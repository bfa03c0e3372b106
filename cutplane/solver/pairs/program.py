"""The pair QP over a working set, written out whole for a QP package."""

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.solver.pairs.data import PairData, PairIterate
from cutplane.solver.reduced.program import Program


class PairProgram:
    """The variables are ``w_0``, each ``w_j``, each ``ξ_j``, and each ``ξ_i``."""

    def __init__(self, data: PairData) -> None:
        self._data = data
        self._weights = (len(data.outer) + 1) * data.outer.shape[1]
        self._variables = self._weights + sum(data.shape)

    def write(self, iterate: PairIterate) -> Program:
        """One constraint for each working pair."""
        data = self._data
        pairs = iterate.pairs
        (facets, features) = data.outer.shape
        rows = pairs.rows[:, None]
        columns = pairs.columns[:, None]
        spans = data.outer[pairs.rows] - data.inner[pairs.columns]
        axes = np.arange(features)
        entries = np.c_[-spans, spans, np.ones((len(pairs), 2))]
        slacks = self._weights + np.c_[rows, facets + columns]
        places = np.c_[np.broadcast_to(axes, spans.shape), (rows + 1) * features + axes, slacks]
        starts = np.arange(len(pairs) + 1) * entries.shape[1]
        shape = len(pairs), self._variables
        A = sp.csr_array((entries.ravel(), places.ravel(), starts), shape=shape)
        start = np.r_[iterate.weights.ravel(), np.zeros(facets), iterate.slacks]
        busy = pairs.multipliers > 0
        shortfalls = 2 - A @ start
        np.maximum.at(start, self._weights + pairs.rows[busy], shortfalls[busy])
        of_weights = np.repeat(np.r_[1.0, data.copies], features)
        return Program(
            curvature=np.r_[of_weights, np.zeros(sum(data.shape))],
            cost=np.r_[np.zeros(self._weights), data.outer_capacity, data.inner_capacity],
            A=A,
            lower=np.full(len(pairs), 2.0),
            nonnegative=np.arange(self._variables) >= self._weights,
            start=start,
        )

    def read(self, iterate: PairIterate, point: Floats, multipliers: Floats) -> PairIterate:
        """The iterate at a solution."""
        weights = point[: self._weights].reshape(iterate.weights.shape)
        slacks = np.maximum(0.0, point[-len(self._data.inner) :])
        return PairIterate(iterate.pairs.with_multipliers(multipliers), weights, slacks)
