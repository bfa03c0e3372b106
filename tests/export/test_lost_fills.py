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
