"""Known directions and simple facets."""

import cvxpy
import numpy as np
import pandas as pd
import pytest

from cutplane import PolytopeSolver, PolytopeSolverCV, fit_path
from cutplane.datasets import make_ball
from cutplane.solver.groups.cone import Cone

X, Y = make_ball(240, 5, flipped=0.03)
SIGNS = np.array([1, 0, -1, 0, 0])


def optimum(model, signs, sparse):
    s = model.solution_
    rows = np.c_[X[s.rows], np.ones(len(X))]
    table, slacks = cvxpy.Variable((len(s.biases), 6)), cvxpy.Variable(len(X), nonneg=True)
    rules = []
    for g in range(1, len(s.biases)):
        facet, used = table[g] - table[0], np.flatnonzero((s.groups == g) | (s.groups == 0))
        rules += [cvxpy.multiply(np.where(s.groups[used], 1, -1), rows[used] @ facet) >= 1 - slacks[used]]
        rules += [cvxpy.multiply(signs, facet[:-1]) >= 0]
        rules += [cvxpy.multiply(1.0 * sparse * (s.weights[g] == s.weights[0]), facet[:-1]) == 0]
    objective = cvxpy.sum_squares(table[:, :-1]) / 2 + model.C * cvxpy.sum(slacks)
    return cvxpy.Problem(cvxpy.Minimize(objective), rules).solve(cvxpy.CLARABEL)


@pytest.mark.filterwarnings("ignore:At C=")
@pytest.mark.parametrize("route", [{}, {"init": "kmeans"}, {"working_set": False}], ids=str)
@pytest.mark.parametrize(("signs", "most"), [(SIGNS, None), (0 * SIGNS, 2), (SIGNS, 2), (np.ones(5), 1)], ids=str)
def test_the_restricted_qp_matches_clarabel_and_its_restrictions_hold_exactly(signs, most, route):
    model = PolytopeSolver(n_facets=5, monotonic_cst=signs, max_facet_features=most, tol=1e-6, **route).fit(X, Y)
    truth = optimum(model, signs, most is not None)
    assert model.objective_ == pytest.approx(truth, rel=2e-6)
    assert model.history_[-1].dual <= truth * (1 + 1e-7)
    assert (model.polytope_.A * signs >= 0).all()
    assert np.count_nonzero(model.polytope_.A, axis=1).max() <= (most or 5)


def test_the_projection_is_the_nearest_point_of_the_cone():
    rng = np.random.default_rng(0)
    cone, weights = Cone(1.0 * SIGNS, rng.random((9, 5)) < 0.3, np.ones(5)), rng.normal(size=(10, 5))
    nearest = cvxpy.Variable((10, 5))
    normals = nearest[1:] - np.ones((9, 1)) @ nearest[:1]
    rules = [normals @ np.diag(SIGNS) >= 0, cvxpy.multiply(cone.zeros, normals) == 0]
    cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(nearest - weights)), rules).solve(cvxpy.CLARABEL)
    np.testing.assert_allclose(cone.project(weights), nearest.value, atol=1e-5)


@pytest.mark.parametrize("inner", [0, 1])
@pytest.mark.parametrize("search", [PolytopeSolver(inner="auto"), PolytopeSolverCV([10, 30])], ids=repr)
def test_the_score_never_falls_as_an_increasing_feature_rises_whichever_class_is_inside(search, inner):
    points, y = make_ball(600, 3)
    points[:, 1] = np.abs(points[:, 1]) * (-1) ** inner  # so that the direction is true, and worth a facet
    frame = pd.DataFrame(points, columns=["a", "load", "c"])
    model = search.set_params(n_facets=6, monotonic_cst={"load": 1}, max_facet_features=2).fit(frame, y ^ inner)
    change = model.decision_function(frame + np.array([0, 0.3, 0])) - model.decision_function(frame)
    assert model.inner_class_ == inner
    assert change.min() >= 0 < change.max()


def test_facets_of_one_feature_find_a_box_among_noise_along_a_path():
    points = np.random.default_rng(0).uniform(-1.5, 1.5, (2000, 8))
    y = (np.abs(points[:, [2, 5]]).max(axis=1) > 1).astype(int)
    model = fit_path(PolytopeSolver(n_facets=4, max_facet_features=1), points, y, [1, 10])[-1]
    assert sorted(np.nonzero(model.polytope_.A)[1]) == [2, 2, 5, 5]


@pytest.mark.parametrize("kind", [PolytopeSolver, PolytopeSolverCV])
@pytest.mark.parametrize(
    ("options", "y", "words"),
    [({"monotonic_cst": SIGNS, "n_facets": None}, Y, "monotonic_cst needs n_facets"),
     ({"max_facet_features": 2, "n_facets": None}, Y, "max_facet_features needs n_facets"),
     ({"monotonic_cst": SIGNS}, np.arange(240) % 3, "two classes"), ({"monotonic_cst": [1, 0]}, Y, "each of 5"),
     ({"monotonic_cst": 2 * SIGNS}, Y, "-1, 0 or 1"), ({"monotonic_cst": {"a": 1}}, Y, "no feature names"),
     ({"max_facet_features": 0}, Y, "from 1 up")],
    ids=range(7),
)  # fmt: skip
def test_what_cannot_be_done_is_named(kind, options, y, words):
    with pytest.raises(ValueError, match=words):
        kind(**{"n_facets": 4} | options).fit(X, y)


@pytest.mark.filterwarnings("ignore:At C=")
def test_a_series_of_directions_is_matched_by_name():
    frame = pd.DataFrame(X, columns=list("abcde"))
    signs = pd.Series(SIGNS, frame.columns)[::-1]
    assert (PolytopeSolver(n_facets=5, monotonic_cst=signs).fit(frame, Y).polytope_.A * SIGNS >= 0).all()
