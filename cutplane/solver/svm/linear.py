"""A linear machine's reduced QP by an interior-point method, each step linear in the rows."""

import numpy as np
import scipy.linalg

from cutplane.arrays import Floats
from cutplane.solver.core import interior
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.interior import Point
from cutplane.solver.core.loop import Iterate
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.svm.decomposition import rebalanced
from cutplane.solver.svm.problem import KernelProblem

ACCURACY = 1e-10  # far beyond the fit's, so that it is plain which multipliers are at a bound


class LinearInteriorPoint:
    """Solves the working set afresh."""

    name = "interior point"

    def __init__(self, problem: KernelProblem) -> None:
        self._problem = problem

    def solve(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Iterate:
        """The optimum over the working set, with the multipliers that are all but at a bound put on it."""
        rows, signs, targets, capacity = self._problem.constraints.take(iterate.pairs.keys)
        X = self._problem.matrix.X[rows]
        A = signs[:, None] * np.column_stack([X, np.ones(len(rows))])
        margin = float(np.abs(targets).mean()) or 1.0
        point = interior.solve(_MachineSystem(A, targets, capacity, margin), ACCURACY, stop)
        surpluses, multipliers = point.surpluses.reshape(2, -1), point.multipliers.reshape(2, -1)
        alpha = np.clip(multipliers[0], 0.0, capacity)
        at_zero, at_capacity = multipliers / alpha.max() < surpluses / margin
        values = signs * np.where(at_zero, 0.0, np.where(at_capacity, capacity, alpha))
        low = np.minimum(0.0, signs * capacity)
        high = np.maximum(0.0, signs * capacity)
        values = rebalanced(values, -values.sum(), low, high)
        return self._problem.iterate(iterate.pairs.with_multipliers(np.abs(values)))


class _MachineSystem:
    """The model is the weights and the bias. The inequalities are the constraints, and then the slacks."""

    def __init__(self, A: Floats, targets: Floats, capacity: Floats, margin: float) -> None:
        self._A = A
        self._targets = targets
        self._capacity = capacity
        self._margin = margin
        self._curvature = np.r_[np.ones(A.shape[1] - 1), 0.0]

    def start(self) -> Point:
        slacks = np.maximum(self._targets, 0.0) + self._margin
        surpluses = np.r_[slacks - self._targets, slacks]
        multipliers = np.tile(self._capacity / 2, 2)
        return Point(0 * self._curvature, surpluses, multipliers)

    def objective(self, point: Point) -> float:
        slacks = point.surpluses[len(self._A) :]
        return float(self._curvature @ point.model**2 / 2 + self._capacity @ slacks)

    def factorise(self, point: Point) -> bool:
        self._D = 1 / (point.surpluses / point.multipliers).reshape(2, -1).sum(axis=0)
        self._residual = point.multipliers[: len(self._A)] @ self._A - self._curvature * point.model
        hessian = np.diag(self._curvature) + (self._A.T * self._D) @ self._A
        self._factor = interior.cholesky(hessian)
        return self._factor is not None

    def step(self, point: Point, target: Floats) -> Point:
        for_surpluses, for_slacks = (target / point.multipliers).reshape(2, -1)
        aims = for_surpluses - for_slacks
        right_side = self._residual + (self._D * aims) @ self._A
        model, _ = scipy.linalg.lapack.dpotrs(self._factor, right_side)
        alpha = self._D * (aims - self._A @ model)
        multipliers = np.r_[alpha, -alpha]
        return Point(model, (target - point.surpluses * multipliers) / point.multipliers, multipliers)
