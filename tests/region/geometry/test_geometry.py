import itertools

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from oracle import minimise
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler

from cutplane import KernelPolytope, Polytope, PolytopeSolver, polytope_of
from cutplane.region.vertices import least_bounding_facets

TRIANGLE = Polytope([[-1, 0], [0, -1], [4, 3], [1, 1]], [0, 0, 12, 9], ["width", "top speed"])


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), ([1e-6, 1e7], 0), (1, 1e8), (1e-9, 0)])
def test_a_triangle_in_any_units(unit, origin):
    A = TRIANGLE.A / unit
    region = Polytope(A, TRIANGLE.b + A @ np.full(2, origin))
    assert region.is_bounded()
    assert not region.is_empty()
    corners = ((region.vertices() - origin) / unit).round(5).tolist()
    assert sorted(corners) == [[0, 0], [0, 4], [3, 0]]
    assert region.contains(region.center())
    if np.ndim(unit) == 0:
        np.testing.assert_allclose((region.center() - origin) / unit, [1, 1], atol=1e-6)


@pytest.mark.parametrize(
    "A", [[[1, 0], [1, 0], [0, 1], [0, 1]], [[1, 0], [-1, 0], [2, 0], [0, 0]], [[1, 0], [-1, 0], [0, 1], [1, 1]]]
)
def test_an_unbounded_region_offers_the_box(A):
    region = Polytope(A, [1, 3, 2, 5])
    assert not region.is_bounded()
    with pytest.raises(ValueError, match=r"unbounded.*clip"):
        region.vertices()
    boxed = region.clip(-10, [10, 20])
    assert np.abs(boxed.violation(boxed.vertices())).max() < 1e-9


@pytest.mark.parametrize("lower", [-1e9, -5])
def test_a_very_wide_box_does_not_drown_the_other_facets(lower):
    assert not Polytope([[1, 0], [0, 1], [1, 1]], [1, 1, 1]).clip(lower, 1e9).without_redundant().contains([0.9, 0.9])
    assert Polytope([[1, 1], [-1, 0], [0, -1]], [-1, 0, 0]).clip(lower, 1e9).is_empty()
    np.testing.assert_allclose(TRIANGLE.clip(lower, 1e15).center(), [1, 1])


def test_projection_from_far_away_and_in_uneven_units():
    angles = np.arange(7) * 2 * np.pi / 7 + 0.1
    X = np.random.default_rng(0).normal(size=(60, 2))
    for units, far in [([1, 1e10], 3), (1, 1e12)]:
        region = Polytope(np.c_[np.cos(angles), np.sin(angles)] / units, np.ones(7))
        assert region.contains(region.project(far * X * units)).all()


def test_an_empty_region():
    region = TRIANGLE.clip([5, -np.inf], np.inf)
    assert region.is_empty()
    assert region.vertices().shape == (0, 2)
    for question in (region.center, lambda: region.project([9, 9])):
        with pytest.raises(ValueError, match="empty"):
            question()


@pytest.mark.parametrize("features", [1, 3, 5])
def test_a_cross_polytopes_shared_vertices_appear_once(features):
    region = Polytope(list(itertools.product([-1, 1], repeat=features)), np.ones(2**features))
    assert sorted(region.vertices().round(9).tolist()) == sorted(np.r_[np.eye(features), -np.eye(features)].tolist())


def test_vertices_states_its_limit():
    with pytest.raises(ValueError, match="limited to 8 features"):
        Polytope(np.zeros((0, 9)), []).clip(0, 1).vertices()


def test_projection_matches_clarabel_and_lands_inside():
    rng = np.random.default_rng(0)
    A, b, X = (
        np.tile(rng.normal(size=(60, 4)), (2, 1)),
        np.ones(120),
        rng.normal(size=(30, 4)) * np.logspace(-2, 2, 30)[:, None],
    )
    region = Polytope(A, b)
    nearest = region.project(X)
    assert region.contains(nearest).all()
    np.testing.assert_allclose(nearest, [minimise(np.eye(4), -x, -A, -b).x for x in X], atol=1e-3)
    np.testing.assert_array_equal(nearest[region.contains(X)], X[region.contains(X)])


