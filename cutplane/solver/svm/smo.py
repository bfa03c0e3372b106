"""One block of a machine's dual by sequential minimal optimisation, compiled.

Each step moves two multipliers: the worst violator, and the partner with which it gains most (Fan, Chen and Lin).
"""

import numpy as np

from cutplane.arrays import Floats
from cutplane.solver.core.jit import kernel, step

ENOUGH = 0.05  # a block is left once its worst violation is this share of what it was
STEPS_PER_VARIABLE = 20
LEAST_CURVATURE = 1e-12  # of the diagonal, for two copies of a point


def solve_by_smo(K: Floats, gradient: Floats, values: Floats, low: Floats, high: Floats) -> Floats:
    """Move ``values`` towards the least ``½ δ'Kδ - gradient @ δ`` with ``Σδ = 0``."""
    values = values.copy()
    diagonal = K.diagonal().copy()
    floor = LEAST_CURVATURE * diagonal.max() or 1.0
    _steps(K, diagonal, floor, gradient.copy(), values, low, high, np.empty(len(values)))
    return values


@step
def _largest(values: Floats) -> int:
    best = 0
    largest = values[0]
    for k in range(len(values)):
        if values[k] > largest:
            best = k
            largest = values[k]
    return best


@kernel
def _steps(
    K: Floats,
    diagonal: Floats,
    floor: float,
    gradient: Floats,
    values: Floats,
    low: Floats,
    high: Floats,
    merit: Floats,
) -> None:
    size = len(values)
    goal = 0.0
    for number in range(STEPS_PER_VARIABLE * size):
        for k in range(size):
            merit[k] = gradient[k] if values[k] < high[k] else -np.inf
        rising = _largest(merit)
        top = merit[rising]
        line = K[rising]
        own = diagonal[rising]
        beyond_goal = 0
        for k in range(size):
            violation = top - gradient[k] if values[k] > low[k] else 0.0
            violation = violation if violation > 0.0 else 0.0
            curvature = own + diagonal[k] - 2 * line[k]
            merit[k] = violation * violation / (curvature if curvature > floor else floor)
            beyond_goal += violation > goal
        if not beyond_goal:
            return
        falling = _largest(merit)
        violation = top - gradient[falling]
        if number == 0:
            goal = ENOUGH * violation
        room_up = high[rising] - values[rising]
        room_down = values[falling] - low[falling]
        length = min(violation / max(floor, own + diagonal[falling] - 2 * line[falling]), room_up, room_down)
        values[rising] = high[rising] if length == room_up else values[rising] + length
        values[falling] = low[falling] if length == room_down else values[falling] - length
        other = K[falling]
        for k in range(size):
            gradient[k] -= length * (line[k] - other[k])
