"""A support vector machine's reduced dual, by quadprog on one small block of it after another."""

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.backends.quadprog import QPError, guarded_quadprog, nudges
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.loop import Iterate
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.svm.problem import KernelProblem

BLOCK = 64  # variables; half stay from the last block, which stops the two from undoing each other
FEWEST_BLOCKS = 20  # in a round
ENOUGH = 0.03  # a round ends early once the worst violation is this share of what it was
BLOCK_SECONDS = 5.0


class Decomposition:
    """Works on the signed multipliers, which sum to zero. Each one's gradient is the bias at which it binds."""

    name = "block by block (quadprog)"

    def __init__(self, problem: KernelProblem) -> None:
        self._problem = problem

    def solve(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Iterate:
        """Move towards the optimum over the working set."""
        matrix = self._problem.matrix
        pairs = iterate.pairs
        rows, signs, targets, capacity = self._problem.constraints.take(pairs.keys)
        low, high = np.minimum(0.0, signs * capacity), np.maximum(0.0, signs * capacity)
        values = signs * pairs.multipliers
        gradient = signs * targets - self._problem.scores(iterate.weights)[rows]
        block = np.zeros(0, dtype=np.int64)
        goal = 0.0
        for number in range(max(FEWEST_BLOCKS, 3 * len(pairs) // BLOCK)):
            rising = np.where(values < high, gradient, -np.inf)
            falling = np.where(values > low, -gradient, -np.inf)
            violation = rising.max(initial=-np.inf) + falling.max(initial=-np.inf)
            if violation <= goal or stop.expired:
                break
            goal = goal or ENOUGH * violation
            block = _next_block(block[(values[block] > low[block]) & (values[block] < high[block])], rising, falling)
            K = matrix.kernel.between(matrix.X[rows[block]], matrix.X[rows[block]])
            try:
                new = _solve_block(K, gradient[block], values[block], low[block], high[block])
            except QPError:
                if number == 0:
                    raise
                break
            moved = new != values[block]
            gradient -= matrix.times(rows[block[moved]], (new - values[block])[moved], rows)
            values[block] = new
        return self._problem.iterate(pairs.with_multipliers(np.abs(values)))


def _next_block(free: Ints, rising: Floats, falling: Floats) -> Ints:
    """The worst violators on each side, and then the newest of the last block's free variables."""
    if len(rising) <= BLOCK:
        return np.arange(len(rising))
    count = (BLOCK - min(len(free), BLOCK // 2)) // 2
    worst = np.unique([np.argpartition(-side, count)[:count] for side in (rising, falling)])
    return np.concatenate([worst, free[~np.isin(free, worst)]])[:BLOCK]


def _solve_block(K: Floats, gradient: Floats, values: Floats, low: Floats, high: Floats) -> Floats:
    """Minimise ``½ δ'Kδ - gradient @ δ`` with ``Σδ = 0``, in units that make the curvature and the gradient about 1."""
    size = len(values)
    gradient = gradient - np.median(gradient)
    K = K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()  # the same QP, since Σδ = 0
    reach = float(np.abs(gradient).max()) or 1.0
    widest = float((high - low).max())
    curvature = max(float(K.diagonal().max()), 1e-3 * reach / widest)
    unit = reach / curvature
    proximal = float(np.clip(1e-3 * unit / widest, 1e-9, 1e-6))  # a proximal term, since K is often singular
    rows = np.concatenate([np.ones((1, size)), np.eye(size), -np.eye(size)])
    room = np.minimum(np.concatenate([values - low, high - values]) / unit, 1e12)
    slack = nudges(2 * size) * min(1.0, widest / unit)
    G = K / curvature + proximal * np.eye(size) + 1 / size
    change, held = guarded_quadprog(G, gradient / reach, rows, np.r_[0.0, -room - slack], BLOCK_SECONDS, equalities=1)
    new = np.clip(values + unit * change, low, high)
    new = np.where(held[1 : size + 1] > 0, low, np.where(held[size + 1 :] > 0, high, new))
    return _rebalanced(new, values.sum() - new.sum(), low, high)


def _rebalanced(values: Floats, shortfall: float, low: Floats, high: Floats) -> Floats:
    """Restore the sum that clipping disturbed, through the free variables first."""
    if abs(shortfall) <= 1e-14 * np.abs(values).max():
        return values
    order = np.argsort(-np.minimum(values - low, high - values), kind="stable")
    room = (high - values if shortfall > 0 else values - low)[order]
    values[order] += np.sign(shortfall) * np.clip(abs(shortfall) - np.r_[0.0, room.cumsum()[:-1]], 0.0, room)
    return np.clip(values, low, high)
