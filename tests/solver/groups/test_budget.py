"""Polytopes with a facet budget."""

import numpy as np
import pytest
from oracle import optimum, recomputed_gap

from cutplane import PolytopeSolver, fit_path
from cutplane.datasets import make_ball
from cutplane.solver.groups import fit

pytestmark = pytest.mark.filterwarnings("ignore:At C=", "ignore:qp_solver=")


def square(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1.5, 1.5, (rows, 2))
    return X, (np.abs(X).max(axis=1) > 1).astype(int)


@pytest.mark.parametrize("qp_solver", ["quadprog", "compiled", "highs"])
@pytest.mark.parametrize("seed", range(9))
def test_the_final_groups_qp_matches_clarabel(seed, qp_solver):
    X, y = make_ball([50, 400][seed % 2], 1 + seed % 4, flipped=0.05 * (seed % 3), seed=seed)
    model = PolytopeSolver(10.0 ** (seed - 2), n_facets=5, qp_solver=qp_solver, tol=1e-5).fit(X, y)
    rows = model.solution_.rows
    assert model.polytope_.n_facets <= 5
    assert model.objective_ == pytest.approx(optimum(X[rows], y[rows], model.solution_.groups, model.C), rel=2e-5)
    assert recomputed_gap(model, X, y) <= 1e-5


@pytest.mark.parametrize("init", ["kmeans", "greedy"])
def test_the_papers_groupings_are_certified(init):
    X, y = square(1500)
    model = PolytopeSolver(100, n_facets=8, init=init).fit(X, y)
    assert recomputed_gap(model, X, y) <= 1e-3
    assert model.score(*square(2000, seed=1)) > 0.9


def test_four_facets_find_a_square_and_apply_names_its_sides():
    model = PolytopeSolver(100, n_facets=4).fit(*square(1500))
    assert model.score(*square(2000, seed=1)) > 0.98
    assert sorted(model.apply([[1.3, 0], [0, 1.3], [-1.3, 0], [0, -1.3]])) == [0, 1, 2, 3]


def test_many_variables_are_certified_too():
    X, y = make_ball(300, 400, flipped=0.05)
    assert recomputed_gap(PolytopeSolver(1, n_facets=12, init="kmeans").fit(X, y), X, y) <= 1e-3


def test_many_noisy_rows_are_all_certified_and_the_working_set_does_not_stray(monkeypatch):
    X, y = make_ball(150_000, 4, flipped=0.02)
    solve, gaps = fit.solve_groups, []

    def watched(data, *arguments):
        outcome = solve(data, *arguments)
        if len(data.X) == len(X):
            gaps.append(outcome.history[0].primal / outcome.certificate.dual.value - 1)
        return outcome

    monkeypatch.setattr(fit, "solve_groups", watched)
    model = PolytopeSolver(10, n_facets=8).fit(X, y)
    assert len(model.solution_.rows) == len(X)
    assert recomputed_gap(model, X, y) <= 1e-3
    assert max(gaps) < 0.01
    assert model.n_iter_ < 10


@pytest.mark.parametrize(("seed", "init"), [(1, "nearest"), (8, "nearest"), (9, "kmeans")])
def test_a_facet_for_two_rows_among_very_many_is_kept(seed, init):
    X = np.random.default_rng(0).uniform(-1, 1, (120_000, 2))
    y = (X[:, 0] > 0).astype(int)
    X[:, 0] += 0.4 * y - 0.2
    X[:2], y[:2] = [[-2, 0], [-2, 0.1]], 1
    assert PolytopeSolver(100, n_facets=4, init=init, random_state=seed).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kind", ["a few heavy rows", "a heavy class", "lognormal"])
def test_very_uneven_weights_are_certified_in_few_rounds(kind):
    X, y = make_ball(5000, 3, flipped=0.02)
    weights = {
        "a few heavy rows": np.where(np.arange(len(y)) < 20, 1e5, 1.0),
        "a heavy class": np.where(y, 1.0, 1e4),
        "lognormal": np.random.default_rng(0).lognormal(0, 5, len(y)),
    }[kind]
    assert PolytopeSolver(1, n_facets=6, max_iter=20).fit(X, y, weights).status_ == "optimal"


def test_a_model_that_gives_a_class_up_holds_few_of_its_tied_constraints():
    X, _ = make_ball(60_000, 4)
    radii = np.linalg.norm(X, axis=1)
    y = radii > np.quantile(radii, 0.998)
    with pytest.warns(UserWarning, match="keeps only 0%"):
        model = PolytopeSolver(1, n_facets=8, init="kmeans", inner=False).fit(X, y)
    assert model.status_ == "optimal"
    assert max(state.pairs for state in model.history_) < len(X)


def test_the_full_qp_gives_the_same_objective(blobs):
    full, cut = (PolytopeSolver(n_facets=3, working_set=flag, tol=1e-6).fit(*blobs) for flag in (False, True))
    assert full.objective_ == pytest.approx(cut.objective_, rel=1e-5)


def test_a_budget_above_the_outer_rows_is_capped(blobs):
    assert len(PolytopeSolver(n_facets=10**30).fit(*blobs).solution_.biases) <= 21


def test_row_order_and_copies_change_no_bit(disc):
    X, y = disc
    copies = 1 + np.arange(len(y)) % 3
    order = np.random.default_rng(0).permutation(np.arange(len(y)).repeat(copies))
    solver = PolytopeSolver(n_facets=6, inner="auto")
    assert solver.fit(X, y, copies).polytope_ == solver.fit(X[order], y[order]).polytope_


def test_a_path_revives_the_facets_that_a_small_c_lost():
    X, y = square(1500)
    first, _, last = fit_path(PolytopeSolver(n_facets=4), X, y, [1e-4, 1, 100])
    assert first.polytope_.n_facets < last.polytope_.n_facets == 4
    assert last.score(X, y) > 0.98
    assert recomputed_gap(last, X, y) <= 1e-3


@pytest.mark.parametrize("n_facets", [None, 6])
@pytest.mark.parametrize("inner", [0, 1])
def test_auto_puts_the_convex_class_inside(disc, n_facets, inner):
    model = PolytopeSolver(100, n_facets=n_facets, inner="auto").fit(disc[0], disc[1] ^ inner)
    assert model.inner_class_ == inner
    assert model.inner_scores_[inner] > model.inner_scores_[1 - inner] + 0.1


@pytest.mark.parametrize("n_facets", [0, -2, 2.5, "8", True, [4]])
def test_a_bad_budget_lists_what_is_allowed(blobs, n_facets):
    with pytest.raises(ValueError, match="n_facets must be None or a whole number from 1 up"):
        PolytopeSolver(n_facets=n_facets).fit(*blobs)


@pytest.mark.parametrize("kind", [np.uint8, np.uint64])
def test_a_budget_may_be_any_numpy_integer(disc, kind):
    assert PolytopeSolver(n_facets=kind(3)).fit(*disc).objective_ == PolytopeSolver(n_facets=3).fit(*disc).objective_
