"""The reduced QP in one piece, through a QP package."""

from typing import Generic, NamedTuple, Protocol

from cutplane.arrays import Floats
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.handover import Handover
from cutplane.solver.core.loop import It, ReducedSolver
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.reduced import PACKAGES
from cutplane.solver.reduced.program import Program

SMALL_SECONDS = 20.0  # a small QP that takes longer is cycling
SMALL_ROUNDS = 40  # exact solves that have not closed the gap by now are limited by the package's precision
FULL_SECONDS = 3600.0  # so that even the full QP always ends


class Formulation(Protocol[It]):
    """How a problem writes its reduced QP, and reads the answer."""

    def write(self, iterate: It) -> Program:
        """The QP over ``iterate.pairs``."""

    def read(self, iterate: It, point: Floats, multipliers: Floats) -> It:
        """The iterate at a solution."""


class WholeQP(Generic[It]):
    """One call of the package a round."""

    def __init__(self, form: Formulation[It], package: str, seconds: float) -> None:
        self.name = package
        self._form = form
        self._seconds = seconds

    def solve(self, iterate: It, best: Certificate, stop: StopRule) -> It:
        """The optimum over the working set."""
        if stop.expired or not len(iterate.pairs):
            return iterate
        program = self._form.write(iterate)
        point, multipliers = PACKAGES[self.name](program, min(self._seconds, stop.seconds_left))
        return self._form.read(iterate, point, multipliers)


class PackageUse(NamedTuple):
    """The part that a QP package plays in a solve."""

    package: str
    most_constraints: float  # in a working set that it solves whole: 0 for no part at all, inf for the full QP

    def before(self, beyond: ReducedSolver[It], form: Formulation[It]) -> ReducedSolver[It]:
        """The package for as long as it serves, and then ``beyond``."""
        if self.most_constraints == 0:
            return beyond
        if self.most_constraints == float("inf"):
            return WholeQP(form, self.package, FULL_SECONDS)
        whole = WholeQP(form, self.package, SMALL_SECONDS)
        return Handover(whole, beyond, SMALL_ROUNDS, lambda iterate: len(iterate.pairs) <= self.most_constraints)
