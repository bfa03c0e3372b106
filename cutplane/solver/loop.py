"""The working-set loop. Every model is solved by it; they differ in the problem they hand it."""

import itertools
from typing import NamedTuple, Protocol

from cutplane.arrays import Floats, Ints
from cutplane.region.qp import QPError
from cutplane.solver.certificate import Certificate, Primal
from cutplane.solver.stopping import Round, Status, StopRule
from cutplane.solver.working_set import WorkingSet


class Iterate(NamedTuple):
    """Where the solver stands. It need not be feasible on either side."""

    pairs: WorkingSet
    weights: Floats
    prices: Floats  # multipliers of the dual constraints that tie its blocks together: inner slacks, or biases


class Violations(NamedTuple):
    """What pricing found."""

    keys: Ints  # the constraints that the next round should see
    primal: Primal | None  # the iterate made feasible; None if only a sample of the constraints was priced


class Problem(Protocol):
    """A QP with too many constraints to write down."""

    def trivial_certificate(self) -> Certificate:
        """A feasible point on each side, found without solving anything."""

    def price(self, iterate: Iterate, *, everything: bool = False) -> Violations:
        """Find the most violated constraints. With ``everything``, never settle for a sample."""

    def certify(self, iterate: Iterate, violations: Violations, best: Certificate, stop: StopRule) -> Certificate:
        """Tighten the bounds with what this round found."""

    def finish(self, primal: Primal) -> Primal:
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
    best, history, failure = problem.trivial_certificate(), [], ""
    for number in itertools.count(1):
        try:
            iterate = reduced.solve(iterate, best, stop)
        except QPError as error:
            failure = str(error)
        held, iterate = iterate.pairs, iterate._replace(pairs=iterate.pairs.drop_idle())
        violations = problem.price(iterate, everything=bool(failure) or stop.expired or number == stop.max_iter)
        best = problem.certify(iterate, violations, best, stop)
        facets = problem.busy_facets(iterate.pairs)
        history.append(Round(number, best.primal.value, best.dual.value, best.gap, len(held), facets, stop.seconds))
        stop.report(history[-1])
        status = stop.check(history) or ("solver_failed" if failure else None)
        if status and violations.primal is not None:  # after a sample, one more round prices everything
            break
        iterate = iterate._replace(pairs=(held if keep_idle else iterate.pairs).add(violations.keys))
    best = best._replace(primal=problem.finish(best.primal))
    if best.gap <= stop.tol:
        status = "optimal"
    elif status == "optimal":  # the tolerance is so fine that the last pass's rounding crossed it
        status = "stalled"
    assert status is not None
    return Outcome(best, iterate, status, history, failure)
