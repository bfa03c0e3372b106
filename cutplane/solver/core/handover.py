"""Two reduced solvers in turn: a quick one for as long as it serves, and then a sturdy one."""

import contextlib
from collections.abc import Callable
from typing import Generic

from cutplane.backends.quadprog import QPError
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.loop import It, ReducedSolver
from cutplane.solver.core.stopping import StopRule


class Handover(Generic[It]):
    """Hands over after so many rounds, once an iterate no longer suits the first method, or if that fails."""

    def __init__(
        self,
        first: ReducedSolver[It],
        beyond: ReducedSolver[It],
        rounds: int,
        suits: Callable[[It], bool] = lambda _: True,
    ) -> None:
        self._first = first
        self._beyond = beyond
        self._rounds = rounds
        self._suits = suits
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
        if not self._handed_over and self._solves < self._rounds and self._suits(iterate):
            self._solves += 1
            with contextlib.suppress(QPError):
                return self._first.solve(iterate, best, stop)
        self._handed_over = True
        return self._beyond.solve(iterate, best, stop)
