"""The solver's entry points: one for each model, at a finite or an infinite C."""

import numpy as np

from cutplane.arrays import Bools, Floats, Ints, highest_scores
from cutplane.solver import limits, separability
from cutplane.solver.certificate import Primal
from cutplane.solver.groups.fit import fit_each_row, fit_groups
from cutplane.solver.hard_margin import NotSeparableError, fit_hard_margin
from cutplane.solver.kernel.budget import check_budget, fit_budget
from cutplane.solver.kernel.fit import classification, fit_machine, least_slack, regression
from cutplane.solver.kernel.functions import KernelMatrix
from cutplane.solver.pairs.fit import fit_pairs
from cutplane.solver.pairs.naive import fit_naive
from cutplane.solver.rows import Rows
from cutplane.solver.settings import Settings
from cutplane.solver.solution import Fit
from cutplane.solver.stopping import StopRule
from cutplane.solver.warm import WarmStart


def fit_polytope(
    rows: Rows, n_facets: int | None, settings: Settings, stop: StopRule, warm: WarmStart | None = None
) -> Fit:
    """The polytope around the rows labelled 0, which come first."""
    inner, outer = np.bincount(rows.labels).tolist()
    limits.check_polytope(inner, outer, rows.X.shape[1], n_facets, settings)

    def solve(C: float, stop: StopRule, warm: WarmStart | None) -> Fit:
        if n_facets is None:
            return fit_pairs(rows, settings._replace(C=C), stop, warm)
        fit = fit_groups(rows, np.array([1, min(int(n_facets), len(rows.X))]), settings._replace(C=C), stop, warm)
        if stop.expired:
            return fit
        scores, deciding = facet_scores(fit.outcome.certificate.primal, rows.X)
        return fit._replace(outside=scores > 0, deciding=deciding)

    def check(fit: Fit, tries: int) -> None:
        if n_facets is None:
            return separability.check_hull(rows, fit, stop)
        return separability.check_groups(rows, fit, tries, stop, searched=n_facets > 1)

    if np.isfinite(settings.C):
        return solve(settings.C, stop, warm)
    return fit_hard_margin(solve, check, rows.X, rows.costs, stop)


def fit_naive_polytope(rows: Rows, settings: Settings, stop: StopRule) -> Fit:
    """The same from one SVM for each outer row."""

    def solve(C: float, stop: StopRule, _: WarmStart | None) -> Fit:
        return fit_naive(rows, settings._replace(C=C), stop)

    if np.isfinite(settings.C):
        return solve(settings.C, stop, None)
    return fit_hard_margin(solve, lambda fit, _: separability.check_hull(rows, fit, stop), rows.X, rows.costs, stop)


def fit_union(rows: Rows, per_label: int | None, settings: Settings, stop: StopRule) -> Fit:
    """The group QP with so many groups for each label, or with one for each row."""
    limits.check_union(np.bincount(rows.labels), rows.X.shape[1], per_label, settings)

    def solve(C: float, stop: StopRule, warm: WarmStart | None) -> Fit:
        if per_label is None:
            return fit_each_row(rows, settings._replace(C=C), stop)
        return fit_groups(
            rows, np.full(rows.labels[-1] + 1, min(int(per_label), len(rows.X))), settings._replace(C=C), stop, warm
        )

    def check(fit: Fit, tries: int) -> None:
        if per_label is not None:  # otherwise the nearest-neighbour rule separates
            separability.check_groups(rows, fit, tries, stop, searched=per_label > 1)

    if np.isfinite(settings.C):
        return solve(settings.C, stop, None)
    separability.check_clashes(rows)
    return fit_hard_margin(solve, check, rows.X, rows.costs, stop)


def fit_classifier(
    matrix: KernelMatrix, positive: Bools, costs: Floats, C: float, budget: float | None, stop: StopRule
) -> Fit:
    """A two-class support vector machine. A budget replaces C."""
    unit = classification(np.where(positive, 1.0, -1.0), costs)

    def solve(C: float, stop: StopRule, warm: WarmStart | None) -> Fit:
        return fit_machine(matrix, unit, C, stop, warm)

    def check(_: Fit, tries: int) -> None:
        if tries == 1 and least_slack(matrix, unit, stop) > 1e-6 * costs.min():
            raise NotSeparableError("the classes are not separable with this kernel")

    if budget:
        return fit_budget(matrix, unit, budget, stop)
    if budget is None and np.isfinite(C):
        return solve(C, stop, None)
    if budget == 0:
        check_budget(matrix, unit, 0.0, stop)
    return fit_hard_margin(solve, check, np.sqrt(matrix.kernel.diagonal(matrix.X))[:, None], costs, stop)


def fit_regressor(matrix: KernelMatrix, y: Floats, epsilon: float, costs: Floats, C: float, stop: StopRule) -> Fit:
    """An epsilon-insensitive regressor."""
    return fit_machine(matrix, regression(y, epsilon, costs), C, stop)


def facet_scores(primal: Primal, X: Floats) -> tuple[Floats, Ints]:
    """For each row, the highest of a few facets' scores, and that facet."""
    return highest_scores(X, primal.weights[1:] - primal.weights[0], primal.biases[1:] - primal.biases[0])
