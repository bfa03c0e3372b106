"""Fitting models with a budget of groups, from rows to a solution."""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Ints, is_too_large, row_dots
from cutplane.solver.anneal.descent import Annealing
from cutplane.solver.core import loop
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.fit import Fit, WarmStart
from cutplane.solver.core.loop import Outcome, ReducedSolver
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.whole import PackageUse
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.groups import proposal, thresholds
from cutplane.solver.groups.cone import Restrictions
from cutplane.solver.groups.data import GroupData, GroupIterate, Model
from cutplane.solver.groups.problem import GroupProblem
from cutplane.solver.groups.program import GroupProgram
from cutplane.solver.groups.selection import Selection
from cutplane.solver.solution import Solution

FAINT = 1e-4  # a start scaled down by this ranks rivals as before, and is all but zero
MOST_SOLVES = 8
WORTHWHILE = 3e-3  # regrouping goes on while a solve lowers the objective by this share
CODED_ROUNDS = 40  # five or so are usual
PILOT_ROUNDS = 100  # its model is only a start
SEARCH_SHARES = 2  # the search for groups gets one in this many of the time left
PILOT_SHARES = 3  # and so does the pilot
SEARCH_NAMES = {"kmeans": "k-means", "greedy": "greedy cuts"}


class GroupMethod(NamedTuple):
    """How the QP for fixed groups is solved."""

    whole: PackageUse
    reduced: ReducedSolver[GroupIterate]
    selection: Selection


class GroupPlan(Protocol):
    """How a whole fit goes."""

    annealing: Annealing
    pilot_rows: int | None  # the size of a sample to solve first

    def method(self, data: GroupData) -> GroupMethod:
        """For the QP with these groups."""


class Solved(NamedTuple):
    """A solve, with its groups and its model."""

    outcome: Outcome
    groups: Ints
    model: Model


def fit_groups(
    rows: Rows, budgets: Ints, settings: Settings, plan: GroupPlan, stop: StopRule, warm: WarmStart | None = None
) -> Fit:
    """Propose up to ``budgets[label]`` groups, then solve for them and regroup while that pays."""
    fingerprint = rows.fingerprint()
    model = proposed(rows, budgets, settings, plan, stop.share(SEARCH_SHARES), resumable(warm, fingerprint, budgets))
    solve = _solved_coded if isinstance(rows.X, Coded) else _solved_plain
    outcome, groups, model = solve(rows, model, settings, plan, stop)
    last = Model(outcome.iterate.weights, outcome.iterate.biases, model.labels)
    warm = WarmStart(fingerprint, settings.C, last)
    return Fit(outcome, search_name(settings, budgets), warm, _solution(rows, outcome, groups))


def fit_each_row(rows: Rows, settings: Settings, plan: GroupPlan, stop: StopRule) -> Fit:
    """One group for each row, starting from the constraints that bind in the nearest-neighbour rule."""
    data = GroupData.of(rows, settings.C, None)
    weights = rows.X * (FAINT / (float(rows.X.var()) or 1.0))
    nearest_neighbour = Model(weights, -row_dots(weights, rows.X) / 2, rows.labels)
    outcome = solve_groups(data, nearest_neighbour, settings, plan, stop)
    return Fit(outcome, "one group a row", None, _solution(rows, outcome, data.groups))


def solve_groups(
    data: GroupData, start: Model, settings: Settings, plan: GroupPlan, stop: StopRule, held: WorkingSet | None = None
) -> Outcome:
    """The QP for fixed groups, from the constraints that nearly bind at ``start``, and any multipliers ``held``."""
    method = plan.method(data)
    problem = GroupProblem(data, method.selection)
    iterate = problem.seed(start.weights, start.biases, stop)
    if held is not None and held.shape == data.shape:
        iterate = iterate.with_pairs(iterate.pairs.with_multipliers_of(held))
    reduced = method.whole.before(method.reduced, GroupProgram(data))
    if settings.working_set:
        return loop.solve(problem, reduced, iterate, stop, retain=method.selection.retain)
    everything = np.flatnonzero(data.row_labels[:, None] != data.labels)
    complete = iterate.with_pairs(iterate.pairs.add(everything))
    return loop.solve(problem, reduced, complete, stop, retain=loop.keep_all)


def resumable(warm: WarmStart | None, fingerprint: bytes, budgets: Ints) -> Model | None:
    """The earlier fit's model, if that was for the same rows and is within the budgets."""
    if warm is None or warm.fingerprint != fingerprint or not isinstance(warm.iterate, Model):
        return None
    return warm.iterate if (np.bincount(warm.iterate.labels) <= budgets).all() else None


