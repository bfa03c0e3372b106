"""Fitting one support vector machine."""

from typing import Protocol

import numpy as np

from cutplane.arrays import Floats
from cutplane.backends.highs import LinearProgram, Status
from cutplane.solver.core import loop
from cutplane.solver.core.clusters import sums
from cutplane.solver.core.fit import Fit, WarmStart
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.svm.kernels import KernelMatrix
from cutplane.solver.svm.problem import Constraints, KernelProblem

RANK_ROUNDING = 1e-10  # a smaller singular value, as a share of the largest, counts as zero


class Machine(Protocol):
    """The rows' kernel matrix, and the way to solve a reduced QP on it."""

    matrix: KernelMatrix

    def reduced(self, problem: KernelProblem) -> loop.ReducedSolver[loop.Iterate]:
        """For the QP at one C."""


def classification(signs: Floats, costs: Floats) -> Constraints:
    """The constraints at C = 1 for rows with these signs."""
    return Constraints(np.arange(len(signs)), signs, np.ones(len(signs)), costs)


def regression(y: Floats, epsilon: float, costs: Floats) -> Constraints:
    """The constraints at C = 1 for a tube of half-width ``epsilon``."""
    signs = np.repeat([1.0, -1.0], len(y))
    rows = np.tile(np.arange(len(y)), 2)
    targets = signs * np.tile(y, 2) - epsilon
    return Constraints(rows, signs, targets, np.tile(costs, 2))


def fit_machine(machine: Machine, unit: Constraints, C: float, stop: StopRule, warm: WarmStart | None = None) -> Fit:
    """Solve with the costs of ``unit`` multiplied by C."""
    problem = KernelProblem(machine.matrix, unit._replace(capacity=C * unit.capacity))
    pairs = WorkingSet.of((len(unit.rows), 1), np.arange(len(unit.rows)))
    if warm is not None:
        earlier = warm.iterate.pairs
        full = earlier.multipliers >= warm.C * unit.capacity[earlier.keys]
        ratio = C / warm.C if full.any() or C < warm.C else 1.0
        scaled = np.minimum(ratio * earlier.multipliers, C * unit.capacity[earlier.keys])
        pairs = earlier.with_multipliers(scaled).add(pairs.keys)
    outcome = loop.solve(problem, machine.reduced(problem), problem.iterate(pairs), stop)
    return Fit(outcome, machine.matrix.name, WarmStart.of(outcome, C))


def least_slack(matrix: KernelMatrix, unit: Constraints, stop: StopRule) -> float:
    """The least total slack of any classifier; or, where the kernel's rank or the time limit forbids, a lower bound."""
    places = np.unique(matrix.X, axis=0, return_inverse=True)[1].ravel()
    sides = [sums(unit.capacity * (unit.signs == sign), places) for sign in (1, -1)]
    clashes = 2 * float(np.minimum(*sides).sum())
    most = matrix.most_rank
    if matrix.kernel.name == "rbf":  # it separates any distinct points
        return clashes
    features = matrix.kernel.factor(matrix.X, most, stop)[0]
    if stop.expired or features.shape[1] >= min(most, places.max() + 1):
        return clashes
    scaled = features / (np.abs(features).max(axis=0) + np.finfo(float).tiny)
    with_bias = np.c_[scaled, np.ones(len(places))]
    basis, sizes, _ = np.linalg.svd(with_bias, full_matrices=False)
    dual = LinearProgram(len(places), 0.0, unit.capacity / unit.capacity.mean())
    spanning = basis.T[sizes > RANK_ROUNDING * sizes[0]]
    dual.add_rows(spanning * unit.signs * len(places) ** 0.5, 0.0, 0.0)
    dual.limit_time(stop.seconds_left)
    if dual.run(-1.0) != Status.kOptimal:
        return clashes
    return max(clashes, float(dual.point.sum() * unit.capacity.mean()))
