"""Optima keep to the range of the training rows, and hard limits stay put."""

import cvxpy
import highspy
import numpy as np
import onnxruntime
import pandas as pd
import pyomo.environ as pyo
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cutplane as cp
from cutplane import export

X = pd.DataFrame(np.random.default_rng(0).uniform([0, 100], [10, 300], (400, 2)), columns=["a", "b"])
Y = np.where(X["a"] + X["b"] / 20 < 15, "ok", "worn")
MODELS = {
    "polytope": cp.PolytopeSolver(n_facets=1, inner="ok"),
    "union": cp.PolytopeUnion(n_facets=2),
    "lifted": cp.LiftedPolytope(1, n_terms=2, inner="ok"),
    "folded": make_pipeline(StandardScaler(), cp.PolytopeSolver(n_facets=1, inner="ok")),
}
HALF = cp.region_of(MODELS["polytope"].fit(X, Y))


@pytest.fixture(scope="module", params=MODELS)
def region(request):
    return cp.region_of(MODELS[request.param].fit(X, Y), "ok")


def from_file(region, cost, path, **options):
    export.to_lp(region, path, **options)
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    highs.changeColsCost(2, np.arange(2), np.array(cost, dtype=float))
    highs.run()
    return highs.getSolution().col_value[:2]


def test_every_optimiser_stops_at_the_range_also_after_saving(region, tmp_path):
    region.save(tmp_path / "m.json")
    region = cp.load(tmp_path / "m.json")
    x = cvxpy.Variable(2)
    cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(x)), export.to_cvxpy(region, x)).solve(cvxpy.HIGHS)
    for found in (region.minimize([1, 1]), from_file(region, [1, 1], tmp_path / "m.lp"), x.value):
        assert found == pytest.approx(X.min().to_numpy())
    assert all(
        X[name].min() - 1e-9 <= low < high <= X[name].max() + 1e-9 for name, (low, high) in region.largest_box().items()
    )


def test_a_side_that_the_user_bounds_and_a_feature_beyond_the_range_are_exempt():
    assert HALF.contains([-50.0, 0.0])
    assert HALF.clip({"a": -5}, {}).minimize([1, 1]) == pytest.approx([-5, X["b"].min()])
    assert HALF.clip({}, {"a": -5}).minimize([-1, 1]) == pytest.approx([-5, X["b"].min()])
    assert HALF.fix({"a": -5}).minimize([1]) == pytest.approx([X["b"].min()])
    with pytest.raises(ValueError, match="unbounded"):
        HALF.minimize([1, 1], extrapolate=True)
    with pytest.raises(ValueError, match=r"empty.*extrapolate=True"):
        HALF.fix({"a": 30}).minimize([1])


def test_both_ranges_hold_under_and():
    narrow = X[X["b"] > 150][["b"]]
    other = cp.region_of(cp.PolytopeSolver(n_facets=1, inner=True).fit(narrow, narrow["b"] < 280))
    for both in (HALF & other, other & HALF):
        assert both.minimize([1, 1]) == pytest.approx([X["a"].min(), narrow["b"].min()])


def test_a_value_that_the_model_is_given_is_exempt():
    model = pyo.ConcreteModel()
    model.b = pyo.Var()
    model.region = export.to_pyomo(HALF, {"a": -5.0, "b": model.b})
    model.cost = pyo.Objective(expr=model.b)
    pyo.SolverFactory("appsi_highs").solve(model)
    b = cvxpy.Variable()
    cvxpy.Problem(cvxpy.Minimize(b), export.to_cvxpy(HALF, {"a": -5.0, "b": b})).solve(cvxpy.HIGHS)
    assert [model.b.value, b.value] == pytest.approx([X["b"].min()] * 2)
    assert '"ok"' in model.region.doc


