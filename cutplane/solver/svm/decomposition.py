"""A support vector machine's reduced dual, one block of it after another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.backends.quadprog import QPError, guarded_quadprog, nudges
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.loop import Iterate
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.svm.problem import KernelProblem

FEWEST_BLOCKS = 20  # in a round
VISITS = 3  # to each variable in a round, on average
ENOUGH = 0.03  # a round ends early once the worst violation is this share of what it was
BLOCK_SECONDS = 5.0  # a block that takes quadprog longer is cycling
FLATTEST = 1e-3  # curvature: with less, a step would be over a thousand times the widest bound
PROXIMAL_RANGE = 1e-9, 1e-6  # of the curvature, since K is often singular
WIDEST_ROOM = 1e12  # steps; quadprog loses its way among bounds further off
SUM_ROUNDING = 1e-14  # of a sum of multipliers, as a share of the largest


class BlockMethod(NamedTuple):
    """A way to move a block towards the least ``½ δ'Kδ - gradient @ δ`` with ``Σδ = 0``, within its bounds."""

    name: str
    size: int  # variables; half stay from the last block, which stops the two from undoing each other
    solve: Callable[[Floats, Floats, Floats, Floats, Floats], Floats]  # K, gradient, values, low, high


class Decomposition:
    """Works on the signed multipliers, which sum to zero. Each one's gradient is the bias at which it binds."""

    def __init__(self, problem: KernelProblem, method: BlockMethod) -> None:
        self.name = f"block by block ({method.name})"
        self._problem = problem
        self._method = method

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
        for number in range(max(FEWEST_BLOCKS, VISITS * len(pairs) // self._method.size)):
            rising = np.where(values < high, gradient, -np.inf)
            falling = np.where(values > low, -gradient, -np.inf)
            violation = rising.max(initial=-np.inf) + falling.max(initial=-np.inf)
            if violation <= goal or stop.expired:
                break
            goal = goal or ENOUGH * violation
            free = block[(values[block] > low[block]) & (values[block] < high[block])]
            block = _next_block(free, rising, falling, self._method.size)
            K = matrix.kernel.between(matrix.X[rows[block]], matrix.X[rows[block]])
            try:
                new = self._method.solve(K, gradient[block], values[block], low[block], high[block])
            except QPError:
                if number == 0:
                    raise
                break
            changes = new - values[block]
            moved = changes != 0
            gradient -= matrix.times(rows[block[moved]], changes[moved], rows)
            values[block] = new
        return self._problem.iterate(pairs.with_multipliers(np.abs(values)))


def _next_block(free: Ints, rising: Floats, falling: Floats, size: int) -> Ints:
    """The worst violators on each side, and then the newest of the last block's free variables."""
    if len(rising) <= size:
        return np.arange(len(rising))
    count = (size - min(len(free), size // 2)) // 2
    worst = np.unique([np.argpartition(-side, count)[:count] for side in (rising, falling)])
    return np.concatenate([worst, free[~np.isin(free, worst)]])[:size]


def solve_by_quadprog(K: Floats, gradient: Floats, values: Floats, low: Floats, high: Floats) -> Floats:
    """Exactly, in units that make the curvature and the gradient about 1."""
    size = len(values)
    gradient = gradient - np.median(gradient)
    K = K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()  # the same QP, since Σδ = 0
    steepest = float(np.abs(gradient).max()) or 1.0
    widest = float((high - low).max())
    curvature = max(float(K.diagonal().max()), FLATTEST * steepest / widest)
    unit = steepest / curvature
    proximal = float(np.clip(FLATTEST * unit / widest, *PROXIMAL_RANGE))
    G = K / curvature + proximal * np.eye(size) + 1 / size
    identity = np.eye(size)
    rows = np.concatenate([np.ones((1, size)), identity, -identity])
    room = np.minimum(np.concatenate([values - low, high - values]) / unit, WIDEST_ROOM)
    bounds = np.r_[0.0, -room - nudges(2 * size) * min(1.0, widest / unit)]
    change, held = guarded_quadprog(G, gradient / steepest, rows, bounds, BLOCK_SECONDS, equalities=1)
    at_low, at_high = held[1:].reshape(2, size) > 0
    moved = np.clip(values + unit * change, low, high)
    new = np.where(at_low, low, np.where(at_high, high, moved))
    return rebalanced(new, values.sum() - new.sum(), low, high)


def rebalanced(values: Floats, shortfall: float, low: Floats, high: Floats) -> Floats:
    """Restore the sum that clipping disturbed, through the free variables first."""
    if abs(shortfall) <= SUM_ROUNDING * np.abs(values).max():
        return values
    order = np.argsort(-np.minimum(values - low, high - values), kind="stable")
    room = (high - values if shortfall > 0 else values - low)[order]
    left = abs(shortfall) - np.r_[0.0, room.cumsum()[:-1]]
    values[order] += np.sign(shortfall) * np.clip(left, 0.0, room)
    return np.clip(values, low, high)
