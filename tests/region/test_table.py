import numpy as np
import pandas as pd
import pytest

import cutplane as cp
from cutplane.datasets import make_ball


def violation_from(frame, X):
    """By the formulas in the manual."""
    if "bound" in frame:
        return (X @ frame[X.columns].T - frame["bound"]).max(axis=1)
    scores = X @ frame[X.columns].T + frame["bias"]
    if "own" in scores:
        core = scores["rival"].max(axis=1) - scores["own"].max(axis=1)
    else:
        core = scores["linear"][0] + scores["term"].abs().sum(axis=1)
    return np.maximum(core, scores["facet"].max(axis=1)) if "facet" in scores else core


@pytest.mark.parametrize("upper", [{}, {"speed": 2100}])
def test_the_frame_is_enough_to_work_out_the_violation(fitted, upper):
    region = fitted.region.clip({}, upper)
    np.testing.assert_allclose(violation_from(region.to_frame(), fitted.X), region.violation(fitted.X), atol=1e-9)


def test_a_feature_called_bias_keeps_its_column():
    X, y = make_ball(100)
    model = cp.LiftedPolytope(1, n_terms=2).fit(pd.DataFrame(X, columns=["bias", "part"]), y)
    frame = cp.region_of(model).to_frame()
    assert list(frame.columns) == ["bias", "part", "bias_"]
    assert frame.index.names == ["part", "score"]
    assert list(frame.index) == [("linear", 0), ("term", 0), ("term", 1)]
