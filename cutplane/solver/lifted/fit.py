"""Fitting a lifted polytope, from rows to a solution."""

from typing import Protocol

import numpy as np

from cutplane.arrays import Floats
from cutplane.solver.anneal.descent import Annealing
from cutplane.solver.core import loop
from cutplane.solver.core.fit import Fit, WarmStart
from cutplane.solver.core.loop import Outcome, ReducedSolver
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.lifted.data import LiftedData, LiftedIterate, about_the_mean
from cutplane.solver.lifted.problem import LiftedProblem
from cutplane.solver.lifted.soft import COLD_START, WARM_START, SignSearch
from cutplane.solver.solution import LiftedSolution

SEARCH_SHARES = 2  # the search for signs gets one in this many of the time left


class LiftedPlan(Protocol):
    """How a fit goes."""

    annealing: Annealing

    def reduced(self, data: LiftedData) -> ReducedSolver[LiftedIterate]:
        """For the QP with these signs."""


def fit_lifted(
    rows: Rows, terms: int, settings: Settings, plan: LiftedPlan, stop: StopRule, warm: WarmStart | None
) -> Fit:
    """Anneal the signs, and solve the QP for them. The rows are labelled 0 (inner, first) and 1 (outer)."""
    fingerprint = rows.fingerprint()
    rows = about_the_mean(rows)
    earlier = None
    if warm is not None and warm.fingerprint == fingerprint and len(warm.iterate) == terms + 1:
        earlier = warm.iterate
    search = SignSearch.of(rows, terms, plan.annealing, settings.seed)
    stages = COLD_START if earlier is None else WARM_START
    table = search.annealed(settings.C, earlier, stages, stop.share(SEARCH_SHARES))

    data = LiftedData.of(rows, settings.C, table, search.curvature)
    problem = LiftedProblem(data, table)
    outcome = loop.solve(problem, plan.reduced(data), problem.seed(), stop, retain=loop.keep_all)
    primal = outcome.certificate.primal
    table = np.column_stack([primal.weights, primal.biases])
    return Fit(outcome, "annealing", WarmStart(fingerprint, settings.C, table), _solution(rows, data, outcome))


def _solution(rows: Rows, data: LiftedData, outcome: Outcome) -> LiftedSolution:
    primal, dual = outcome.certificate
    term_multipliers: Floats = np.zeros(data.signs.shape)
    term_multipliers[dual.pairs.keys] = dual.terms
    biases = rows.uncentred(primal.weights, primal.biases)
    signs = data.signs * (data.sides[:, None] > 0)
    return LiftedSolution(rows.source, signs, primal.weights, biases, dual.pairs.row_sums, term_multipliers)
