"""The paper's model reaches the optimum of the full QP, by every route."""

import numpy as np
import pytest
from oracle import optimum, paper_groups, recomputed_gap
from scipy.stats import special_ortho_group

from cutplane import PolytopeSolver
from cutplane.datasets import make_ball
from cutplane.solver.pairs.sweeps import FacetSweeps

pytestmark = pytest.mark.filterwarnings("ignore:At C=")


@pytest.mark.parametrize("qp_solver", ["quadprog", "compiled"])
@pytest.mark.parametrize("seed", range(18))
def test_objective_matches_clarabel(seed, qp_solver):
    rng = np.random.default_rng(seed)
    shape = rng.integers(12, 60), rng.choice([1, 2, 3, 6])
    X, y = make_ball(*shape, flipped=rng.choice([0, 0.05, 0.3]), inner_share=rng.uniform(0.25, 0.75), seed=seed)
    C = 10.0 ** (seed % 9 - 2)
    model = PolytopeSolver(C, qp_solver=qp_solver, tol=1e-5).fit(X, y)
    assert model.objective_ == pytest.approx(optimum(X, y, paper_groups(y), C), rel=2e-5)
    assert recomputed_gap(model, X, y) <= 1e-5


@pytest.mark.parametrize("qp_solver", ["quadprog", "compiled", "highs"])
@pytest.mark.parametrize("route", [{}, {"init": "kmeans"}, {"init": "greedy"}, {"working_set": False}], ids=str)
def test_every_route_finds_the_same_weights(blobs, route, qp_solver):
    X, y = blobs[0][8:32], blobs[1][8:32]
    reference = PolytopeSolver(30, tol=1e-8).fit(X, y)
    model = PolytopeSolver(30, qp_solver=qp_solver, tol=1e-6, **route).fit(X, y)
    assert model.objective_ == pytest.approx(reference.objective_, rel=2e-6)
    np.testing.assert_allclose(model.solution_.weights, reference.solution_.weights, atol=0.04)


@pytest.mark.parametrize("init", ["nearest", "kmeans", "greedy"])
@pytest.mark.parametrize(("features", "inner_share"), [(2, 0.5), (3, 0.03), (8, 0.97), (40, 0.5)])
def test_certificate_covers_every_constraint_of_a_larger_problem(features, inner_share, init):
    X, y = make_ball(1500, features, flipped=0.01, inner_share=inner_share)
    model = PolytopeSolver(100, init=init).fit(X, y)
    assert recomputed_gap(model, X, y) <= 1e-3


def test_shifting_and_rotating_change_nothing(disc):
    X, y = disc
    turn = special_ortho_group.rvs(2, random_state=0)
    model, moved = (PolytopeSolver(100, tol=1e-7).fit(points, y) for points in (X, X @ turn + [1e6, -3e5]))
    assert moved.objective_ == pytest.approx(model.objective_, rel=1e-6)
    weights = [fit.solution_.weights[fit.solution_.groups[np.argsort(fit.solution_.rows)]] for fit in (model, moved)]
    np.testing.assert_allclose(weights[0] @ turn, weights[1], atol=0.05)


@pytest.mark.parametrize("rows", [60, 300])
def test_row_order_changes_no_bit(disc, rows):
    X, y = disc[0][:rows], disc[1][:rows]
    order = np.random.default_rng(1).permutation(rows)
    assert PolytopeSolver(100).fit(X, y).polytope_ == PolytopeSolver(100).fit(X[order], y[order]).polytope_


@pytest.mark.parametrize("qp_solver", ["quadprog", "compiled"])
def test_a_weight_counts_copies(blobs, qp_solver):
    X, y = blobs
    copies = np.arange(40) % 4
    model = PolytopeSolver(5, qp_solver=qp_solver, tol=1e-6).fit(X, y, sample_weight=copies)
    X_all, y_all = X.repeat(copies, axis=0), y.repeat(copies)
    assert model.objective_ == pytest.approx(optimum(X_all, y_all, paper_groups(y_all), 5), rel=2e-6)
    assert sorted(model.solution_.rows) == list(np.flatnonzero(copies))


def test_a_very_heavy_outer_row_is_certified():
    X, y = make_ball(1200, flipped=0.02)
    copies = np.ones(len(y))
    copies[np.where(y == 1, np.linalg.norm(X, axis=1), 9).argmin()] = 250
    assert recomputed_gap(PolytopeSolver(100).fit(X, y, sample_weight=copies), X, y, copies) <= 1e-3


def test_idle_facets_have_no_weights_left_so_that_they_share_one_search(monkeypatch):
    solve = FacetSweeps.solve
    leftovers = []

    def watched(*arguments):
        iterate = solve(*arguments)
        leftovers.append(iterate.weights[1:][iterate.pairs.row_sums == 0])
        return iterate

    monkeypatch.setattr(FacetSweeps, "solve", watched)
    X = np.random.default_rng(0).standard_t(2, (600, 3))
    y = (X[:, 0] > 0.5).astype(int)
    assert recomputed_gap(PolytopeSolver().fit(X, y), X, y) <= 1e-3
    assert len(leftovers[-1]) > 20
    assert not np.concatenate(leftovers).any()


def test_class_weight_scales_slack_costs_only(blobs):
    X, y = blobs
    model = PolytopeSolver(5, class_weight={0: 3.0}, tol=1e-6).fit(X, y)
    assert model.objective_ == pytest.approx(optimum(X, y, paper_groups(y), np.where(y, 5.0, 15.0)), rel=2e-6)
    balanced = PolytopeSolver(5, class_weight="balanced", tol=1e-6).fit(X[10:], y[10:])
    costs = np.where(y[10:], 5 * 0.75, 5 * 1.5)
    assert balanced.objective_ == pytest.approx(optimum(X[10:], y[10:], paper_groups(y[10:]), costs), rel=2e-6)
