"""The working-set loop. Every model is solved by it; they differ in the problem they hand it."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.backends.quadprog import QPError
from cutplane.solver.core.certificate import Certificate, Primal
from cutplane.solver.core.stopping import Round, Status, StopRule
from cutplane.solver.core.working_set import WorkingSet

LARGEST_ANSWER = 1e150  # its square is finite


@dataclasses.dataclass(frozen=True)
class Iterate:
    """Where the solver stands. It need not be feasible on either side. A family may add arrays of its own."""

    pairs: WorkingSet
    weights: Floats
    has_own_pairs: ClassVar[bool] = False  # whether its solver chooses the working set

    def with_pairs(self, pairs: WorkingSet) -> Self:
        """The same, with another working set."""
        return dataclasses.replace(self, pairs=pairs)


It = TypeVar("It", bound=Iterate)
It_contra = TypeVar("It_contra", bound=Iterate, contravariant=True)


class Priced(NamedTuple):
    """What a round found."""

    keys: Ints  # the constraints that the next round should see
    certificate: Certificate


class Problem(Protocol[It_contra]):
    """A QP with too many constraints to write down. It trusts no iterate: every bound comes from its own data."""

    def trivial_certificate(self) -> Certificate:
        """A feasible point on each side, found without solving anything."""

    def price(self, iterate: It_contra, best: Certificate, stop: StopRule) -> Priced:
        """Find the most violated constraints, and tighten the bounds."""

    def last_bounds(self, iterate: It_contra, best: Certificate, stop: StopRule) -> Certificate:
        """Tighten the bounds in a round that no other will follow.

        Once time is up, this and ``finish`` together make at most one pass over the constraints.
        """

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """The model to return: no worse than ``primal``, with every slack at its least."""

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many facets or groups these pairs hold."""


class ReducedSolver(Protocol[It]):
    """A method for the QP restricted to the working set."""

    @property
    def name(self) -> str:
        """What has run so far, in words."""

    def solve(self, iterate: It, best: Certificate, stop: StopRule) -> It:
        """Move to, or towards, the optimum over ``iterate.pairs``. May raise ``QPError``."""


class Outcome(NamedTuple):
    """How a solve ended."""

    certificate: Certificate
    iterate: Any  # the place to warm-start from
    status: Status
    history: list[Round]
    method: str
    failure: str = ""  # the cause, if the status is "solver_failed"


Retention = Callable[[WorkingSet], WorkingSet]  # what the next round keeps of this one's working set


def keep_all(pairs: WorkingSet) -> WorkingSet:
    """For a working set that only grows."""
    return pairs


def solve(
    problem: Problem[It],
    reduced: ReducedSolver[It],
    iterate: It,
    stop: StopRule,
    retain: Retention = WorkingSet.drop_idle,
) -> Outcome:
    """Grow and trim the working set until the duality gap closes or a limit is reached."""
    best = problem.trivial_certificate()
    history: list[Round] = []
    failure = ""
    for number in itertools.count(1):
        try:
            iterate = _checked(reduced.solve(iterate, best, stop), iterate.pairs)
        except QPError as error:
            failure = str(error)
        held = iterate.pairs
        iterate = iterate.with_pairs(held.drop_idle())

        if failure or stop.expired or number == stop.max_iter:
            keys = held.keys
            best = problem.last_bounds(iterate, best, stop)
        else:
            keys, best = problem.price(iterate, best, stop)

        facets = problem.busy_facets(iterate.pairs)
        upper, lower = best.primal.value, best.dual.value
        history.append(Round(number, upper, lower, best.gap, len(held), facets, stop.seconds))
        stop.report(history[-1])
        status = stop.check(history)
        if status or failure or best.crossed:
            break
        iterate = iterate.with_pairs(retain(held).add(keys))

    best = best._replace(primal=problem.finish(best.primal, stop))
    if best.crossed:
        status = "solver_failed"
        failure = "the lower bound passed the upper one"
    elif best.gap <= stop.tol:
        status = "optimal"
    elif status == "optimal":  # there was no time for the last pass, or its rounding crossed a very fine tolerance
        status = "time_limit" if stop.expired else "stalled"
    return Outcome(best, iterate, status or "solver_failed", history, reduced.name, failure)


def _checked(iterate: It, asked: WorkingSet) -> It:
    """A reduced solver's answer, if it is numbers for the constraints that it was given."""
    arrays = [part for part in vars(iterate).values() if isinstance(part, np.ndarray)]
    arrays.append(iterate.pairs.multipliers)
    if not all(np.abs(part).max(initial=0.0) < LARGEST_ANSWER for part in arrays):
        raise QPError("its answer overflowed")
    if not (
        iterate.has_own_pairs or iterate.pairs.keys is asked.keys or np.array_equal(iterate.pairs.keys, asked.keys)
    ):
        raise QPError("its answer is for other constraints")
    return iterate
