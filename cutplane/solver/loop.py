"""The working-set loop. Every model is solved by it; they differ in the problem they hand it."""

import itertools
from typing import NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.backends.quadprog import QPError
from cutplane.solver.certificate import Certificate, Primal
from cutplane.solver.stopping import Round, Status, StopRule
from cutplane.solver.working_set import WorkingSet

LARGEST_ANSWER = 1e150  # its square is finite


class Iterate(NamedTuple):
    """Where the solver stands. It need not be feasible on either side."""

    pairs: WorkingSet
    weights: Floats
    prices: Floats  # multipliers of the dual constraints that tie its blocks together: inner slacks, or biases


class Priced(NamedTuple):
    """What a round found."""

    keys: Ints  # the constraints that the next round should see
    certificate: Certificate


class Problem(Protocol):
    """A QP with too many constraints to write down. It trusts no iterate: every bound comes from its own data."""

    def trivial_certificate(self) -> Certificate:
        """A feasible point on each side, found without solving anything."""

    def price(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Priced:
        """Find the most violated constraints, and tighten the bounds."""

    def last_bounds(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Certificate:
        """Tighten the bounds in a round that no other will follow.

        Once time is up, this and ``finish`` together make at most one pass over the constraints.
        """

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """The model to return: no worse than ``primal``, with every slack at its least."""

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many facets or groups these pairs hold."""


class ReducedSolver(Protocol):
    """A method for the QP restricted to the working set."""

    def solve(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Iterate:
        """Move to, or towards, the optimum over ``iterate.pairs``. May raise ``QPError``."""


class Outcome(NamedTuple):
    """How a solve ended."""

    certificate: Certificate
    iterate: Iterate  # the place to warm-start from
    status: Status
    history: list[Round]
    failure: str = ""  # the QP package's own words, if the status is "solver_failed"


def solve(
    problem: Problem, reduced: ReducedSolver, iterate: Iterate, stop: StopRule, keep_idle: bool = False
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
        iterate = iterate._replace(pairs=held.drop_idle())
        if failure or stop.expired or number == stop.max_iter:
            keys, best = held.keys, problem.last_bounds(iterate, best, stop)
        else:
            keys, best = problem.price(iterate, best, stop)
        facets = problem.busy_facets(iterate.pairs)
        history.append(Round(number, best.primal.value, best.dual.value, best.gap, len(held), facets, stop.seconds))
        stop.report(history[-1])
        if (status := stop.check(history)) or failure or best.crossed:
            break
        iterate = iterate._replace(pairs=(held if keep_idle else iterate.pairs).add(keys))
    best = best._replace(primal=problem.finish(best.primal, stop))
    if best.crossed:
        return Outcome(best, iterate, "solver_failed", history, "the lower bound passed the upper one")
    if best.gap <= stop.tol:
        status = "optimal"
    elif status == "optimal":  # the tolerance is so fine that the last pass's rounding crossed it
        status = "stalled"
    return Outcome(best, iterate, status or "solver_failed", history, failure)


def _checked(iterate: Iterate, asked: WorkingSet) -> Iterate:
    """A reduced solver's answer, if it is numbers for the constraints that it was given."""
    numbers = (iterate.pairs.multipliers, iterate.weights, iterate.prices)
    if not all(np.abs(part).max(initial=0.0) < LARGEST_ANSWER for part in numbers):
        raise QPError("its answer overflowed")
    if iterate.pairs.keys is not asked.keys and not np.array_equal(iterate.pairs.keys, asked.keys):
        raise QPError("its answer is for other constraints")
    return iterate
