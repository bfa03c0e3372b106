"""A region as the rows of an LP or a MILP."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats

SMALLEST_ENTRY = 1e-9  # solvers drop entries up to the first, and refuse them from the second
LARGEST_ENTRY = 1e15
LARGEST_BOUND = 1e20  # and from here they take a bound as infinite
USUAL_SMALLEST = 2.0**-26  # a row is scaled into this range where it fits
USUAL_LARGEST = 2.0**20
USUAL_SIZE = 2.0**-6  # and its largest entry up to this, since solvers' tolerances are absolute


class LinearModel(NamedTuple):
    """``A @ v <= b``, where ``v`` is the region's features and then the extra variables."""

    A: sp.csr_array
    b: Floats
    binary: Bools  # for each variable; the others are free
    extras: tuple[str, ...] = ()  # the extra variables' names

    def rescaled(self) -> "LinearModel":
        """The same inequalities, each times a power of two at which solvers keep all of it: 1 where that will do."""
        A = self.A.copy()
        A.eliminate_zeros()
        scales = [_scale(row, np.abs(A.data[A.indptr[row] : A.indptr[row + 1]]), b) for row, b in enumerate(self.b)]
        A.data *= np.repeat(scales, np.diff(A.indptr))
        return self._replace(A=A, b=self.b * scales)


def _scale(row: int, sizes: Floats, bound: float) -> float:
    smallest, largest = np.log2([sizes.min(), sizes.max()]) if len(sizes) else (0.0, 0.0)
    wanted = max(0.0, np.log2(USUAL_SIZE) - largest, np.log2(USUAL_SMALLEST) - smallest)
    wanted = np.ceil(min(wanted, np.log2(USUAL_LARGEST) - largest))
    least = np.floor(np.log2(SMALLEST_ENTRY) - smallest) + 1 if len(sizes) else -np.inf
    most = np.ceil(np.log2(LARGEST_ENTRY) - largest) - 1
    if bound:
        most = min(most, np.ceil(np.log2(LARGEST_BOUND) - np.log2(abs(bound))) - 1)
    if least > most or least > np.finfo(float).maxexp - 1:
        raise ValueError(
            f"Inequality {row} has weights from {sizes.min():.3g} to {sizes.max():.3g} and the bound {bound:.3g}. At "
            f"any scale a solver would drop a part of it, since weights must lie between {SMALLEST_ENTRY:g} and "
            f"{LARGEST_ENTRY:g}, and bounds below {LARGEST_BOUND:g}. Change the units, or zero the tiny weights."
        )
    return float(2.0 ** min(np.clip(wanted, least, most), np.finfo(float).maxexp - 1))
