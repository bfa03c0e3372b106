"""The reduced group QP by Mehrotra's interior-point method, for few groups and any number of rows.

Treat ``ξ_i >= 0`` as row i's constraint against its own group. Eliminating ``ξ_i`` from the Newton system then joins
each two of the row's groups, g and h, with the weight ``D_g D_h / ΣD``, where ``D = λ / surplus``. What is
left is a dense system in the weights and biases alone, and it is assembled without any cancellation.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from cutplane.arrays import Floats
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.clusters import sums
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.groups.data import GroupData, GroupIterate

MOST_STEPS = 200
ACCURACY = 0.2  # of the fit's tolerance
BIAS_PROXIMAL = 1e-7  # per unit of capacity, towards the last biases: a working set need not bound them
TO_BOUNDARY = 0.98
CORRECTORS = 2  # each costs a solve, and saves about a tenth of the factorisations
FIRST_SOFTNESS = 0.3  # of the margin; like the temperatures of the search for groups


class Point(NamedTuple):
    """A point, or a step. Surpluses and multipliers have an entry for each pair and then one for each slack."""

    model: Floats
    surpluses: Floats
    multipliers: Floats


class InteriorPoint:
    """Solves each working set from a fresh interior point near the last model."""

    name = "interior point"

    def __init__(self, data: GroupData) -> None:
        self._data = data

    def solve(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> GroupIterate:
        """The optimum over the working set."""
        if not len(iterate.pairs) or stop.expired:
            return iterate
        system = _System(self._data, iterate)
        point = system.start()
        infeasible = 1.0
        for _ in range(MOST_STEPS):
            error = max(float(point.surpluses @ point.multipliers) / system.objective(point), 100 * infeasible)
            if error <= ACCURACY * stop.tol or stop.expired or not system.factorise(point):
                break
            point, length = _predict_and_correct(system, point)
            infeasible *= 1 - length
        pairs = iterate.pairs.with_multipliers(point.multipliers[: len(iterate.pairs)])
        return GroupIterate.from_variables(pairs, point.model)


class _System:
    """The Newton system over one working set."""

    def __init__(self, data: GroupData, iterate: GroupIterate) -> None:
        used = iterate.pairs.used_rows
        self._pairs = iterate.pairs.take_rows(used)
        self._capacity = data.capacity[used]
        data = data._replace(X=data.X[used], groups=data.groups[used])
        self._A = data.constraints(self._pairs)
        self._norms = data.curvature()
        self._centre = iterate.variables()
        self._proximal = (self._norms == 0) * BIAS_PROXIMAL * min(1.0, float(np.median(self._capacity)))
        self._row = np.r_[self._pairs.rows, np.arange(len(used))]
        self._couplings = _Couplings(data, self._pairs)

    def start(self) -> Point:
        """The last model, with the slacks and multipliers that are central for it. Only the weights are off."""
        pairs = self._pairs
        margins = self._A @ self._centre
        slacks = pairs.reduce_rows(np.maximum, 1 - margins, 0.0) + FIRST_SOFTNESS
        for _ in range(3):  # Newton's method on 1 / Σ(1 / surplus) = softness
            inverses = 1 / np.r_[margins + slacks[pairs.rows] - 1, slacks]
            total = sums(inverses, self._row)
            slacks += (FIRST_SOFTNESS * total - 1) * total / sums(inverses**2, self._row)
        return Point(self._centre, 1 / inverses, inverses * (self._capacity / total)[self._row])

    def objective(self, point: Point) -> float:
        """The primal value."""
        return float(self._norms @ point.model**2 / 2 + self._capacity @ point.surpluses[len(self._pairs) :])

    def factorise(self, point: Point) -> bool:
        """Prepare for steps from this point. False if rounding has overtaken the method."""
        self._D = point.multipliers / point.surpluses
        self._total = sums(self._D, self._row)
        gradient = self._proximal * (point.model - self._centre) + self._norms * point.model
        self._residual = self._A.T @ point.multipliers[: len(self._pairs)] - gradient
        self._unused = self._capacity - sums(point.multipliers, self._row)
        matrix = self._couplings.matrix(self._D, self._total)
        diagonal = np.einsum("ii->i", matrix)
        diagonal += self._norms + self._proximal + 1e-14 * diagonal
        self._factor, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=False, clean=False, overwrite_a=True)
        return not failed and bool(np.isfinite(diagonal).all())

    def step(self, point: Point, target: Floats) -> Point:
        """The Newton step that changes each product of a surplus and its multiplier by ``target``."""
        D = self._D
        row = self._row
        pairs = len(self._pairs)
        aim = target / point.surpluses
        rise = (sums(aim, row) - self._unused) / self._total
        right_side = self._residual + self._A.T @ (aim - D * rise[row])[:pairs]
        model = scipy.linalg.lapack.dpotrs(self._factor, right_side, lower=False)[0]
        margins = np.r_[self._A @ model, np.zeros(len(rise))]
        surpluses = margins + (rise - sums(D * margins, row) / self._total)[row]
        return Point(model, surpluses, aim - D * surpluses)


class _Couplings:
    """Every two constraints of a row, sorted by the two groups that they join."""

    def __init__(self, data: GroupData, pairs: WorkingSet) -> None:
        each = np.arange(len(pairs))
        self._count = len(data.labels)
        later = pairs.starts[pairs.rows + 1] - each  # the row's later pairs, and its slack
        first = each.repeat(later)
        second = first + np.arange(len(first)) - (later.cumsum() - later).repeat(later)
        second = np.where(second == first, len(pairs) + pairs.rows[first], second)
        ends = np.sort(np.r_[pairs.columns, data.groups][np.c_[first, second]], axis=1) @ [self._count, 1]
        order = np.argsort(ends, kind="stable")
        self._first = first[order]
        self._second = second[order]
        self._rows = pairs.rows[first[order]]
        self._lifted = np.c_[data.X, np.ones(len(data.X))][self._rows]
        blocks, starts = np.unique(ends[order], return_index=True)
        self._g, self._h = np.divmod(blocks, self._count)
        self._runs = [slice(*run) for run in zip(starts.tolist(), [*starts[1:].tolist(), len(order)], strict=True)]

    def matrix(self, D: Floats, total: Floats) -> Floats:
        """The lower triangle of their Laplacian."""
        scaled = self._lifted * np.sqrt(D[self._first] * (D[self._second] / total[self._rows]))[:, None]
        blocks = np.array([np.dot(scaled[run].T, scaled[run]) for run in self._runs])
        width = scaled.shape[1]
        each = np.arange(self._count)
        matrix = np.zeros((self._count, width, self._count, width))
        own = np.zeros((self._count, width, width))
        np.add.at(own, self._g, blocks)
        np.add.at(own, self._h, blocks)
        matrix[self._h, :, self._g, :] = -blocks
        matrix[each, :, each, :] = own
        return matrix.reshape(self._count * width, -1)


def _predict_and_correct(system: _System, point: Point) -> tuple[Point, float]:
    products = point.surpluses * point.multipliers
    guess = system.step(point, -products)
    length = min(1.0, _longest(point, guess))
    reached = (point.surpluses + length * guess.surpluses) @ (point.multipliers + length * guess.multipliers)
    # One centre for all rows: in proportion to their weights, very uneven weights would take thousands of steps.
    centre = (reached / products.sum()) ** 2 * products.mean()
    target = centre - products - length * guess.surpluses * guess.multipliers
    step = system.step(point, target)
    length = min(1.0, TO_BOUNDARY * _longest(point, step))
    for _ in range(CORRECTORS if length < 0.7 else 0):  # Gondzio's: mend the few products that block a longer step
        hope = min(1.0, 1.5 * length + 0.2)
        reached = (point.surpluses + hope * step.surpluses) * (point.multipliers + hope * step.multipliers)
        target = target + np.maximum(np.clip(reached, centre / 10, 10 * centre) - reached, -10 * centre)
        mended = system.step(point, target)
        if (longer := min(1.0, TO_BOUNDARY * _longest(point, mended))) <= length:
            break
        step = mended
        length = longer
    return Point(*(now + length * change for now, change in zip(point, step, strict=True))), length


def _longest(point: Point, step: Point) -> float:
    fastest = -min((step.surpluses / point.surpluses).min(), (step.multipliers / point.multipliers).min())
    return 1 / max(float(fastest), 1e-3)
