"""The lifted polytope, against its QP written out in CVXPY."""

import cvxpy
import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from cutplane import LiftedPolytope, LiftedPolytopeCV, PolytopeSolver, export, fit_path, region_of
from cutplane.datasets import make_ball
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.lifted.data import LiftedData, about_the_mean, curvature_of
from cutplane.solver.lifted.problem import LiftedProblem
from cutplane.solver.models import fit_lifted_polytope


def optimum(X, y, copies, costs, signs):
    terms, mean = signs.shape[1], np.average(X, axis=0, weights=copies)
    spread = np.average(((X - mean) ** 2).sum(axis=1), weights=copies)
    table = cvxpy.Variable((terms + 1, X.shape[1] + 1))
    scores, squares = np.c_[X - mean, np.ones(len(X))] @ table.T, cvxpy.sum_squares
    outside = scores[y == 1, 0] + cvxpy.sum(cvxpy.multiply(signs[y == 1], scores[y == 1, 1:]), axis=1)
    inside = scores[y == 0, 0] + cvxpy.sum(cvxpy.abs(scores[y == 0, 1:]), axis=1)
    norms = squares(table[0, :-1]) / terms + squares(table[1:, :-1]) + squares(table[1:, -1]) / spread
    slacks = costs[y == 1] @ cvxpy.pos(1 - outside) + costs[y == 0] @ cvxpy.pos(1 + inside)
    return cvxpy.Problem(cvxpy.Minimize(norms / 2 + slacks)).solve(cvxpy.CLARABEL)


@pytest.mark.parametrize(("C", "terms", "features"), [(0.1, 1, 1), (1, 4, 3), (30, 7, 2), (3, 3, 40), (1e4, 5, 4)])
def test_a_small_weighted_problem_matches_clarabel(C, terms, features):
    X, y = make_ball(120, features, flipped=0.05)
    copies = 1.0 + np.arange(120) % 3
    model = LiftedPolytope(C, n_terms=terms, tol=1e-5, class_weight={0: 2}).fit(X + 5, y, copies)
    s = model.solution_
    truth = optimum(X[s.rows], y[s.rows], copies[s.rows], C * (copies * (2 - y))[s.rows], s.signs)
    assert model.objective_ == pytest.approx(truth, rel=1.1e-5)
    assert model.history_[-1].dual <= truth * (1 + 1e-7)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("limit", [{}, {"max_iter": 1}, {"time_limit": 1e-9}], ids=str)
def test_the_solution_proves_the_gap(limit):
    X, y = make_ball(2000, 5, flipped=0.02)
    model = LiftedPolytope(**limit).fit(X, y)
    s, terms = model.solution_, 15
    X, sides, alpha, mu = X[s.rows] - X.mean(axis=0), 2 * y[s.rows] - 1, s.multipliers, s.term_multipliers
    assert 0 <= alpha.min() <= alpha.max() <= 0.1
    assert (np.abs(mu) <= alpha[:, None]).all()
    assert (mu == alpha[:, None] * s.signs)[sides > 0].all()
    assert abs(sides @ alpha) < 1e-9
    signed, spread = sides[:, None] * X, X.var(axis=0).sum()
    norms = terms * ((alpha @ signed) ** 2).sum() + ((mu.T @ signed) ** 2).sum() + spread * ((sides @ mu) ** 2).sum()
    assert 1 - (alpha.sum() - norms / 2) / model.objective_ == pytest.approx(model.dual_gap_)
    assert model.status_ == next(iter(limit), "optimal")


def test_multipliers_past_their_capacity_give_no_higher_bound():
    X, y = make_ball(200, flipped=0.2)
    rows, settings = about_the_mean(Rows.merge(X, y, np.ones(200))), Settings(0.1)
    fit = fit_lifted_polytope(rows, 3, settings, StopRule(1e-4, 100), None)
    best, iterate = fit.outcome.certificate, fit.outcome.iterate
    data = LiftedData.of(rows, 0.1, iterate.weights, curvature_of(rows, 3))._replace(signs=fit.solution.signs)
    swollen = iterate.with_pairs(iterate.pairs.with_multipliers(1.05 * iterate.pairs.multipliers))
    problem = LiftedProblem(data, iterate.weights)
    dual = problem.price(swollen, problem.trivial_certificate(), StopRule(1e-4, 1)).certificate.dual
    assert 0.9 * best.primal.value < dual.value <= best.primal.value
    assert dual.pairs.multipliers.max() <= 0.1


