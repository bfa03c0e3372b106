"""Fitting the paper's polytope, from rows to a solution."""

import math
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
import scipy.sparse as sp

from cutplane.clock import OutOfTimeError
from cutplane.solver.core import loop
from cutplane.solver.core.fit import Fit, WarmStart
from cutplane.solver.core.loop import Outcome
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.whole import PackageUse
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.pairs import seeding
from cutplane.solver.pairs.data import PairData, PairIterate
from cutplane.solver.pairs.facets import highest_facets
from cutplane.solver.pairs.pricing import Pricer
from cutplane.solver.pairs.problem import PairProblem
from cutplane.solver.pairs.program import PairProgram
from cutplane.solver.pairs.sweeps import FacetMethod, FacetSweeps
from cutplane.solver.search import Searches
from cutplane.solver.solution import Solution

SEED_TOL = 0.05  # the clusters' solution is only a start
SEED_ROUNDS = 12
TIMED_FACETS = 2000  # enough to tell how long a pass takes
SEED_SHARES = 4  # clustering, and solving for the clusters, each get one in this many of the time left


class PairMethod(NamedTuple):
    """How one pair QP is solved."""

    whole: PackageUse
    facets: FacetMethod
    searches: Searches
    shards: int  # of the inner class, when a cold start is seeded; their number is then halved,
    repeats: int  # after every so many rounds
    new_pairs: int  # for a facet in a round
    threaded_entries: float  # pairs times features from which a sweep takes two threads


class PairPlan(Protocol):
    """How a whole fit goes."""

    def method(self, data: PairData) -> PairMethod:
        """For one QP."""


def fit_pairs(rows: Rows, settings: Settings, plan: PairPlan, stop: StopRule, warm: WarmStart | None = None) -> Fit:
    """Solve for rows labelled 0 (inner, first) and 1 (outer)."""
    data = PairData.of(rows, settings.C)
    fingerprint = rows.fingerprint()
    start = None
    if warm is not None and warm.fingerprint == fingerprint and isinstance(warm.iterate, PairIterate):
        start = seeding.rescaled(data, warm.iterate, settings.C / warm.C)
    outcome, problem, pricer = _solve(data, settings, plan, stop, start)
    next_start = WarmStart.of(outcome, settings.C, fingerprint)
    fit = Fit(outcome, pricer.search.name, next_start, _solution(rows, outcome))
    if math.isinf(outcome.certificate.primal.value):  # there was no time for a pass
        return fit
    try:
        outer_scores, outer_facets = highest_facets(outcome.certificate.primal, data.outer, pricer.searches, stop)
    except OutOfTimeError:
        return fit
    inner_scores, inner_facets = problem.highest
    return fit._replace(outside=np.r_[inner_scores, outer_scores] > 0, deciding=np.r_[inner_facets, outer_facets])


def _solve(
    data: PairData, settings: Settings, plan: PairPlan, stop: StopRule, start: PairIterate | None = None
) -> tuple[Outcome, PairProblem, Pricer]:
    method = plan.method(data)
    rng = np.random.default_rng(settings.seed)
    pricer = Pricer(data.inner, method.searches, method.new_pairs, rng)

    def solve_clusters(part: PairData) -> WorkingSet:
        rule = stop.share(SEED_SHARES).rough(SEED_TOL, SEED_ROUNDS)
        outcome, _, _ = _solve(part, settings._replace(init="nearest"), plan, rule)
        return outcome.iterate.pairs

    shards = []
    if not settings.working_set:
        start = data.cold_start(np.arange(data.shape[0] * data.shape[1]))
    elif start is None:
        halvings = range(1, method.shards.bit_length() - 1)
        shards = [method.shards >> count for count in halvings for _ in range(method.repeats)]
        if settings.init == "nearest":
            start = seeding.nearest(data, pricer, method.shards, stop)
        else:
            start = seeding.from_clusters(data, settings.init, solve_clusters, rng, stop.share(SEED_SHARES))

    sweeps = FacetSweeps(data, method.facets, rng, len(shards), method.threaded_entries)
    problem = PairProblem(data, pricer, sweeps, shards, stop.with_grace())
    reduced = method.whole.before(sweeps, PairProgram(data))
    retain = WorkingSet.drop_idle if settings.working_set else loop.keep_all
    return loop.solve(problem, reduced, start, _sparing_a_pass(stop, data, pricer), retain=retain), problem, pricer


def _sparing_a_pass(stop: StopRule, data: PairData, pricer: Pricer) -> StopRule:
    """Rounds end early enough for the last pass, unless that would take most of the time."""
    if stop.time_limit is None or len(data.outer) <= TIMED_FACETS:
        return stop
    before = stop.seconds
    pricer.search.top(data.outer[:TIMED_FACETS])
    seconds = (stop.seconds - before) * len(data.outer) / TIMED_FACETS
    return stop if seconds > stop.seconds_left / 2 else replace(stop, time_limit=stop.time_limit - seconds)


def _solution(rows: Rows, outcome: Outcome) -> Solution:
    """In the group QP, ``β_ij`` belongs to inner row i against facet j, and ``Σ_i β_ij`` to row j against group 0."""
    primal, dual = outcome.certificate
    pairs = dual.pairs.drop_idle()
    facets, inner = pairs.shape
    against_inner = sp.csr_array(pairs.row_sums[:, None])
    multipliers = sp.block_array([[None, pairs.matrix.T], [against_inner, None]], format="csr")
    groups = np.r_[np.zeros(inner, dtype=np.int64), 1 + np.arange(facets)]
    return Solution(rows.source, groups, primal.weights, rows.uncentred(primal.weights, primal.biases), multipliers)
