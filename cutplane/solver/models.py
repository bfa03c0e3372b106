"""The way in for estimators: one function for each model, at a finite or an infinite C."""

from collections.abc import Callable

import numpy as np

from cutplane.arrays import Bools, Floats, Ints, highest_scores
from cutplane.region.form import Form, Scores
from cutplane.region.pruning.dead import QUICK_ENTRIES
from cutplane.solver import limits, plan
from cutplane.solver.core.fit import Fit, WarmStart
from cutplane.solver.core.hard_margin import NotSeparableError, Solve, fit_hard_margin
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.groups.fit import fit_each_row, fit_groups
from cutplane.solver.groups.proposal import FIRST_SKETCH, NEXT_SKETCH, GroupSearch, assigned
from cutplane.solver.groups.separability import check_clashes, check_groups, check_tries
from cutplane.solver.lifted import soft as signs
from cutplane.solver.lifted.data import LiftedData, about_the_mean
from cutplane.solver.lifted.fit import fit_lifted
from cutplane.solver.lifted.problem import LiftedProblem
from cutplane.solver.pairs.fit import fit_pairs
from cutplane.solver.pairs.naive import fit_naive
from cutplane.solver.pairs.separability import check_hull
from cutplane.solver.stream.fit import fit_stream
from cutplane.solver.stream.stream import Stream
from cutplane.solver.svm.budget import check_budget, fit_budget, is_within
from cutplane.solver.svm.fit import classification, fit_machine, regression
from cutplane.solver.svm.kernels import KernelMatrix

Sketch = Callable[[float, StopRule], Form]  # the region at the next C, by annealing alone


def fit_polytope(
    rows: Rows, n_facets: int | None, settings: Settings, stop: StopRule, warm: WarmStart | None = None
) -> Fit:
    """The polytope around the rows labelled 0, which come first."""
    inner, outer = np.bincount(rows.labels).tolist()
    limits.check_polytope(inner, outer, rows.X.shape[1], n_facets, settings)
    if n_facets is None:
        return _fit_paper(rows, settings, stop, warm)
    budgets = np.array([1, min(int(n_facets), len(rows.X))])
    fit = _fit_budgets(rows, budgets, settings, stop, warm)
    if stop.expired and len(rows.X) * n_facets > QUICK_ENTRIES:
        return fit
    _, _, weights, biases, _ = fit.outcome.certificate.primal
    scores, deciding = highest_scores(rows.X, *_against_the_first(weights, biases))
    return fit._replace(outside=scores > 0, deciding=deciding)


