"""Packages that wrap or save scikit-learn's estimators."""

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import BaggingClassifier

import cutplane as cp

MODELS = [
    cp.PolytopeSolver(inner=0, warm_start=True),
    cp.PolytopeSolver(n_facets=2, n_pieces=4, inner=0),
    cp.PolytopeSolverCV([1], n_facets=2),
    cp.LiftedPolytopeCV([1], n_terms=2),
    cp.PolytopeUnion(n_facets=2),
    cp.KernelPolytope(),
    cp.SupportVectorClassifier(),
    cp.SupportVectorRegressor(),
    cp.PolytopeEnvelope(4, 0.9),
]


def through_skops(saved):
    data = skops.io.dumps(saved)
    return skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_skops_loads_an_estimator(model, people):
    X, y = people[0][:120], people[1][:120]
    assert (through_skops(model.fit(X, y)).predict(X) == model.predict(X)).all()


def test_skops_loads_a_region(fitted):
    assert through_skops(fitted.region) == fitted.region


def test_labels_that_a_wrapper_has_renamed_are_explained(disc):
    with pytest.raises(ValueError, match=r"re-encode.*inner=0 if 'ok' sorts first"):
        BaggingClassifier(cp.PolytopeSolver(inner="ok")).fit(disc[0], np.where(disc[1], "worn", "ok"))
