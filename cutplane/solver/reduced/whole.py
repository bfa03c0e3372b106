"""The reduced QP in one piece, for as long as it is small."""

from typing import Protocol

from cutplane.arrays import Floats
from cutplane.backends.quadprog import QPError
from cutplane.solver.certificate import Certificate
from cutplane.solver.loop import Iterate, ReducedSolver
from cutplane.solver.reduced.program import Package, Program
from cutplane.solver.stopping import StopRule

WHOLE_VARIABLES = 300  # quadprog takes a tenth of a second here, and its time grows with the cube
WHOLE_CONSTRAINTS = 1500
WHOLE_SECONDS = 20.0  # a QP of that size that takes longer is cycling
WHOLE_ROUNDS = 40  # exact solves that have not closed the gap by now are limited by the package's precision
FULL_SECONDS = 3600.0


class Formulation(Protocol):
    """How a problem writes its reduced QP, and reads the answer."""

    variables: int

    def write(self, iterate: Iterate) -> Program:
        """The QP over ``iterate.pairs``."""

    def read(self, iterate: Iterate, point: Floats, multipliers: Floats) -> Iterate:
        """The iterate at a solution."""


class WholeQP:
    """Hands over for good to the method ``beyond``, if there is one, once the QP is large or the package fails."""

    def __init__(self, form: Formulation, package: Package, beyond: ReducedSolver | None) -> None:
        self._form, self._package, self._beyond = form, package, beyond
        self._rounds_left = WHOLE_ROUNDS if form.variables <= WHOLE_VARIABLES else 0

    def solve(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Iterate:
        """The optimum over the working set."""
        if stop.expired:
            return iterate
        if not len(iterate.pairs):
            return self._beyond.solve(iterate, best, stop) if self._beyond else iterate
        if self._beyond is None:
            return self._solve(iterate, min(FULL_SECONDS, stop.seconds_left))
        if self._rounds_left and len(iterate.pairs) <= WHOLE_CONSTRAINTS:
            self._rounds_left -= 1
            try:
                return self._solve(iterate, min(WHOLE_SECONDS, stop.seconds_left))
            except QPError:
                pass
        self._rounds_left = 0
        return self._beyond.solve(iterate, best, stop)

    def _solve(self, iterate: Iterate, seconds: float) -> Iterate:
        return self._form.read(iterate, *self._package(self._form.write(iterate), seconds))
