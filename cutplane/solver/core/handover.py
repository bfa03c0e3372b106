"""Two reduced solvers in turn: a quick one for as long as it serves, and then a sturdy one."""

import contextlib
import math
from typing import Generic

from cutplane.backends.quadprog import QPError
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.loop import It, ReducedSolver
from cutplane.solver.core.stopping import StopRule


class Handover(Generic[It]):
    """Hands over for good after so many rounds, once the working set is large, or if the first method fails."""

    def __init__(
        self, first: ReducedSolver[It], beyond: ReducedSolver[It], rounds: int, most_constraints: float = math.inf
    ) -> None:
        self._first = first
        self._beyond = beyond
        self._rounds = rounds
        self._most_constraints = most_constraints
        self._solves = 0
        self._handed_over = False

    @property
    def name(self) -> str:
        """Whichever of the two have run."""
        if not self._handed_over:
            return self._first.name
        return f"{self._first.name}, then {self._beyond.name}" if self._solves else self._beyond.name

    def solve(self, iterate: It, best: Certificate, stop: StopRule) -> It:
        """Move to, or towards, the optimum over the working set."""
        if stop.expired:
            return iterate
        small = len(iterate.pairs) <= self._most_constraints and self._solves < self._rounds
        if small and not self._handed_over:
            self._solves += 1
            with contextlib.suppress(QPError):
                return self._first.solve(iterate, best, stop)
        self._handed_over = True
        return self._beyond.solve(iterate, best, stop)
