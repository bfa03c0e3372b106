"""Fitting models with a budget of groups, from rows to a solution."""

import numpy as np

from cutplane.arrays import Ints, row_dots
from cutplane.solver import loop
from cutplane.solver.clusters import means
from cutplane.solver.groups import proposal
from cutplane.solver.groups.anneal import Model
from cutplane.solver.groups.data import GroupData
from cutplane.solver.groups.problem import GroupProblem
from cutplane.solver.groups.program import GroupProgram
from cutplane.solver.loop import Outcome
from cutplane.solver.reduced import interior, qp_package
from cutplane.solver.reduced.whole import WholeQP
from cutplane.solver.rows import Rows
from cutplane.solver.settings import Settings
from cutplane.solver.solution import Fit, Solution
from cutplane.solver.stopping import StopRule
from cutplane.solver.warm import WarmStart

FAINT = 1e-4  # a start scaled down by this ranks rivals as before, and is all but zero
MOST_SOLVES = 8
PILOT_ROWS = 50_000  # a working set strays for some rounds from a poor start, so let it do that on a sample
PILOT_ROUNDS = 100  # its model is only a start
WORTHWHILE = 3e-3  # regrouping goes on while a solve lowers the objective by this share


def fit_groups(rows: Rows, budgets: Ints, settings: Settings, stop: StopRule, warm: WarmStart | None = None) -> Fit:
    """Propose up to ``budgets[label]`` groups, then solve for them and regroup while that pays."""
    budgets, fingerprint = np.minimum(budgets, np.bincount(rows.labels)), rows.fingerprint()
    model = _proposed(
        rows, budgets, settings, stop.share(2), warm if warm and warm.fingerprint == fingerprint else None
    )
    if len(rows.X) > 2 * PILOT_ROWS and not stop.expired:
        pilot = _pilot(rows, proposal.assigned(rows, model)[0], np.random.default_rng(settings.seed))
        model = _regrouped(pilot, model, settings, stop.share(3).rough(stop.tol, PILOT_ROUNDS))[2]
    outcome, groups, _ = _regrouped(rows, model, settings, stop)
    return _as_fit(rows, outcome, groups, WarmStart(fingerprint, settings.C, outcome.iterate, groups))


def fit_each_row(rows: Rows, settings: Settings, stop: StopRule) -> Fit:
    """One group for each row, starting from the constraints that bind in the nearest-neighbour rule."""
    data = GroupData.of(rows, settings.C, None)
    weights = rows.X * (FAINT / (float(rows.X.var()) or 1.0))
    outcome = solve_groups(data, Model(weights, -row_dots(weights, rows.X) / 2, rows.labels), settings, stop)
    return _as_fit(rows, outcome, data.groups, WarmStart(b"", settings.C, outcome.iterate))


def _pilot(rows: Rows, groups: Ints, rng: np.random.Generator) -> Rows:
    """A sample, weighted to stand for all. It favours small groups and costly or outlying rows, to lose no facet."""
    sizes, offsets = np.bincount(groups), rows.X - means(rows.X, rows.costs, groups)[groups]
    spreads = rows.costs * row_dots(offsets, offsets)
    shares = np.maximum(rows.costs / rows.costs.sum(), spreads / (2 * spreads.sum() or 1.0))
    chances = np.minimum(1.0, PILOT_ROWS * np.maximum(shares, 1 / (4 * len(sizes) * sizes[groups])))
    chosen = np.flatnonzero(rng.random(len(chances)) < chances)
    part = rows.take(chosen)
    return part._replace(copies=part.copies / chances[chosen], costs=part.costs / chances[chosen])


def _regrouped(rows: Rows, model: Model, settings: Settings, stop: StopRule) -> tuple[Outcome, Ints, Model]:
    """Give each row to its best group and solve, while that pays. The best solve, with its groups and its model."""
    groups, model = proposal.assigned(rows, model)
    best: tuple[Outcome, Ints, Model] | None = None
    for _ in range(MOST_SOLVES):
        outcome = solve_groups(GroupData.of(rows, settings.C, groups), model, settings, stop)
        primal, last = outcome.certificate.primal, best[0].certificate.primal.value if best else np.inf
        model = Model(primal.weights, primal.biases, model.labels)
        if best is None or (primal.value < last and outcome.status == "optimal"):
            best = outcome, groups, model
        if outcome.status != "optimal" or stop.expired or primal.value > (1 - WORTHWHILE) * last:
            break
        regrouped, model = proposal.assigned(rows, model)
        if (regrouped == groups).all():
            break
        groups = regrouped
    assert best is not None
    return best


def _as_fit(rows: Rows, outcome: Outcome, groups: Ints, warm: WarmStart) -> Fit:
    primal, dual = outcome.certificate
    warm = warm._replace(iterate=warm.iterate._replace(pairs=warm.iterate.pairs.bare()))
    return Fit(outcome, warm, Solution.of(rows, groups, primal, dual.pairs.drop_idle().matrix))


def solve_groups(data: GroupData, start: Model, settings: Settings, stop: StopRule) -> Outcome:
    """The QP for fixed groups, from the constraints that nearly bind at ``start``."""
    program = GroupProgram(data)
    few = program.variables - len(data.X) <= interior.MOST_VARIABLES and len(data.labels) <= interior.MOST_GROUPS
    problem = GroupProblem(data, cautious=few)
    iterate = problem.seed(start.weights, start.biases, stop)
    if not settings.working_set:
        everything = np.flatnonzero(data.labels[data.groups, None] != data.labels)
        iterate = iterate._replace(pairs=iterate.pairs.add(everything))
    reduced: loop.ReducedSolver
    if few:
        reduced = interior.InteriorPoint(data)
    else:
        from cutplane.solver.reduced.ascent import RowAscent

        reduced = RowAscent(data, np.random.default_rng(settings.seed))
    if settings.qp_solver != "compiled":
        package = qp_package(settings.whole_qp_solver)
        reduced = WholeQP(program, package, reduced if settings.working_set else None)
    return loop.solve(problem, reduced, iterate, stop, keep_idle=few or not settings.working_set)


def _proposed(rows: Rows, budgets: Ints, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Model:
    rng, earlier = np.random.default_rng(settings.seed), None
    if warm is not None and warm.groups is not None:
        earlier = Model(warm.iterate.weights, warm.iterate.prices, GroupData.of(rows, warm.C, warm.groups).labels)
        earlier = earlier if (np.bincount(earlier.labels) <= budgets).all() else None
    if settings.init == "nearest":
        return proposal.annealed(rows, settings.C, budgets, earlier, rng, stop)
    return earlier or proposal.clustered(rows, budgets, settings.init, rng, stop)
