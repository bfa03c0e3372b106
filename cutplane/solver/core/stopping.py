"""When a fit ends, and what it records on the way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple

from cutplane.clock import clock
from cutplane.threads import abandoned

Status = Literal["optimal", "max_iter", "time_limit", "stalled", "solver_failed"]

PATIENCE = 100  # rounds in which the gap must shrink, or the fit has stalled
STALLED = 0.99  # the share of the gap that is then left
INSTANT = 1e-3  # seconds
GRACE = 0.12  # of a time limit,
LEAST_GRACE = 1.2  # or this many seconds


class Round(NamedTuple):
    """The state after one round."""

    number: int
    primal: float  # the best upper bound so far
    dual: float  # the best lower bound so far
    gap: float
    pairs: int  # constraints in the working set
    facets: int  # facets, or groups, that hold a positive multiplier
    seconds: float  # since the fit began


def _ignore(_: Round, part: tuple[int, int] = (0, 1)) -> None:
    return None


@dataclass(frozen=True)
class StopRule:
    """The tolerance and the limits of one fit. The clock starts when it is made."""

    tol: float
    max_iter: int
    time_limit: float | None = None
    report: Callable[..., None] = _ignore  # it gets each round
    started: float = field(default_factory=clock.now)

    @property
    def seconds(self) -> float:
        """Time used, apart from compiling."""
        return clock.now() - self.started

    @property
    def seconds_left(self) -> float:
        """Time until the limit. Work that has been abandoned has none."""
        if abandoned():
            return 0.0
        return float("inf") if self.time_limit is None else max(0.0, self.time_limit - self.seconds)

    @property
    def limit_left(self) -> float | None:
        """As the ``time_limit`` of another fit, which must be positive."""
        return None if self.time_limit is None else max(self.seconds_left, INSTANT)

    @property
    def expired(self) -> bool:
        """Whether the time limit has passed."""
        return self.seconds_left == 0

    def rough(self, tol: float, max_iter: int) -> "StopRule":
        """A rule for a preliminary solve: on the same clock, and unreported."""
        return StopRule(max(tol, self.tol), min(max_iter, self.max_iter), self.time_limit, started=self.started)

    def part(self, tol: float) -> "StopRule":
        """A rule for one solve of several that together meet this one."""
        return replace(self, tol=tol)

    def with_grace(self) -> "StopRule":
        """A rule for the last pass, which may run a little over."""
        if self.time_limit is None:
            return self
        return replace(self, time_limit=self.time_limit + max(LEAST_GRACE, GRACE * self.time_limit))

    def reporting_as(self, place: int, count: int) -> "StopRule":
        """A rule for one of several regions."""
        return replace(self, report=partial(self.report, part=(place, count)))

    def share(self, solves: int) -> "StopRule":
        """A rule for the next of this many independent solves, with its share of the time that is left."""
        return self if self.time_limit is None else replace(self, time_limit=self.seconds + self.seconds_left / solves)

    def check(self, history: Sequence[Round]) -> Status | None:
        """The reason to stop after the last of these rounds, if there is one."""
        gap = history[-1].gap
        if gap <= self.tol:
            return "optimal"
        if self.expired:
            return "time_limit"
        if len(history) >= self.max_iter:
            return "max_iter"
        if len(history) > PATIENCE and gap > STALLED * history[-1 - PATIENCE].gap:
            return "stalled"
        return None
