"""The two-loop recursion of L-BFGS, compiled."""

from cutplane.arrays import Floats
from cutplane.solver.core.jit import kernel, step


@step
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@step
def _add(vector: Floats, factor: float, other: Floats) -> None:
    for k in range(len(vector)):
        vector[k] += factor * other[k]


@kernel
def two_loops(steps: Floats, changes: Floats, count: int, direction: Floats, shares: Floats) -> None:
    """Multiply ``direction`` by the estimate of the inverse Hessian. The memory is a ring with ``count`` written."""
    size = len(steps)
    oldest = max(0, count - size)
    for number in range(count - 1, oldest - 1, -1):
        k = number % size
        shares[k] = _dot(steps[k], direction) / _dot(steps[k], changes[k])
        _add(direction, -shares[k], changes[k])
    newest = (count - 1) % size
    scale = _dot(steps[newest], changes[newest]) / _dot(changes[newest], changes[newest])
    for k in range(len(direction)):
        direction[k] *= scale
    for number in range(oldest, count):
        k = number % size
        _add(direction, shares[k] - _dot(changes[k], direction) / _dot(steps[k], changes[k]), steps[k])
