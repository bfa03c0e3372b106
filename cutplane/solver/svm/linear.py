"""A linear machine's reduced QP by Mehrotra's interior-point method, each step linear in the rows."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from cutplane.arrays import Floats
from cutplane.backends.quadprog import QPError
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.loop import Iterate
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.svm.decomposition import rebalanced
from cutplane.solver.svm.problem import KernelProblem

MOST_STEPS = 80
ACCURACY = 1e-10  # far beyond the fit's, so that it is plain which multipliers are at a bound
TO_BOUNDARY = 0.99


class Point(NamedTuple):
    """A point, or a step. Each constraint has a surplus and a slack, and each of those a multiplier."""

    model: Floats  # the weights, and then the bias
    gaps: Floats  # the surpluses, and below them the slacks
    multipliers: Floats  # α, and below it C - α


class LinearInteriorPoint:
    """Solves the working set afresh."""

    name = "interior point"

    def __init__(self, problem: KernelProblem) -> None:
        self._problem = problem

    def solve(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Iterate:
        """The optimum over the working set, with the multipliers that are all but at a bound put on it."""
        rows, signs, targets, capacity = self._problem.constraints.take(iterate.pairs.keys)
        A = signs[:, None] * np.column_stack([self._problem.matrix.X[rows], np.ones(len(rows))])
        margin = float(np.abs(targets).mean()) or 1.0
        point = Point(np.zeros(A.shape[1]), np.full((2, len(A)), 2 * margin), np.tile(capacity / 2, (2, 1)))
        infeasible = 1.0
        for _ in range(MOST_STEPS):
            objective = point.model[:-1] @ point.model[:-1] / 2 + capacity @ point.gaps[1]
            if stop.expired or max(np.vdot(point.gaps, point.multipliers) / objective, infeasible) < ACCURACY:
                break
            try:
                point, length = _step(A, targets, point)
            except np.linalg.LinAlgError:  # rounding has overtaken the method
                break
            infeasible *= 1 - length
        if not np.isfinite(point.multipliers).all():
            raise QPError("the interior-point method overflowed")

        alpha = np.clip(point.multipliers[0], 0.0, capacity)
        at_zero, at_capacity = point.multipliers / alpha.max() < point.gaps / margin
        values = signs * np.where(at_zero, 0.0, np.where(at_capacity, capacity, alpha))
        values = rebalanced(values, -values.sum(), np.minimum(0.0, signs * capacity), np.maximum(0.0, signs * capacity))
        return self._problem.iterate(iterate.pairs.with_multipliers(np.abs(values)))


def _step(A: Floats, targets: Floats, point: Point) -> tuple[Point, float]:
    model, gaps, multipliers = point
    curvature = np.r_[np.ones(len(model) - 1), 0.0]
    imbalance = multipliers[0] @ A - curvature * model
    shortfalls = targets + gaps[0] - gaps[1] - A @ model
    D = 1 / (gaps / multipliers).sum(axis=0)
    factor = scipy.linalg.cho_factor(np.diag(curvature) + (A.T * D) @ A, check_finite=False)

    def newton(changes: Floats) -> tuple[Point, float]:
        """The step that changes each product of a gap and its multiplier so, and its greatest length."""
        aims = shortfalls + changes[0] / multipliers[0] - changes[1] / multipliers[1]
        model_step = scipy.linalg.cho_solve(factor, imbalance + (D * aims) @ A, check_finite=False)
        multiplier_step = np.outer([1.0, -1.0], D * (aims - A @ model_step))
        gap_step = (changes - gaps * multiplier_step) / multipliers
        fastest = -min((gap_step / gaps).min(), (multiplier_step / multipliers).min())
        return Point(model_step, gap_step, multiplier_step), TO_BOUNDARY / max(fastest, TO_BOUNDARY)

    products = gaps * multipliers
    guess, length = newton(-products)
    reached = np.vdot(gaps + length * guess.gaps, multipliers + length * guess.multipliers)
    centre = (reached / products.sum()) ** 2 * products.mean()
    step, length = newton(centre - products - length * guess.gaps * guess.multipliers)
    return Point(*(now + length * change for now, change in zip(point, step, strict=True))), length