def test_projection_onto_a_flat_region():
    np.testing.assert_allclose(TRIANGLE.clip([1, 0], [1, 9]).project([5, 1]), [1, 1])


def test_explain_and_printing_use_the_names():
    why = TRIANGLE.explain({"top speed": -1, "width": -2})
    assert (why.facets.tolist(), why.violations.tolist()) == ([0, 1], [2, 1])
    np.testing.assert_allclose(why.change, [2, 1])
    assert "'top speed' +1" in str(why)
    assert "Inside" in str(TRIANGLE.explain(pd.Series({"width": 1, "top speed": 1})))
    assert "4 width + 3 'top speed' <= 12" in str(TRIANGLE)


@pytest.mark.filterwarnings("ignore:.*look like the inner class")  # half of these outsiders start inside
def test_calibration_keeps_its_promise_and_no_more():
    rng, half_line = np.random.default_rng(0), Polytope([[1.0]], [0.0])
    rates = scipy.stats.norm.cdf([half_line.calibrate(rng.normal(size=(300, 1)), 0.05, 0.9).b[0] for _ in range(600)])
    assert 0.03 < (rates > 0.05).mean() < 0.1
    assert not half_line.calibrate(np.ones((59, 1)), 0.05).contains([1.0])
    with pytest.raises(ValueError, match="at least 59 outer rows; got 58"):
        half_line.calibrate(np.ones((58, 1)), 0.05)


@pytest.mark.parametrize(
    "scalers",
    [[StandardScaler()], [MinMaxScaler((-2, 2)), "passthrough", RobustScaler()],
     [StandardScaler(with_std=False), make_pipeline(MaxAbsScaler(), StandardScaler(with_mean=False))]],
)  # fmt: skip
def test_polytope_of_folds_scalers_in(disc, scalers):
    X = pd.DataFrame(disc[0] * [1e3, 1e-2] + [5e4, 3], columns=["rpm", "gap"])
    pipeline = make_pipeline(*scalers, PolytopeSolver(n_facets=5)).fit(X, disc[1])
    assert polytope_of(pipeline).feature_names == ("rpm", "gap")
    np.testing.assert_allclose(polytope_of(pipeline).violation(X), pipeline.decision_function(X), atol=1e-9)


@pytest.mark.parametrize(
    ("steps", "name"),
    [([Normalizer(), PolytopeSolver(100)], "'normalizer'"),
     ([MinMaxScaler(clip=True), PolytopeSolver(1e3)], "MinMaxScaler"),
     ([KernelPolytope(100, kernel="linear")], "KernelPolytope")],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore:At C=")
def test_polytope_of_refuses_other_steps_by_name(disc, steps, name):
    with pytest.raises(ValueError, match=name):
        polytope_of(make_pipeline(*steps).fit(*disc))


def test_too_many_facets_for_vertices_are_refused_without_an_lp_for_each(monkeypatch):
    A = np.random.default_rng(0).normal(size=(5000, 8))
    monkeypatch.delattr("cutplane.region.vertices.bounding_facets")
    with pytest.raises(ValueError, match="over 10,000,000 vertices"):
        Polytope(A * np.logspace(-3, 3, 8), np.linalg.norm(A, axis=1)).vertices()


def test_redundant_facets_do_not_count_towards_the_limit_on_vertices():
    A = np.random.default_rng(0).integers(-1, 2, (400, 8))  # each touches the cube, at a vertex or along a face
    assert len(Polytope(A, np.abs(A).sum(axis=1)).clip(-1, 1).vertices()) == 2**8


def test_scaled_copies_of_a_facet_count_once_towards_the_limit_on_vertices():
    rng = np.random.default_rng(0)
    normals, scales = rng.normal(size=(60, 8)), rng.uniform(0.5, 2, 2400)
    assert least_bounding_facets(np.tile(normals, (40, 1)) * scales[:, None], scales) <= 60
