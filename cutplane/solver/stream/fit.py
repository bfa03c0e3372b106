"""Fitting a budget of groups to a stream, from its sample to a solution."""

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.anneal.descent import Stage
from cutplane.solver.core import loop
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.fit import Fit, WarmStart
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import Round, StopRule
from cutplane.solver.groups.cone import Restrictions
from cutplane.solver.groups.data import Model
from cutplane.solver.groups.fit import SEARCH_NAMES, GroupPlan, proposed, resumable, search_name
from cutplane.solver.groups.proposal import GroupSearch, assigned
from cutplane.solver.solution import Solution, StreamedSolution
from cutplane.solver.stream.passes import share_out
from cutplane.solver.stream.problem import CellProblem, DampedSteps
from cutplane.solver.stream.steps import tightened
from cutplane.solver.stream.stream import Stream

START_SHARES = 2  # the first model gets one in this many of the time left
COOLING = (Stage(0.3, 45), Stage(0.1, 45))  # far cheaper than the rounds that it saves, above all on idle facets
REHEARSALS = 6  # regroupings on the sample, where a pass costs next to nothing
REGROUPINGS = 3  # while rows may change groups, facets slide round a curved class for dozens of passes
SETTLED = 3e-3  # the gap from which the groups stay as they are


def fit_stream(
    stream: Stream, budgets: Ints, settings: Settings, plan: GroupPlan, stop: StopRule, warm: WarmStart | None
) -> tuple[Fit, Ints]:
    """Find groups on the sample, improve them for a few passes, and then solve the QP for those.

    Also returns the model's ``leads``, as in ``Totals``.
    """
    fingerprint = stream.sample.fingerprint()
    earlier = resumable(warm, fingerprint, budgets)
    model = _first_model(stream, budgets, settings, plan, stop.share(START_SHARES).rough(SETTLED, 1), earlier)
    problem = _regrouped(stream, model, REGROUPINGS, settings, plan, stop)
    outcome = loop.solve(problem, DampedSteps(problem), problem.seed(), stop, retain=problem.held)
    best = problem.upper
    warm = WarmStart(fingerprint, settings.C, _model_at(best.tables.scores, best.tables.labels))
    return Fit(outcome, search_name(settings, budgets), warm, _solution(stream, problem)), best.totals.leads


def _first_model(
    stream: Stream, budgets: Ints, settings: Settings, plan: GroupPlan, stop: StopRule, earlier: Model | None
) -> Model:
    """From the sample alone."""
    sample = stream.sample
    model = proposed(sample, budgets, settings, plan, stop, earlier)
    if settings.init not in SEARCH_NAMES and not isinstance(sample.X, Coded):
        model = GroupSearch.of(sample, budgets, plan.annealing, settings).annealed(settings.C, model, COOLING, stop)
    table = np.column_stack([model.weights, model.biases])
    model = _model_at(tightened(table, model.labels, sample, settings.C), model.labels)
    if stop.expired:
        return model
    rehearsal = _regrouped(stream.of_sample(), model, REHEARSALS, settings, plan, stop)
    return _model_at(rehearsal.stepped(), rehearsal.last.tables.labels)


def _regrouped(
    stream: Stream, model: Model, most: int, settings: Settings, plan: GroupPlan, stop: StopRule
) -> CellProblem:
    """Give each row to its best group, pass and step, while the gap is wide. Returns the last of those problems."""
    restrictions = Restrictions.of(stream.sample, settings)
    for turn in range(most + 1):
        cone = None
        if restrictions is not None:
            model = model._replace(weights=restrictions.cone(model.weights).project(model.weights))
        _, model = assigned(stream.sample, model)
        if restrictions is not None:
            cone = restrictions.cone(model.weights)
        problem = CellProblem(stream, model, cone, settings, plan, stop)
        best = problem.trivial_certificate()
        held = problem.held()
        upper, lower = best.primal.value, best.dual.value
        facets = len(model.labels)
        stop.report(Round(0, upper, lower, best.gap, len(held), facets, stop.seconds))
        if best.gap <= max(SETTLED, stop.tol) or turn == most or stop.expired:
            break
        model = _model_at(problem.stepped(), model.labels)
        if stop.expired:
            break
    return problem


def _model_at(table: Floats, labels: Ints) -> Model:
    biases = table[:, -1] - table[0, -1]
    return Model(table[:, :-1].copy(), biases, labels)


def _solution(stream: Stream, problem: CellProblem) -> Solution | StreamedSolution:
    sample = stream.sample
    primal = problem.upper.primal
    biases = sample.uncentred(primal.weights, primal.biases)
    tables, partition, totals, cells, _, (_, dual), _ = problem.lower
    multipliers = dual.pairs.drop_idle().matrix
    if stream.indices is not None:
        groups, multipliers = share_out(stream, tables, partition, totals, multipliers)
        return Solution(stream.indices, groups, primal.weights, biases, multipliers)
    grouping = _model_at(tables.grouping, tables.labels)
    return StreamedSolution(
        weights=primal.weights,
        biases=biases,
        grouping_weights=grouping.weights,
        grouping_biases=sample.uncentred(grouping.weights, grouping.biases),
        labels=stream.classes_of(tables.labels),
        means=cells.X + sample.centre,
        costs=cells.capacity,
        groups=cells.groups,
        multipliers=multipliers,
    )
