"""No reduced solver is trusted, and every estimator reports its worst solve truthfully."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import cutplane as cp
from cutplane.datasets import make_ball
from cutplane.solver import plan
from cutplane.solver.core import loop
from cutplane.solver.core.certificate import Certificate, Dual, Primal
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import PATIENCE, Round, StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.svm.fit import classification
from cutplane.solver.svm.kernels import Kernel
from cutplane.solver.svm.problem import KernelProblem

pytestmark = pytest.mark.filterwarnings("ignore:At C=")

X, Y = make_ball(150, flipped=0.05)
THREE = np.where(X[:, 0] > 0.6, 2, Y)
FAMILIES = [
    cp.PolytopeSolver(100),
    cp.PolytopeSolver(n_facets=3, init="kmeans", qp_solver="compiled"),
    cp.NaivePolytope(),
    cp.LiftedPolytope(1, n_terms=3),
    cp.MulticlassSVM(),
    cp.SupportVectorClassifier(10),
    cp.SupportVectorRegressor(10),
]
LIES = {
    "too large": lambda values: 3 * values + 1,
    "lopsided": lambda values: values * (1 + 5 * (np.arange(len(values)) < len(values) / 2)),
    "negative": lambda values: values - 2 * values[::-1],
    "not numbers": lambda values: values * np.nan,
}


def watch_solves(monkeypatch, change=lambda reduced: reduced):
    """The outcomes of all later solves, each run with ``change(reduced)``."""
    solve, outcomes = loop.solve, []

    def watched(problem, reduced, *arguments, **options):
        outcomes.append(solve(problem, change(reduced), *arguments, **options))
        return outcomes[-1]

    monkeypatch.setattr(loop, "solve", watched)
    return outcomes


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("lie", LIES)
@pytest.mark.parametrize("model", FAMILIES, ids=repr)
def test_a_lying_reduced_solver_cannot_move_a_bound_past_the_optimum(model, lie, monkeypatch):
    honest = clone(model).fit(X, Y)

    class Liar:
        def __init__(self, reduced):
            self.reduced, self.last, self.name = reduced, None, "liar"

        def solve(self, iterate, best, stop):
            if self.last is not None:  # it goes on from what it really found
                known = self.last.pairs.add(iterate.pairs.keys)
                honest = known.multipliers[np.isin(known.keys, iterate.pairs.keys)]
                iterate = self.last.with_pairs(iterate.pairs.with_multipliers(honest))
            self.last = self.reduced.solve(iterate, best, stop)
            pairs = self.last.pairs
            return self.last.with_pairs(pairs.with_multipliers(LIES[lie](pairs.multipliers)))

    watch_solves(monkeypatch, Liar)
    misled = clone(model).set_params(max_iter=6).fit(X, Y)
    if not getattr(model, "n_facets", None):  # otherwise the groups may differ
        assert max(state.dual for state in misled.history_) <= honest.objective_ * (1 + 1e-9)
        assert misled.objective_ >= honest.history_[-1].dual * (1 - 1e-9)
    assert all(state.dual <= state.primal * (1 + 1e-9) for state in misled.history_)
    assert (misled.status_ == "optimal") == (misled.dual_gap_ <= misled.tol)
    assert (misled.status_ == "solver_failed") == (lie == "not numbers")


def test_bounds_that_cross_are_never_optimal(monkeypatch):
    def bounds(primal, dual):
        return Certificate(Primal(primal, 0, None, None, None), Dual(dual, None))

    assert [bounds(113, dual).gap for dual in (253, 113.001, 113 + 1e-12, np.nan)] == [1, 1, 0, 1]
    monkeypatch.setattr(Certificate, "with_dual", lambda self, dual: self._replace(dual=dual._replace(value=1e9)))
    with pytest.warns(ConvergenceWarning, match="lower bound passed"):
        model = cp.SupportVectorClassifier().fit(X, Y)
    assert (model.status_, model.n_iter_) == ("solver_failed", 1)


@pytest.mark.parametrize(
    ("model", "y"),
    [*((model, Y) for model in FAMILIES), (cp.PolytopeSolver(100), THREE), (cp.SupportVectorClassifier(10), THREE),
     (cp.PolytopeUnion(), THREE), (cp.KernelPolytope(100, kernel="poly"), Y)],
    ids=lambda value: repr(value)[:30],
)  # fmt: skip
def test_an_unfinished_fit_reports_its_worst_gap_and_its_whole_objective(model, y, monkeypatch):
    outcomes = watch_solves(monkeypatch)
    side = {"inner": 0} if "inner" in model.get_params() and y is Y else {}  # or a trial would solve too
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        model = clone(model).set_params(max_iter=1, tol=1e-14, **side).fit(X, y)
    gaps = [1 - each.certificate.dual.value / each.certificate.primal.value for each in outcomes]
    assert (model.status_, model.n_iter_) == ("max_iter", 1)
    assert model.dual_gap_ == max(gaps) > 0
    assert model.objective_ == sum(each.certificate.primal.value for each in outcomes)


def test_one_unfinished_class_among_finished_ones_gives_the_status(monkeypatch):
    rounds, solve = iter([1000, 1, 1000]), loop.solve
    monkeypatch.setattr(loop, "solve", lambda *given, **more: solve(*given[:3], StopRule(1e-3, next(rounds)), **more))
    with pytest.warns(ConvergenceWarning):
        model = cp.PolytopeSolver(100).fit(X, THREE)
    assert model.status_ == "max_iter"
    assert model.n_iter_ > 1


@pytest.mark.parametrize(
    "model",
    [cp.SupportVectorClassifier(np.inf, gamma=3), cp.SupportVectorClassifier(budget=60), cp.PolytopeSolver(np.inf)],
)
def test_a_hard_margin_or_a_budget_that_falls_short_says_so(model):
    with pytest.warns(ConvergenceWarning):
        model = clone(model).set_params(tol=1e-15, max_iter=6).fit(*make_ball(150))
    assert model.status_ in ("max_iter", "stalled")
    assert model.dual_gap_ > 1e-15


def test_cross_validation_warns_of_unfinished_folds(monkeypatch):
    solve = loop.solve

    def hurried_in_folds(problem, reduced, iterate, stop, **options):
        return solve(
            problem, reduced, iterate, stop if sum(iterate.pairs.shape) == len(X) else StopRule(1e-9, 1), **options
        )

    monkeypatch.setattr(loop, "solve", hurried_in_folds)
    with pytest.warns(ConvergenceWarning, match="in the folds"):
        assert cp.PolytopeSolverCV([100], inner=0).fit(X, Y).status_ == "optimal"


def test_the_rule_ends_exactly_at_its_tolerance_and_its_limits():
    def status(*gaps):
        return StopRule(0.1, 500).check([Round(0, 1, 0, gap, 0, 0, 0) for gap in gaps])

    assert [status(0.1), status(0.11), status(*[0.5] * 500), status(*[0.5] * 499, 0.1)] == [
        "optimal",
        None,
        "max_iter",
        "optimal",
    ]
    assert [status(*[0.5] * PATIENCE, gap) for gap in (0.499, 0.49)] == ["stalled", None]
    assert status(*[0.5] * PATIENCE) is None


@pytest.mark.parametrize("model", [cp.MulticlassSVM(), cp.PolytopeSolver(n_facets=16)], ids=repr)
def test_separable_rows_with_very_many_weights_are_solved(model):
    X, y = np.random.default_rng(0).normal(size=(60, 1300)), np.arange(60) % 2
    assert clone(model).fit(X, y).score(X, y) == 1


def test_a_worse_bound_never_replaces_a_better_one():
    best = Certificate(Primal(5, 0, None, None, None), Dual(3, None))
    assert best.with_dual(Dual(2, None)).with_primal(Primal(6, 0, None, None, None)) == best


def test_the_last_round_prices_every_constraint_even_in_a_fit_that_began_with_samples():
    with pytest.warns(ConvergenceWarning):
        model = cp.PolytopeSolver(100, max_iter=2).fit(*make_ball(3000))
    assert model.history_[0].dual == 0 < model.history_[1].dual


def test_multipliers_that_do_not_balance_give_no_credit():
    rows = Rows.merge(X, Y, np.ones(len(Y)))
    matrix = plan.kernel_matrix(Kernel.of("linear", 1.0, 1, 0.0, rows), rows.X / 100)
    problem = KernelProblem(matrix, classification(2.0 * rows.labels - 1, rows.costs))
    one_sided = WorkingSet((len(Y), 1), np.flatnonzero(rows.labels), np.ones(Y.sum()))
    priced = problem.price(problem.iterate(one_sided), problem.trivial_certificate(), StopRule(1e-3, 9))
    assert priced.certificate.dual.value == 0


def test_a_regrouped_solve_that_is_cut_short_does_not_replace_a_certified_one(monkeypatch):
    rounds, solve = iter([1000, 1]), loop.solve

    def limited(*given, **more):
        limit = next(rounds)
        return solve(*given[:3], StopRule(1e-3 if limit > 1 else 1e-16, limit), **more)

    monkeypatch.setattr(loop, "solve", limited)
    assert cp.PolytopeSolver(n_facets=6, init="kmeans").fit(X, Y).status_ == "optimal"
    assert next(rounds, None) is None
