"""The form in which a reduced QP goes to a QP package."""

from collections.abc import Callable
from typing import Any, NamedTuple

import scipy.sparse as sp

from cutplane.arrays import Bools, Floats


class Program(NamedTuple):
    """Minimise ``½ Σ curvature·x² + cost @ x`` subject to ``A @ x >= lower`` and ``x[nonnegative] >= 0``."""

    curvature: Floats  # zero for slacks and biases
    cost: Floats
    A: Any  # dense or sparse
    lower: Floats
    nonnegative: Bools
    start: Floats  # the last solution; a package that needs curvature pulls the flat variables gently towards it

    def dense_rows(self) -> Floats:
        """``A`` as an array."""
        return self.A.toarray() if sp.issparse(self.A) else self.A


# Given a program and the seconds it may take: a solution and the multipliers of A's rows, or QPError.
Package = Callable[[Program, float], tuple[Floats, Floats]]
