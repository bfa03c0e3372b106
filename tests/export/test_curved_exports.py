import cvxpy
import numpy as np
import onnxruntime
import pandas as pd
import pyomo.environ as pyo
import pytest
from test_firmware import TYPES, answers, compiled

import cutplane as cp
from cutplane import export

pytestmark = pytest.mark.filterwarnings("ignore:.*no evidence")


@pytest.fixture(scope="module")
def rows(bent):
    """Features, some of them gaps or beyond a fence."""
    features = pd.get_dummies(bent[1]).to_numpy(np.float64)
    features[1:20, 0] = -9999
    features[21:30, 0] = np.nan
    features[31:39, 0] = 1400
    return features


def test_onnx_agrees(bent, rows, tmp_path):
    export.to_onnx(bent[0], tmp_path / "m.onnx")
    inside, violation = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"X": rows})
    assert (inside == bent[0].contains(rows)).all()
    np.testing.assert_allclose(violation[30:], bent[0].violation(rows)[30:], atol=1e-9)


@pytest.mark.parametrize(("dtype", "counts"), [("double", 1), ("float", 1), ("int16", 1), ("int16", 0.05)])
@pytest.mark.filterwarnings("ignore:int16 loses")
def test_c_accepts_no_outsider_and_nearly_every_insider(bent, rows, dtype, counts, tmp_path):
    region = bent[0]
    low, high = np.zeros(len(rows)), np.full(len(rows), 0.006)
    for _ in range(60):  # onto the boundary
        middle = (low + high) / 2
        is_inside = region.contains(np.c_[rows[:, 0], middle, rows[:, 2:]])
        low, high = np.where(is_inside, middle, low), np.where(is_inside, high, middle)
    points = np.r_[rows, np.c_[rows[:, 0], high + 1e-14, rows[:, 2:]]]
    scale = np.array([counts, 1e6, 1, 1]) if dtype == "int16" else None
    given = points if scale is None else np.nan_to_num(np.round(points * scale), nan=-32768)
    given = given.astype(TYPES[dtype])
    meant = given.astype(np.float64) if scale is None else np.where(given == -32768, np.nan, given / scale)
    accepted = (
        answers(compiled(tmp_path, [export.to_c(region, dtype=dtype, scale=scale)]).cutplane_contains, given) != 0
    )
    inside = region.contains(meant)
    assert not (accepted & ~inside).any()
    assert (
        accepted[: len(rows)].sum()
        >= {"double": 1, "float": 0.999, "int16": 0.99 if counts == 1 else 0.8}[dtype] * inside[: len(rows)].sum()
    )


def test_counts_that_are_too_coarse_are_refused(bent):
    with pytest.raises(ValueError, match="too coarse"):
        export.to_c(bent[0], dtype="int16")


@pytest.mark.parametrize("dtype", ["double", "float"])
def test_c_classifies(bent, dtype, tmp_path):
    X = bent[1].dropna()[["heat", "flow"]]
    y = np.digitize(np.sin(X.heat / 60) + 500 * X.flow, [1, 2])
    model = cp.PolytopeSolver(1, n_facets=1, n_pieces=4).fit(X, y)
    code = compiled(tmp_path, [export.to_c(dict(enumerate(model.regions_)), dtype=dtype)])
    assert (answers(code.cutplane_classify, X.to_numpy(TYPES[dtype])) == model.predict(X)).mean() > 0.998


def test_pyomo_and_cvxpy_find_pythons_optimum(bent):
    region = bent[0].clip({"heat": 880, "flow": 0.004}, None)
    least = region.minimize({"heat": 1})[0]
    x = cvxpy.Variable(4)
    problem = cvxpy.Problem(cvxpy.Minimize(x[0]), export.to_cvxpy(region, x))
    assert problem.solve(solver=cvxpy.HIGHS, mip_rel_gap=0.0) == pytest.approx(least, abs=1e-2)
    model = pyo.ConcreteModel()
    model.x = pyo.Var(range(4))
    model.region = export.to_pyomo(region, list(model.x.values()))
    model.cost = pyo.Objective(expr=model.x[0])
    pyo.SolverFactory("appsi_highs").solve(model, options={"mip_rel_gap": 0.0})
    assert pyo.value(model.cost) == pytest.approx(least, abs=1e-2)
