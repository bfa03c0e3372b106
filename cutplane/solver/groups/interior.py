"""The reduced group QP by an interior-point method, for few groups and any number of rows.

Treat ``ξ_i >= 0`` as row i's constraint against its own group. Eliminating ``ξ_i`` then couples each two of the row's
groups, g and h, with the weight ``D_g D_h / ΣD``, where ``D = λ / surplus``. What is left is a dense system in the
weights and biases alone, and it is assembled without any cancellation.
"""

import dataclasses
import itertools

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.solver.core import interior
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.clusters import sums
from cutplane.solver.core.coded import dense
from cutplane.solver.core.interior import Point
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet, keys_of, places_of
from cutplane.solver.groups.data import GroupData, GroupIterate

BIAS_PROXIMAL = 1e-7  # per unit of capacity, towards the last biases: a working set need not bound them
FIRST_SOFTNESS = 0.3  # of the margin; like the temperatures of the search for groups
CENTRING_STEPS = 3
FIRST_DEPTH = 0.05  # of a weight that has a sign, in margins for each standard deviation of its feature


class InteriorPoint:
    """Solves each working set from a fresh interior point near the last model."""

    name = "interior point"

    def __init__(self, data: GroupData) -> None:
        self._data = data

    def solve(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> GroupIterate:
        """The optimum over the working set."""
        if not len(iterate.pairs) or stop.expired:
            return iterate
        point = interior.solve(_GroupSystem(self._data, iterate), interior.ACCURACY * stop.tol, stop)
        pairs = iterate.pairs.with_multipliers(point.multipliers[: len(iterate.pairs)])
        return GroupIterate.from_variables(pairs, point.model)


class _GroupSystem:
    """Surpluses and multipliers have an entry for each pair, each slack, and then each sign."""

    def __init__(self, data: GroupData, iterate: GroupIterate) -> None:
        used = iterate.pairs.used_rows
        data = data._replace(X=dense(data.X[used]), groups=data.groups[used])
        self._pairs = iterate.pairs.take_rows(used)
        self._capacity = data.capacity[used]
        self._A = data.constraints(self._pairs)
        self._curvature = data.curvature()
        self._proximal = (self._curvature == 0) * BIAS_PROXIMAL * min(1.0, float(np.median(self._capacity)))
        self._row = np.r_[self._pairs.rows, np.arange(len(used))]  # of each pair and each slack
        self._couplings = _Couplings(data, self._pairs)
        self._signs = sp.csr_array((0, len(self._curvature)))
        self._ties = None
        if data.cone is not None:
            self._signs = data.cone.sign_rows()
            self._ties = data.cone.ties()
            iterate = dataclasses.replace(iterate, weights=data.cone.inside(iterate.weights, FIRST_DEPTH))
        self._centre = iterate.variables()
        self._transposed = self._A.T, self._signs.T

    def start(self) -> Point:
        """The last model, with the slacks and multipliers that are central for it. Only the weights are off."""
        pairs = self._pairs
        margins = self._A @ self._centre
        slacks = pairs.reduce_rows(np.maximum, 1 - margins, 0.0) + FIRST_SOFTNESS
        for _ in range(CENTRING_STEPS):  # Newton's method on 1 / Σ(1 / surplus) = softness
            inverses = 1 / np.r_[margins + slacks[pairs.rows] - 1, slacks]
            total = sums(inverses, self._row)
            slacks += (FIRST_SOFTNESS * total - 1) * total / sums(inverses**2, self._row)
        products = (self._capacity / total)[self._row]
        depths = self._signs @ self._centre
        surpluses = np.r_[1 / inverses, depths]
        multipliers = np.r_[inverses * products, products.mean() / depths]
        return Point(self._centre, surpluses, multipliers)

    def objective(self, point: Point) -> float:
        """The primal value."""
        slacks = point.surpluses[len(self._pairs) : len(self._row)]
        return float(self._curvature @ point.model**2 / 2 + self._capacity @ slacks)

    def factorise(self, point: Point) -> bool:
        """Prepare for steps from this point. False if rounding has overtaken the method."""
        rows = len(self._row)
        self._D = point.multipliers / point.surpluses
        self._total = sums(self._D[:rows], self._row)
        gradient = self._proximal * (point.model - self._centre) + self._curvature * point.model
        self._residual = self._on_the_model(point.multipliers) - gradient
        self._unused = self._capacity - sums(point.multipliers[:rows], self._row)
        matrix = self._couplings.matrix(self._D, self._total)
        diagonal = np.einsum("ii->i", matrix)
        diagonal += self._curvature + self._proximal
        if self._ties is not None:
            matrix = np.tril(matrix) + np.tril(matrix, -1).T
            matrix += self._signs.T * self._D[rows:] @ self._signs
            matrix = self._ties.T @ matrix @ self._ties
        self._factor = interior.cholesky(matrix)
        return self._factor is not None

    def step(self, point: Point, target: Floats) -> Point:
        """The Newton step that changes each product of a surplus and its multiplier by ``target``."""
        row = self._row
        D = self._D[: len(row)]
        aim = target / point.surpluses  # each multiplier's change, if its surplus stood still
        slack_step = (sums(aim[: len(row)], row) - self._unused) / self._total
        net = aim.copy()
        net[: len(row)] -= D * slack_step[row]
        model = self._solve(self._residual + self._on_the_model(net))
        margins = np.concatenate([self._A @ model, np.zeros(len(slack_step))])
        slack_step -= sums(D * margins, row) / self._total
        surpluses = np.concatenate([margins + slack_step[row], self._signs @ model])
        return Point(model, surpluses, aim - self._D * surpluses)

    def _on_the_model(self, multipliers: Floats) -> Floats:
        of_pairs, of_signs = self._transposed
        return of_pairs @ multipliers[: len(self._pairs)] + of_signs @ multipliers[len(self._row) :]

    def _solve(self, right_side: Floats) -> Floats:
        if self._ties is None:
            return scipy.linalg.lapack.dpotrs(self._factor, right_side, lower=False)[0]
        free, _ = scipy.linalg.lapack.dpotrs(self._factor, right_side @ self._ties, lower=False)
        return self._ties @ free


class _Couplings:
    """Every two constraints of a row, sorted by the two groups that they couple."""

    def __init__(self, data: GroupData, pairs: WorkingSet) -> None:
        self._count = len(data.labels)
        shape = self._count, self._count
        each = np.arange(len(pairs))
        later = pairs.starts[pairs.rows + 1] - each  # the row's later pairs, and its slack
        first = each.repeat(later)
        second = first + np.arange(len(first)) - (later.cumsum() - later).repeat(later)
        second = np.where(second == first, len(pairs) + pairs.rows[first], second)
        groups = np.r_[pairs.columns, data.groups]
        earlier_groups = np.minimum(groups[first], groups[second])
        later_groups = np.maximum(groups[first], groups[second])
        keys = keys_of(shape, earlier_groups, later_groups)
        order = np.argsort(keys, kind="stable")
        self._first = first[order]
        self._second = second[order]
        self._rows = pairs.rows[self._first]
        self._lifted = np.c_[data.X, np.ones(len(data.X))][self._rows]
        blocks, starts = np.unique(keys[order], return_index=True)
        self._g, self._h = places_of(shape, blocks)
        ends = [*starts.tolist(), len(order)]
        self._runs = [slice(*run) for run in itertools.pairwise(ends)]

    def matrix(self, D: Floats, total: Floats) -> Floats:
        """The lower triangle of their Laplacian."""
        weights = D[self._first] * (D[self._second] / total[self._rows])
        scaled = self._lifted * np.sqrt(weights)[:, None]
        blocks = np.array([np.dot(scaled[run].T, scaled[run]) for run in self._runs])
        width = scaled.shape[1]
        own = np.zeros((self._count, width, width))
        np.add.at(own, self._g, blocks)
        np.add.at(own, self._h, blocks)
        each = np.arange(self._count)
        matrix = np.zeros((self._count, width, self._count, width))
        matrix[self._h, :, self._g, :] = -blocks
        matrix[each, :, each, :] = own
        return matrix.reshape(self._count * width, -1)
