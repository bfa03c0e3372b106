"""What one fit hands to the next."""

from typing import NamedTuple

from cutplane.arrays import Ints
from cutplane.solver.loop import Iterate


class WarmStart(NamedTuple):
    """The last iterate of a fit. Any start leads to the same optimum, but one from other rows is of no help."""

    fingerprint: bytes  # of the rows
    C: float
    iterate: Iterate
    groups: Ints | None = None  # None for the paper's polytope
