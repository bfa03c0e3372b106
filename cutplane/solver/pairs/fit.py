"""Fitting the paper's polytope, from rows to a solution."""

import numpy as np
import scipy.sparse as sp

from cutplane.clock import OutOfTimeError
from cutplane.solver import loop
from cutplane.solver.loop import Iterate, Outcome
from cutplane.solver.pairs import seeding
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.facets import highest_facets
from cutplane.solver.pairs.problem import PairProblem
from cutplane.solver.pairs.program import PairProgram
from cutplane.solver.reduced import facet_method, qp_package
from cutplane.solver.reduced.sweeps import FacetSweeps
from cutplane.solver.reduced.whole import WholeQP
from cutplane.solver.rows import Rows
from cutplane.solver.settings import Settings
from cutplane.solver.solution import Fit, Solution
from cutplane.solver.stopping import StopRule
from cutplane.solver.warm import WarmStart

UNCOMPILED_ROWS = 128  # up to here quadprog is done before the compiled code would have loaded
SEED_TOL, SEED_ROUNDS = 0.05, 12  # the clusters' solution is only a start


def fit_pairs(rows: Rows, settings: Settings, stop: StopRule, warm: WarmStart | None = None) -> Fit:
    """Solve for rows labelled 0 (inner, first) and 1 (outer)."""
    settings = settings._replace(qp_solver=chosen_method(settings, len(rows.X)))
    data, fingerprint, start = PairData.of(rows, settings.C), rows.fingerprint(), None
    if warm is not None and warm.fingerprint == fingerprint and warm.groups is None:
        start = seeding.rescaled(data, warm.iterate, settings.C / warm.C)
    outcome, problem = _solve(data, settings, stop, start)
    warm = WarmStart(fingerprint, settings.C, outcome.iterate._replace(pairs=outcome.iterate.pairs.bare()))
    fit = Fit(outcome, warm, _solution(rows, outcome))
    try:
        outer = highest_facets(outcome.certificate.primal, data.outer, stop, compiled=settings.qp_solver == "compiled")
    except OutOfTimeError:
        return fit
    violations, deciding = (np.concatenate(parts) for parts in zip(problem.highest, outer, strict=True))
    return fit._replace(outside=violations > 0, deciding=deciding)


def chosen_method(settings: Settings, rows: int) -> str:
    """What ``qp_solver`` comes to for this many rows."""
    large = settings.qp_solver == "auto" and settings.working_set and rows > UNCOMPILED_ROWS
    return "compiled" if large else settings.whole_qp_solver


def _solve(
    data: PairData, settings: Settings, stop: StopRule, start: Iterate | None = None
) -> tuple[Outcome, PairProblem]:
    rng = np.random.default_rng(settings.seed)
    sweeps = FacetSweeps(data, facet_method(settings.qp_solver), rng)
    problem = PairProblem(data, sweeps, rng)
    reduced: loop.ReducedSolver = sweeps
    if not sweeps.compiled:
        reduced = WholeQP(PairProgram(data), qp_package(settings.qp_solver), reduced if settings.working_set else None)

    def solve_roughly(part: PairData) -> Iterate:
        return _solve(part, settings._replace(init="nearest"), stop.share(4).rough(SEED_TOL, SEED_ROUNDS))[0].iterate

    if not settings.working_set:
        start = seeding.cold(data, np.arange(data.shape[0] * data.shape[1]))
    elif start is None and settings.init == "nearest":
        start = seeding.nearest(problem, rng, stop)
    elif start is None:
        start = seeding.from_clusters(problem, settings.init, solve_roughly, rng, stop.share(4))
    return loop.solve(problem, reduced, start, stop, keep_idle=not settings.working_set), problem


def _solution(rows: Rows, outcome: Outcome) -> Solution:
    """In the group QP, ``β_ij`` belongs to inner row i against facet j, and ``Σ_i β_ij`` to row j against group 0."""
    pairs = outcome.certificate.dual.pairs.drop_idle()
    facets, inner = pairs.shape
    multipliers = sp.block_array([[None, pairs.matrix.T], [sp.csr_array(pairs.row_sums[:, None]), None]], format="csr")
    groups = np.r_[np.zeros(inner, dtype=np.int64), 1 + np.arange(facets)]
    return Solution.of(rows, groups, outcome.certificate.primal, multipliers)
