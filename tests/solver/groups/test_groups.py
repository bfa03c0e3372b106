"""Multiclass polytopes, unions of cells, and the Crammer–Singer machine."""

import numpy as np
import pytest
from oracle import optimum, paper_groups, recomputed_gap
from sklearn.datasets import load_iris, make_moons
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from cutplane import MulticlassSVM, PolytopeSolver, PolytopeSolverCV, PolytopeUnion

X_IRIS, Y_IRIS = scale(load_iris().data)[::2], load_iris().target[::2]


def test_each_class_gets_its_own_polytope_and_the_least_violated_wins():
    model = PolytopeSolver(30, tol=1e-5).fit(X_IRIS, Y_IRIS)
    costs = [30 * np.where(k == Y_IRIS, 3 / 2, 3 / 4) ** 0.5 for k in range(3)]  # each class is a third of the rows
    parts = [optimum(X_IRIS, k != Y_IRIS, paper_groups(Y_IRIS, k), costs[k]) for k in range(3)]
    assert model.objective_ == pytest.approx(sum(parts), rel=2e-5)
    assert (model.predict(X_IRIS) == np.argmin([p.violation(X_IRIS) for p in model.polytopes_], axis=0)).all()
    assert model.apply(X_IRIS).shape == (75, 3)
    with pytest.raises(ValueError, match="inner must be None or 'auto' for 3 classes"):
        model.set_params(inner=1).fit(X_IRIS, Y_IRIS)


@pytest.mark.filterwarnings("ignore:At C=")
def test_a_cover_keeps_the_training_predictions_among_overlapping_classes():
    y = np.arange(90) % 3
    X = np.random.default_rng(0).normal(size=(90, 2)) + np.eye(3, 2)[y]
    whole, cover = (PolytopeSolver(prune=mode).fit(X, y) for mode in ("inactive", "cover"))
    assert (whole.predict(X) == cover.predict(X)).all()
    assert cover.polytopes_[0].n_facets < whole.polytopes_[0].n_facets


def test_cross_validation_takes_more_classes():
    assert PolytopeSolverCV([1, 10], n_facets=2).fit(X_IRIS, Y_IRIS).score(X_IRIS, Y_IRIS) > 0.9


@pytest.mark.parametrize("rows", [30, 80])
@pytest.mark.parametrize("n_facets", [None, 4])
def test_a_union_matches_clarabel(rows, n_facets):
    X, y = make_moons(rows, noise=0.2, random_state=0)
    y[X[:, 0] > 1.5] = 2
    model = PolytopeUnion(20, n_facets=n_facets).fit(X, y)
    s = model.solution_
    assert len(s.biases) == rows if n_facets is None else np.bincount(model.cell_labels_).max() <= 4
    assert model.objective_ == pytest.approx(optimum(X[s.rows], y[s.rows], s.groups, 20), rel=1e-3)
    assert recomputed_gap(model, X, y) <= 1e-3


def test_a_union_with_many_cells_is_certified():
    X, y = make_moons(400, noise=0.2, random_state=0)
    assert recomputed_gap(PolytopeUnion(20).fit(X, y), X, y) <= 1e-3


def test_a_rows_weight_multiplies_its_own_groups_norm(blobs):
    X, y = blobs[0][::2], blobs[1][::2]
    copies = 1 + np.arange(20) % 3
    model = PolytopeUnion(5, tol=1e-6).fit(X, y, copies)
    truth = optimum(X.repeat(copies, axis=0), y.repeat(copies), np.arange(copies.sum()), 5)
    assert model.objective_ == pytest.approx(truth, rel=2e-6)


def test_the_cells_tile_the_plane():
    model = PolytopeUnion(100, n_facets=3).fit(*make_moons(300, noise=0.1, random_state=0))
    X, y = make_moons(500, noise=0.1, random_state=1)
    inside = np.array([model.cell(g).contains(X) for g in range(len(model.cell_labels_))])
    assert (inside.sum(axis=0) == 1).all()
    assert (inside.argmax(axis=0) == model.apply(X)).all()
    assert (model.cell_labels_[model.apply(X)] == model.predict(X)).all()
    assert model.score(X, y) > 0.97


def test_the_nearest_neighbour_rule_is_feasible_without_slack(blobs):
    X, y = blobs
    rivals = y[:, None] != y
    t = 1 / ((X[:, None] - X) ** 2).sum(axis=2)[rivals].min()
    weights, biases = 2 * t * X, -t * (X**2).sum(axis=1)
    scores, probes = X @ weights.T + biases, np.random.default_rng(1).normal(size=(500, 2))
    assert (scores.diagonal()[:, None] - scores)[rivals].min() == pytest.approx(1)
    assert (y[(probes @ weights.T + biases).argmax(axis=1)] == KNeighborsClassifier(1).fit(X, y).predict(probes)).all()
    assert PolytopeUnion(np.inf).fit(X, y).objective_ < (weights**2).sum() / 2


@pytest.mark.parametrize("C", [0.01, 1, 1e4])
def test_crammer_singer_matches_clarabel(C):
    model = MulticlassSVM(C, tol=1e-6).fit(X_IRIS, Y_IRIS)
    assert model.objective_ == pytest.approx(optimum(X_IRIS, Y_IRIS, Y_IRIS, C), rel=2e-6)
    np.testing.assert_allclose(model.decision_function(X_IRIS), X_IRIS @ model.coef_.T + model.intercept_)


def test_for_two_classes_it_is_the_linear_svm_at_twice_c(disc):
    X, y = disc[0], disc[0][:, 0] + disc[1] > 0.5
    ours, theirs = MulticlassSVM(1.5, tol=1e-8).fit(X, y), SVC(C=3, kernel="linear", tol=1e-8).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=2e-3)