def test_a_stuck_cell_does_not_widen_the_range_and_a_constant_keeps_its_value():
    stuck = X.assign(a=X["a"].mask(X.index == 3, -99999), c=7.0)
    with pytest.warns(UserWarning, match="wild"):
        region = cp.PolytopeSolver(n_facets=1, inner="ok").fit(stuck, Y).region_
    assert region.minimize([1, 1, 1]) == pytest.approx([*X.drop(3).min(), 7])
    assert region.largest_box()["c"] == (7, 7)


def test_a_rotation_keeps_a_box_around_the_range():
    region = cp.region_of(make_pipeline(StandardScaler(), PCA(), cp.PolytopeSolver(n_facets=1, inner="ok")).fit(X, Y))
    assert (X.min() - 3 * X.std() < region.minimize([1, 1])).all()
    assert (region.minimize([1, 1]) <= X.min()).all()


def test_advice_keeps_to_the_range_and_does_not_depend_on_the_units():
    row = {"a": 0.5, "b": 500.0}
    assert HALF.explain(row, extrapolate=True).row["a"] < 0
    assert HALF.explain(row).row["a"] >= X["a"].min() - 1e-12
    assert HALF.explain({"a": 9, "b": 90}, fixed=["b"]).row["b"] == 90
    other = cp.PolytopeSolver(n_facets=1, inner="ok").fit(X * [1024, 1], Y).region_
    assert other.explain([9 * 1024, 280]).nearest / [1024, 1] == pytest.approx(HALF.explain([9, 280]).nearest)


@pytest.mark.parametrize("order", [1, -1])
def test_hard_limits_stay_put_through_a_file(region, order, tmp_path):
    left, right = [region.clip({"a": 0}, {"a": 10}), cp.Polytope([[1, 1]], [400], ["a", "b"])][::order]
    (left & right).save(tmp_path / "m.json")
    wider = cp.load(tmp_path / "m.json").calibrate_inner(X, 0.05)
    assert wider.contains(X).mean() > 0.95
    assert wider.contains(np.array([[0, 150], [10, 150], [-0.01, 150], [10.01, 150]])).tolist() == [1, 1, 0, 0]
    assert wider.calibrate_inner(X + np.array([0, 90]), 0.05).contains(np.array([[1, 399], [1, 399.01]])).tolist() == [
        1,
        0,
    ]


def test_the_label_is_printed_and_written_into_every_export(region, tmp_path):
    region = region.shrink(0.01).clip(0, 400).fix({"a": 1})
    writers = {"lp": export.to_lp, "mps": export.to_mps, "onnx": export.to_onnx}
    for suffix, write in writers.items():
        write(region, tmp_path / suffix)
    texts = [
        export.to_c(region),
        export.to_c_header(region),
        *((tmp_path / each).read_text("latin-1") for each in writers),
    ]
    assert all('"ok"' in text for text in texts)
    assert all("for class 'ok'" in text for text in (repr(region), region._repr_html_()))


def test_onnx_keeps_infinity_out(tmp_path):
    export.to_onnx(cp.Polytope(np.ones((1, 8)), [1]).clip(-1, 1), tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    for value, is_inside in [(np.inf, False), (-np.inf, False), (0.5, True)]:
        assert (session.run(["contains"], {"X": np.diag(np.full(8, value))})[0] == is_inside).all()


def test_numbered_names_are_matched_where_just_they_are_given():
    region = cp.Polytope([[1, 20]], [380])
    swapped = pd.DataFrame({"x1": [1.0], "x0": [100.0]})
    assert region.contains(swapped).all()
    assert not region.contains(swapped.set_axis(["x1", "x2"], axis=1)).any()
    assert region.clip(0, swapped.iloc[0]).contains([100, 1])
    assert (region & cp.Polytope([[1, 0]], [2], ["x1", "x0"])).contains([100, 1])
    assert region.explain({"x1": 20.0, "x0": 0.0}, fixed=["x0"]).row == pytest.approx({"x1": 19, "x0": 0})
    model = pyo.ConcreteModel()
    model.x = pyo.Var(["x1", "x0"])
    assert "20.0*x[x1]" in str(export.to_pyomo(region, model.x).facets[1].expr)