def test_it_beats_as_many_plain_facets_on_a_round_region():
    train, test = make_ball(3000, 8), make_ball(3000, 8, seed=1)
    lifted, plain = LiftedPolytope(n_terms=11).fit(*train), PolytopeSolver(n_facets=12).fit(*train)
    assert 1 - lifted.score(*test) < 0.7 * (1 - plain.score(*test))


def test_row_order_copies_and_threads_change_no_bit():
    X, y = make_ball(4000, 4, flipped=0.02)
    copies = 1 + np.arange(len(y)) % 2
    order = np.random.default_rng(0).permutation(np.arange(len(y)).repeat(copies))
    with threadpool_limits(1):
        serial = LiftedPolytope(inner="auto").fit(X, 1 - y, copies)
    assert serial.inner_class_ == 1
    assert LiftedPolytope(inner="auto").fit(X[order], 1 - y[order]).region_ == serial.region_


def test_a_path_recovers_from_a_c_that_kills_every_term(disc):
    with pytest.warns(UserWarning, match="keeps only"):
        first, _, last = fit_path(LiftedPolytope(n_terms=5), *disc, [1e-5, 0.1, 3])
    assert last.score(*disc) > 0.9 > first.score(*disc)


def test_several_classes_and_the_hard_margin():
    X, y = make_blobs(150, centers=3, cluster_std=0.5, random_state=0)
    model = LiftedPolytope(np.inf, n_terms=3).fit(X, y)
    assert region_of(model, 2).violation(X[y == 2]).max() == pytest.approx(-1, abs=0.02)
    assert (model.predict(X) == y).all()


def test_cross_validation_takes_the_smallest_c_within_a_standard_error(disc):
    scores = {0.1: [0.5, 0.5, 0.5], 1: [0.86, 0.86, 0.86], 3: [0.8, 0.9, 1.0], 10: [0.88, 0.88, 0.88]}
    search = LiftedPolytopeCV(list(scores), n_terms=3, inner=0, scoring=lambda fit, *_: scores[fit.C].pop()).fit(*disc)
    assert (search.C_, search.best_score_) == (1, pytest.approx(0.86))
    assert search.region_ == LiftedPolytope(1, n_terms=3).fit(*disc).region_


def test_a_time_limit_in_the_folds_is_reported(disc):
    with pytest.warns(ConvergenceWarning):
        assert LiftedPolytopeCV([1], time_limit=1e-9).fit(*disc).status_ == "time_limit"


def test_the_region_prints_as_its_formula_and_needs_no_binaries(disc, tmp_path):
    region = LiftedPolytope(1, n_terms=3).fit(*disc).region_
    formula = " ".join(repr(region).splitlines()[1:-1]).replace(" x", " * x").replace("+ |", "+ abs(").replace("|", ")")
    assert eval(formula, {"x0": 0.3, "x1": -0.7}) == pytest.approx(region.violation([0.3, -0.7])[0], abs=1e-4)
    export.to_lp(region, tmp_path / "r.lp", extrapolate=True)
    text = (tmp_path / "r.lp").read_text()
    assert (text.count(" free"), text.count("<="), "binary" in text) == (2 + 3, 2 * 3 + 1, False)


@pytest.mark.parametrize(
    ("terms", "shape", "words"), [(1001, (4, 2), "n_terms"), (3, (4, 2001), "features"), (1000, (200_001, 1), "rows")]
)
def test_its_limits_are_stated(terms, shape, words):
    with pytest.raises(ValueError, match=f"{words}.*limit"):
        LiftedPolytope(n_terms=terms).fit(np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 2)
