"""A column loses its fill when its region meets one that has seen no gap there."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from test_firmware import TYPES, answers, compiled

import cutplane as cp
from cutplane import export

pytestmark = pytest.mark.filterwarnings("ignore:.*no evidence")


@pytest.fixture(scope="module", params=[np.nan, -1.0])
def met(request):
    """The intersection, and rows of which the first 30 have a gap."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    y = 1 * (X.a + X.b > 1)
    whole = cp.PolytopeSolver(1, n_facets=1, inner=0).fit(X, y).region_
    X.loc[:29, "b"] = request.param
    y[:25] = 1
    steps = [] if np.isnan(request.param) else [SimpleImputer(missing_values=request.param)]
    model = make_pipeline(*steps, cp.PolytopeSolver(1, n_facets=2, inner=0)).fit(X, y)
    region = cp.region_of(model) & whole
    assert not region.contains(X)[:30].any()
    return region, X


def test_onnx_refuses_the_gaps(met, tmp_path):
    region, X = met
    export.to_onnx(region, tmp_path / "m.onnx")
    inside, _ = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"X": X.to_numpy()})
    assert (inside == region.contains(X)).all()


@pytest.mark.parametrize("dtype", ["double", "float"])
def test_c_refuses_the_gaps_and_reads_only_its_own_row(met, dtype, tmp_path):
    region, X = met
    code = compiled(tmp_path, [export.to_c(region, dtype=dtype)])
    accepted = answers(code.cutplane_contains, np.ascontiguousarray(X, TYPES[dtype])) != 0
    assert (accepted == region.contains(X)).all()


def test_int16_refuses_a_gap_that_has_no_fill(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    y = 1 * (X.a + X.b > 1)
    X.loc[y == 0, "b"] = X.b.mask(X.b < -1)
    region = cp.PolytopeSolver(1, n_facets=1, inner=0).fit(X, y).region_
    code = compiled(tmp_path, [export.to_c(region, dtype="int16", scale=1000)])
    rows = np.array([[-32767, 0], [-32768, 0], [0, -32768]], dtype=np.int16)
    assert answers(code.cutplane_contains, rows).tolist() == [1, 0, 1]


def test_float_warns_of_a_column_that_it_cannot_resolve():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    y = 1 * (X.a + X.b > 1)
    region = cp.PolytopeSolver(1, n_facets=1, inner=0).fit(X + np.array([0, 1e9]), y).region_
    with pytest.warns(UserWarning, match="float loses .*'b'"):
        export.to_c(region, dtype="float")
