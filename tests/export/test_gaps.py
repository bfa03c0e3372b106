"""Exported code treats gaps and unknown levels as its region does."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from test_firmware import TYPES, answers, compiled

import cutplane as cp
from cutplane import export

pytestmark = pytest.mark.filterwarnings("ignore:.*no evidence", "ignore:Left out")
COLUMNS = ["age", "debt", "floor", "job", "sex"]
MODELS = [cp.PolytopeSolver(n_facets=3), cp.PolytopeUnion(n_facets=2), cp.LiftedPolytope(n_terms=2)]


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: type(model).__name__)
def case(request, people):
    """A region in which a gap in age is good and rare jobs are pooled; raw rows; and those rows' features."""
    X = people[0][COLUMNS].copy()
    X.loc[:1, "job"] = ["pilot", "poet"]
    y = np.where(X["age"].isna(), 0, people[1])
    region = cp.region_of(
        request.param.set_params(**{"inner": 0} if "inner" in request.param.get_params() else {}).fit(X, y), 0
    )
    X.loc[10:29, "job"] = "new"
    X.loc[30:49, "sex"] = "x"
    X.loc[50:69, "floor"] = np.nan
    features = pd.get_dummies(X.fillna({"job": "(missing)", "sex": "(missing)"}), prefix_sep="=")
    return region, X, features.reindex(columns=region.feature_names, fill_value=0).to_numpy(np.float64)


def test_python_reads_indicators_as_it_reads_raw_rows(case):
    region, X, features = case
    inside = region.contains(X)
    assert inside[10:30].any()
    assert inside[X["age"].isna()].any()
    assert not inside[30:70].any()
    np.testing.assert_allclose(region.violation(features), region.violation(X), atol=1e-9)


def test_onnx_agrees(case, tmp_path):
    region, X, features = case
    export.to_onnx(region, tmp_path / "region.onnx")
    inside, violations = onnxruntime.InferenceSession(tmp_path / "region.onnx").run(None, {"X": features})
    assert (inside == region.contains(X)).all()
    np.testing.assert_allclose(violations[70:], region.violation(X)[70:], atol=1e-9)


@pytest.mark.parametrize("dtype", TYPES)
def test_c_agrees(case, dtype, tmp_path):
    region, _, features = case
    boxed = region.clip(0, {"age": 100, "debt": 6e4})
    options = {"dtype": dtype}
    given = features.astype(TYPES[dtype]) if dtype != "int16" else None
    if dtype == "int16":
        options["scale"] = scale = np.r_[100, 0.5, np.ones(features.shape[1] - 2)]
        given = np.nan_to_num((features * scale).round(), nan=-32768).astype(np.int16)
        features = np.where(np.isnan(features) & (np.arange(len(scale)) < 2), np.nan, given / scale)
    got = answers(compiled(tmp_path, [export.to_c(boxed, **options)]).cutplane_contains, given)
    expected = boxed.contains(features)
    assert (got <= expected).all()
    assert (got == expected).mean() >= (1 if dtype == "double" else 0.98)
    assert got[np.isnan(features[:, 0])].any()


def test_a_marker_is_a_gap_in_c_and_onnx(disc, tmp_path):
    X, y = disc[0].copy(), disc[1]
    X[np.flatnonzero(y == 0)[:20], 0] = -999
    region = cp.region_of(
        make_pipeline(SimpleImputer(missing_values=-999), cp.PolytopeSolver(n_facets=5, inner=0)).fit(X, y)
    )
    export.to_onnx(region, tmp_path / "region.onnx")
    inside = region.contains(X)
    assert inside[X[:, 0] == -999].any()
    assert (onnxruntime.InferenceSession(tmp_path / "region.onnx").run(["contains"], {"X": X})[0] == inside).all()
    assert (answers(compiled(tmp_path, [export.to_c(region)]).cutplane_contains, X) == inside).all()


def test_one_scale_for_all_leaves_the_indicators_alone(case):
    header = export.to_c_header(case[0], dtype="int16", scale=0.5)
    assert '"debt" times 0.5' in header
    assert '"job=cook" times 1.0' in header