def search_name(settings: Settings, budgets: Ints) -> str:
    """How the groups are found, in words."""
    return SEARCH_NAMES.get(settings.init, "annealing") if budgets.max() > 1 else "one group a class"


def proposed(
    rows: Rows, budgets: Ints, settings: Settings, plan: GroupPlan, stop: StopRule, earlier: Model | None
) -> Model:
    """A first model, by the search that the settings name."""
    if settings.init in SEARCH_NAMES:
        rng = np.random.default_rng(settings.seed)
        return earlier or proposal.clustered(rows, budgets, settings.init, rng, stop)
    is_coded = isinstance(rows.X, Coded)
    annealing = plan.annealing._replace(rows=thresholds.HOT_ROWS) if is_coded else plan.annealing
    search = proposal.GroupSearch.of(rows, budgets, annealing, settings)
    cold_start = proposal.MULTICLASS_START if max(len(budgets), settings.siblings) > 2 else proposal.COLD_START
    stages = proposal.WARM_START if earlier else cold_start
    model = search.annealed(settings.C, earlier, stages, stop)
    if not is_coded:
        return model
    cooling = proposal.GroupSearch.of(rows, budgets, plan.annealing._replace(rows=thresholds.COOLED_ROWS), settings)
    stages = proposal.CURVED_COOLING if rows.X.store.fractions.size else proposal.COOLING
    return cooling.annealed(settings.C, model, stages, stop)


def _solved_plain(rows: Rows, model: Model, settings: Settings, plan: GroupPlan, stop: StopRule) -> Solved:
    if plan.pilot_rows and not stop.expired:
        groups, _ = proposal.assigned(rows, model)
        pilot = rows.sample(plan.pilot_rows, np.random.default_rng(settings.seed), groups)
        rule = stop.share(PILOT_SHARES).rough(stop.tol, PILOT_ROUNDS)
        model = _regrouped(pilot, model, settings, plan, rule).model
    return _regrouped(rows, model, settings, plan, stop)


def _solved_coded(rows: Rows, model: Model, settings: Settings, plan: GroupPlan, stop: StopRule) -> Solved:
    """One solve, since the cooling has done the regrouping. If it drags on, the sturdier methods take over."""
    groups, model = proposal.assigned(rows, model)
    can_hand_over = stop.max_iter > CODED_ROUNDS and not is_too_large(*rows.X.shape)
    rule = replace(stop, max_iter=CODED_ROUNDS) if can_hand_over else stop
    outcome = solve_groups(GroupData.of(rows, settings.C, groups), model, settings, plan, rule)
    primal = outcome.certificate.primal
    model = Model(primal.weights, primal.biases, model.labels)
    if can_hand_over and outcome.status not in ("optimal", "time_limit"):
        return _solved_plain(rows.dense(), model, settings, plan, stop)
    return Solved(outcome, groups, model)


def _regrouped(rows: Rows, model: Model, settings: Settings, plan: GroupPlan, stop: StopRule) -> Solved:
    """Give each row to its best group and solve, while that pays. Returns the best solve."""
    groups, model = proposal.assigned(rows, model)
    restrictions = Restrictions.of(rows, settings)
    best = held = None
    least = np.inf
    for _ in range(MOST_SOLVES):
        cone = restrictions and restrictions.cone(model.weights)
        data = GroupData.of(rows, settings.C, groups)._replace(cone=cone)
        outcome = solve_groups(data, model, settings, plan, stop, held)
        held = outcome.iterate.pairs
        primal = outcome.certificate.primal
        model = Model(primal.weights, primal.biases, model.labels)
        optimal = outcome.status == "optimal"
        paid = primal.value <= (1 - WORTHWHILE) * least
        if best is None or (optimal and primal.value < least):
            best = Solved(outcome, groups, model)
            least = primal.value
        if not (optimal and paid) or stop.expired:
            break
        regrouped, model = proposal.assigned(rows, model)
        if (regrouped == groups).all():
            break
        groups = regrouped
    assert best is not None
    return best


def _solution(rows: Rows, outcome: Outcome, groups: Ints) -> Solution:
    primal, dual = outcome.certificate
    biases = rows.uncentred(primal.weights, primal.biases)
    return Solution(rows.source, groups, primal.weights, biases, dual.pairs.drop_idle().matrix)
