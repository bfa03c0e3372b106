"""How far floating point can move a score."""

import numpy as np

from cutplane.arrays import Floats


def rounding_error(A: Floats, b: Floats, sizes: Floats) -> Floats:
    """A bound on the rounding in each ``A @ x - b``, in any order of summation, for ``|x| <= sizes``."""
    relative = 2 * (A.shape[1] + 2) * np.finfo(float).eps
    return relative * (sizes @ np.abs(A.T) + np.abs(b))
