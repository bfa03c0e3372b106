"""Inputs of kinds that have hung, crashed or misled other SVM and QP packages."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from oracle import optimum, paper_groups, recomputed_gap
from sklearn.base import clone, is_classifier

import cutplane as cp
from cutplane.datasets import make_ball

pytestmark = pytest.mark.filterwarnings("ignore:At C=")

GROUP_MODELS = [
    cp.PolytopeSolver(),
    cp.PolytopeSolver(qp_solver="compiled"),
    cp.PolytopeSolver(qp_solver="highs"),
    cp.PolytopeSolver(n_facets=3),
    cp.PolytopeSolver(n_facets=3, qp_solver="compiled"),
    cp.PolytopeUnion(),
    cp.PolytopeUnion(n_facets=2),
    cp.MulticlassSVM(),
]
HARD_MODELS = [
    *GROUP_MODELS,
    cp.NaivePolytope(),
    cp.LiftedPolytope(1, n_terms=3),
    cp.KernelPolytope(kernel="linear"),
    cp.SupportVectorClassifier(kernel="linear"),
]
MODELS = [
    *HARD_MODELS,
    cp.KernelPolytope(),
    cp.SupportVectorClassifier(),
    cp.SupportVectorRegressor(),
    cp.PolytopeSolverCV([10], n_facets=2),
]


def each(models):
    return pytest.mark.parametrize("model", models, ids=repr)


def scores(model, X):
    return model.decision_function(X) if is_classifier(model) else model.predict(X)


@each([model for model in HARD_MODELS if getattr(model, "qp_solver", "") != "highs"])
def test_a_huge_column_does_no_harm_or_is_named(blobs, model):
    X, y = blobs
    with warnings.catch_warnings(record=True, action="always") as caught:
        wide = clone(model).fit(np.c_[X, 1e7 * (1 + np.random.default_rng(1).random(40))], y)
    named = any("feature scale" in str(warning.message) for warning in caught)
    assert named or wide.objective_ <= clone(model).fit(X, y).objective_ * (1 + 2 * model.tol)


@each([cp.KernelPolytope(), cp.SupportVectorClassifier(), cp.SupportVectorRegressor()])
def test_an_exploding_polynomial_names_scaling(blobs, model):
    with pytest.raises(ValueError, match="scaling"):
        clone(model).set_params(kernel="poly", degree=8, gamma=3000).fit(blobs[0] + 5, blobs[1])


@each(GROUP_MODELS)
@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_the_hard_margin_is_the_optimum(blobs, model, unit):
    X, y = blobs[0] + 9 * blobs[1][:, None], blobs[1]
    model = clone(model).set_params(C=np.inf, tol=1e-5, standardize=False).fit(X * unit, y)
    s = model.solution_
    assert model.objective_ * unit**2 == pytest.approx(optimum(X[s.rows], y[s.rows], s.groups, np.inf), rel=2e-5)
    assert recomputed_gap(model, X * unit, y) <= 1e-5


def test_the_hard_margin_of_the_other_models(blobs):
    X, y = blobs[0] + 9 * blobs[1][:, None], blobs[1]
    machine = cp.SupportVectorClassifier(np.inf, kernel="linear", tol=1e-6).fit(X, y)
    assert machine.objective_ == pytest.approx(2 * optimum(X, y, y, np.inf), rel=1e-5)
    for model, points in [(cp.NaivePolytope(np.inf), X), (cp.SupportVectorClassifier(np.inf, gamma=3), blobs[0])]:
        assert ((2 * y - 1) * model.fit(points, y).decision_function(points)).min() == pytest.approx(1)


def test_the_hard_margin_of_a_larger_disc():
    X, y = make_ball(1000)
    assert recomputed_gap(cp.PolytopeSolver(np.inf).fit(X, y), X, y) <= 1e-3


@each([model for model in HARD_MODELS if repr(model) != "PolytopeUnion()"])
def test_the_hard_margin_of_overlapping_classes_is_refused(blobs, model):
    with pytest.raises(
        ValueError, match="none found" if getattr(model, "n_facets", hasattr(model, "n_terms")) else "not separable"
    ):
        clone(model).set_params(C=np.inf).fit(*blobs)


@each(MODELS)
def test_bad_data_is_named(blobs, model):
    (X, y), first = blobs, np.arange(80).reshape(40, 2) == 0
    cases = {
        r"magnitude 1e\+200": (np.where(first, 1e200, X), y),
        "infinity": (np.where(first, np.inf, X), y),
        "sample_weight is zero": (X, y, np.zeros(40)),
        "negative": (X, y, -np.ones(40)),
        "0 sample": (X[:0], y[:0]),
        "limits are": (sp.csr_array((40_000, 40_000)), np.arange(40_000) % 2),
    } | ({"one class": (X, 0 * y), "one class among": (X, y, y)} if is_classifier(model) else {})
    for words, data in cases.items():
        with pytest.raises(ValueError, match=words):
            clone(model).fit(*data)


@each(MODELS[:-1])
def test_copies_clashes_and_zero_weights_are_the_merged_problem(blobs, model):
    blobs = blobs[0][::2], blobs[1][::2]
    X, y = np.r_[blobs[0], blobs[0][:5]], np.r_[blobs[1], 1 - blobs[1][:5]]
    weights = np.r_[np.full(15, 2), np.zeros(5, dtype=int), np.ones(5, dtype=int)]
    weighted, copied = clone(model).fit(X, y, weights), clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert weighted.objective_ == copied.objective_
    if hasattr(weighted, "solution_"):
        assert sorted(weighted.solution_.rows) == list(np.flatnonzero(weights))
    assert weights[getattr(weighted, "support_", [0])].all()


@each([model for model in MODELS if getattr(model, "qp_solver", "") != "highs"])
def test_containers_and_layouts_change_nothing_and_stay_unchanged(blobs, model):
    X, y = (4 * blobs[0][::2]).round(), blobs[1][::2]
    frozen = np.asfortranarray(X)
    frozen.flags.writeable = False
    expected = scores(clone(model).fit(frozen, y), frozen)
    for form in (X.tolist(), X.astype(np.int8), X.astype(">f4"), sp.coo_array(X), pd.DataFrame(X, dtype="Float64")):
        np.testing.assert_allclose(scores(clone(model).fit(form, y), form), expected, atol=1e-9)


@each([model for model in MODELS if is_classifier(model)])
def test_the_original_labels_come_back(blobs, model):
    X, y = blobs[0] + 4 * blobs[1][:, None], pd.Categorical.from_codes(blobs[1], ["2", "10"])
    assert clone(model).fit(X, y).predict(X[[0, -1]]).tolist() == ["2", "10"]


GRID = np.indices((4, 4)).reshape(2, -1).T.astype(float)
SHAPES = {
    "one outer row": (GRID, np.arange(16) == 0),
    "one inner row": (GRID, np.arange(16) != 5),
    "two rows": (GRID[:2], np.arange(2)),
    "one point": (np.ones((4, 2)), np.arange(4) % 2),
    "collinear": (np.outer(np.arange(12.0), [1, 2, 3]), np.abs(np.arange(12) - 5) > 2),
    "chessboard": (GRID, GRID.sum(axis=1) % 2),
    "wide": (np.random.default_rng(0).normal(size=(8, 300)), np.arange(8) % 2),
    "far away": (GRID + 1e9, GRID[:, 0] > 1),
}


@each(HARD_MODELS)
@pytest.mark.parametrize("shape", SHAPES)
def test_degenerate_geometry_is_solved(model, shape):
    X, y = SHAPES[shape][0], SHAPES[shape][1].astype(int)
    model = clone(model).set_params(standardize=False).fit(X, y)
    assert model.status_ == "optimal"
    if type(model) is cp.PolytopeSolver and not model.n_facets:
        assert model.objective_ == pytest.approx(optimum(X - X[0], y, paper_groups(y), 10), rel=1e-3)


def test_fits_in_threads_agree_with_serial_ones(disc):
    models = [*MODELS[3:5], *MODELS[6:], cp.PolytopeSolver(30), cp.PolytopeSolver(300)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda model: scores(clone(model).fit(*disc), disc[0]), models))
    np.testing.assert_array_equal(together, [scores(clone(model).fit(*disc), disc[0]) for model in models])


@pytest.mark.parametrize(
    ("model", "rows"),
    [*((model, 30) for model in HARD_MODELS[:-2]), (cp.PolytopeUnion(1000, n_facets=3), 300),
     (cp.LiftedPolytope(100, n_terms=3), 300),
     (cp.PolytopeSolver(n_facets=3, monotonic_cst=[0, 0, 0, 1, 0, 0, 0]), 300)],
    ids=repr,
)  # fmt: skip
def test_a_constant_feature_has_no_weight(model, rows):
    X, y = make_ball(rows, 3)
    X = np.c_[X, np.full(rows, 0.7), np.eye(3)[np.arange(rows) % 3]]
    region = cp.region_of(clone(model).fit(X, y), 0)
    assert not any(part.weights[:, 3].any() for part in region._form)
