"""The reduced lifted QP by an interior-point method. It is sure where ADMM is slow, and each step is costlier.

An inner row has a bound ``u_t >= ±s_t`` for each term, with multipliers ``p_t`` and ``q_t``; their sum is ``α`` and
their difference ``μ_t``. Eliminating a row's own variables leaves, in its scores, a diagonal and a term of rank one.
"""

import numpy as np
import scipy.linalg

from cutplane.arrays import Floats, chunks, row_dots
from cutplane.solver.core import interior
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.interior import Point
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.lifted.data import LiftedData, LiftedIterate

FIRST_SOFTNESS = 0.5  # in margins: the room that the first point has in each row, and in its terms together
JACOBIAN_ENTRIES = 2**21  # held at once while the matrix is assembled


class LiftedInteriorPoint:
    """Solves each working set from a fresh interior point near the last model."""

    name = "interior point"

    def __init__(self, data: LiftedData) -> None:
        self._data = data

    def solve(self, iterate: LiftedIterate, best: Certificate, stop: StopRule) -> LiftedIterate:
        """The optimum over the working set."""
        rows = iterate.pairs.keys
        system = _LiftedSystem(self._data.take(rows), iterate.weights)
        point = interior.solve(system, interior.ACCURACY * stop.tol, stop)
        alpha, mu = system.row_multipliers(point.multipliers)
        return LiftedIterate(iterate.pairs.with_multipliers(alpha), point.model, rows, mu)


class _LiftedSystem:
    """A point's entries are each row's constraint, each slack, and then the inner rows' ``u - s`` and ``u + s``."""

    def __init__(self, data: LiftedData, table: Floats) -> None:
        self._data = data
        self._table = table
        self._inner = int((data.sides < 0).sum())

    def start(self) -> Point:
        data, inner = self._data, self._inner
        scores = data.lifted[:inner] @ self._table[1:].T
        bounds = np.abs(scores) + FIRST_SOFTNESS / scores.shape[1]
        margins = data.margins(self._table)
        margins[:inner] -= FIRST_SOFTNESS
        slacks = np.maximum(0.0, 1 - margins) + FIRST_SOFTNESS
        surpluses = margins + slacks - 1
        alpha = data.capacity * slacks / (slacks + surpluses)
        above, below = bounds - scores, bounds + scores
        halves = alpha[:inner, None] / (2 * bounds)
        multipliers = _joined(alpha, data.capacity - alpha, halves * below, halves * above)
        return Point(self._table, _joined(surpluses, slacks, above, below), multipliers)

    def objective(self, point: Point) -> float:
        slacks = self._split(point.surpluses)[1]
        return self._data.norms(point.model) + float(self._data.capacity @ slacks)

    def row_multipliers(self, multipliers: Floats) -> tuple[Floats, Floats]:
        """``α`` and ``μ``."""
        alpha, _, p, q = self._split(multipliers)
        mu = alpha[:, None] * self._data.signs
        mu[: self._inner] = p - q
        return alpha, mu

    def factorise(self, point: Point) -> bool:
        data, inner = self._data, self._inner
        self._D = point.multipliers / point.surpluses
        of_rows, of_slacks, of_p, of_q = self._split(self._D)
        self._of_bounds = of_p + of_q
        self._slopes = np.column_stack([np.ones(len(of_rows)), data.signs])  # of each row's violation, in its scores
        self._slopes[:inner, 1:] = (of_p - of_q) / self._of_bounds
        self._softness = 1 / of_rows + 1 / of_slacks
        self._softness[:inner] += (1 / self._of_bounds).sum(axis=1)
        self._bends = 4 * of_p * of_q / self._of_bounds
        flows = data.sides[:, None] * np.column_stack(self.row_multipliers(point.multipliers))
        self._residual = flows.T @ data.lifted - data.curvature * point.model

        matrix = np.diag(data.curvature.ravel())
        scaled = self._slopes / np.sqrt(self._softness)[:, None]
        for rows in chunks(len(scaled), len(matrix), JACOBIAN_ENTRIES):
            jacobian = (scaled[rows, :, None] * data.lifted[rows, None]).reshape(-1, len(matrix))
            matrix += jacobian.T @ jacobian
        width = data.lifted.shape[1]
        for term, bends in enumerate(self._bends.T, 1):
            own = slice(term * width, (term + 1) * width)
            matrix[own, own] += (data.lifted[:inner].T * bends) @ data.lifted[:inner]
        self._factor = interior.cholesky(matrix)
        return self._factor is not None

    def step(self, point: Point, target: Floats) -> Point:
        data, inner = self._data, self._inner
        aim = target / point.surpluses  # each multiplier's change, if its surplus stood still
        for_rows, for_slacks, for_p, for_q = self._split(aim)
        of_rows, of_slacks, _, _ = self._split(self._D)
        slopes = self._slopes[:inner, 1:]
        shortfalls = for_rows / of_rows - for_slacks / of_slacks
        shortfalls[:inner] += ((for_p + for_q) / self._of_bounds).sum(axis=1)
        flows = self._slopes * (data.sides * shortfalls / self._softness)[:, None]
        flows[:inner, 1:] -= for_p - for_q - slopes * (for_p + for_q)
        right_side = (self._residual + flows.T @ data.lifted).ravel()
        table = scipy.linalg.lapack.dpotrs(self._factor, right_side)[0].reshape(point.model.shape)

        scores = data.lifted @ table.T
        alpha = (shortfalls - data.sides * row_dots(self._slopes, scores)) / self._softness
        terms = scores[:inner, 1:]
        bounds = (for_p + for_q - alpha[:inner, None]) / self._of_bounds + slopes * terms
        surpluses = _joined(
            (for_rows - alpha) / of_rows, (for_slacks + alpha) / of_slacks, bounds - terms, bounds + terms
        )
        return Point(table, surpluses, aim - self._D * surpluses)

    def _split(self, values: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        rows = len(self._data.sides)
        above, below = values[2 * rows :].reshape(2, self._inner, self._data.signs.shape[1])
        return values[:rows], values[rows : 2 * rows], above, below


def _joined(*parts: Floats) -> Floats:
    return np.concatenate([part.ravel() for part in parts])
