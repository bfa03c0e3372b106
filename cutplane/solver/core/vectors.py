"""Steps on vectors that kernels of several files use."""

from cutplane.arrays import Floats
from cutplane.solver.core.jit import step


@step
def dot(left: Floats, right: Floats) -> float:
    """The dot product, without the reference counts that ``np.dot`` needs."""
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total