def stream_polytope(stream: Stream, n_facets: int, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Fit:
    """The same with a budget, for rows that are read a chunk at a time."""
    fit, leads = _stream_budgets(stream, np.array([1, n_facets]), settings, stop, warm)
    inner_leads, outer_leads = leads[:, 1:]
    return fit._replace(deciding=np.flatnonzero(inner_leads), cutting=np.flatnonzero(outer_leads))


def stream_union(stream: Stream, per_label: int, settings: Settings, stop: StopRule) -> Fit:
    """So many groups for each label, for rows that are read a chunk at a time."""
    return _stream_budgets(stream, np.full(len(stream.labels), per_label), settings, stop, None)[0]


def sketch_polytope(rows: Rows, n_facets: int, settings: Settings) -> Sketch:
    """The same with a budget, along a path and without a certificate."""
    budgets = np.array([1, min(int(n_facets), rows.labels.sum())])
    search = GroupSearch.of(rows, budgets, plan.SKETCHING, settings)
    model = None

    def sketch(C: float, stop: StopRule) -> Form:
        nonlocal model
        _, model = assigned(search.rows, search.annealed(C, model, NEXT_SKETCH if model else FIRST_SKETCH, stop))
        biases = rows.uncentred(model.weights, model.biases)
        return Form.polytope(_against_the_first(model.weights, biases))

    return sketch


def fit_lifted_polytope(rows: Rows, terms: int, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Fit:
    """The lifted polytope around the rows labelled 0, which come first."""
    method = plan.ForLifted(len(rows.X), rows.X.shape[1], terms, settings)

    def solve(C: float, stop: StopRule, warm: WarmStart | None) -> Fit:
        return fit_lifted(rows, terms, settings._replace(C=C), method, stop, warm)

    return _at_any_c(solve, lambda _, tries: check_tries(tries), rows, settings.C, stop, warm)


def sketch_lifted_polytope(rows: Rows, terms: int, settings: Settings) -> Sketch:
    """The same along a path, and without a certificate."""
    rows = about_the_mean(rows)
    search = signs.SignSearch.of(rows, terms, plan.SKETCHING, settings.seed)
    table = None

    def sketch(C: float, stop: StopRule) -> Form:
        nonlocal table
        table = search.annealed(C, table, signs.FIRST_SKETCH if table is None else signs.NEXT_SKETCH, stop)
        hardened = LiftedProblem(LiftedData.of(search.rows, C, table, search.curvature), table).start
        weights = hardened[:, :-1]
        return Form.lifted(Scores(weights, rows.uncentred(weights, hardened[:, -1])))

    return sketch


def fit_naive_polytope(rows: Rows, settings: Settings, stop: StopRule) -> Fit:
    """The same from one SVM for each outer row."""
    method = plan.ForPairs(len(rows.X), settings)

    def solve(C: float, stop: StopRule, _: WarmStart | None) -> Fit:
        return fit_naive(rows, C, method, stop)

    return _at_any_c(solve, lambda fit, _: check_hull(rows, fit, stop), rows, settings.C, stop, None)


def fit_union(rows: Rows, per_label: int | None, settings: Settings, stop: StopRule) -> Fit:
    """The group QP with so many groups for each label, or with one for each row."""
    sizes = np.bincount(rows.labels)
    limits.check_union(sizes, rows.X.shape[1], per_label, settings)
    if np.isinf(settings.C):
        check_clashes(rows)
    if per_label is not None:
        budget = min(int(per_label), len(rows.X))
        return _fit_budgets(rows, np.full(len(sizes), budget), settings, stop, None)
    count, features = rows.X.shape
    method = plan.ForGroups(count, features, count, settings)

    def solve(C: float, stop: StopRule, _: WarmStart | None) -> Fit:
        return fit_each_row(rows, settings._replace(C=C), method, stop)

    return _at_any_c(solve, lambda *_: None, rows, settings.C, stop, None)  # the nearest-neighbour rule separates


def fit_classifier(
    matrix: KernelMatrix, positive: Bools, costs: Floats, C: float, budget: float | None, stop: StopRule
) -> Fit:
    """A two-class support vector machine. A budget replaces C."""
    machine = plan.ForMachine(matrix)
    unit = classification(np.where(positive, 1.0, -1.0), costs)

    def solve(C: float, stop: StopRule, warm: WarmStart | None) -> Fit:
        return fit_machine(machine, unit, C, stop, warm)

    def check(_: Fit, tries: int) -> None:
        if tries == 1 and not is_within(matrix, unit, 0.0, stop):
            raise NotSeparableError.because("the classes are not separable with this kernel")

    if budget:
        return fit_budget(machine, unit, budget, stop)
    if budget is None and np.isfinite(C):
        return solve(C, stop, None)
    if budget == 0:
        check_budget(matrix, unit, 0.0, stop)
    lengths = np.sqrt(matrix.kernel.diagonal(matrix.X))
    return fit_hard_margin(solve, check, lengths[:, None], costs, stop)


def fit_regressor(matrix: KernelMatrix, y: Floats, epsilon: float, costs: Floats, C: float, stop: StopRule) -> Fit:
    """An epsilon-insensitive regressor."""
    return fit_machine(plan.ForMachine(matrix), regression(y, epsilon, costs), C, stop)


def _fit_paper(rows: Rows, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Fit:
    method = plan.ForPairs(len(rows.X), settings)

    def solve(C: float, stop: StopRule, warm: WarmStart | None) -> Fit:
        return fit_pairs(rows, settings._replace(C=C), method, stop, warm)

    return _at_any_c(solve, lambda fit, _: check_hull(rows, fit, stop), rows, settings.C, stop, warm)


def _against_the_first(weights: Floats, biases: Floats) -> Scores:
    """A polytope's facets: each outer group's score less that of the inner group."""
    return Scores(weights[1:] - weights[0], biases[1:] - biases[0])


def _fit_budgets(rows: Rows, budgets: Ints, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Fit:
    capped = np.minimum(budgets, np.bincount(rows.labels))
    count, features = rows.X.shape
    method = plan.ForGroups(count, features, int(capped.sum()), settings)

    def solve(C: float, stop: StopRule, warm: WarmStart | None) -> Fit:
        return fit_groups(rows, capped, settings._replace(C=C), method, stop, warm)

    def check(fit: Fit, tries: int) -> None:
        return check_tries(tries) if budgets.max() > 1 else check_groups(rows, fit, stop)

    return _at_any_c(solve, check, rows, settings.C, stop, warm)


def _stream_budgets(
    stream: Stream, budgets: Ints, settings: Settings, stop: StopRule, warm: WarmStart | None
) -> tuple[Fit, Ints]:
    capped = np.minimum(budgets, np.bincount(stream.sample.labels)).astype(np.int64)
    count, features = stream.sample.X.shape
    method = plan.ForGroups(count, features, int(capped.sum()), settings)
    return fit_stream(stream, capped, settings, method, stop, warm)


def _at_any_c(
    solve: Solve, check: Callable[[Fit, int], None], rows: Rows, C: float, stop: StopRule, warm: WarmStart | None
) -> Fit:
    if np.isfinite(C):
        return solve(C, stop, warm)
    return fit_hard_margin(solve, check, rows.X, rows.costs, stop)
