from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cutplane as cp
from cutplane.datasets import make_ball


@pytest.fixture
def blobs():
    """Two overlapping classes of 20 rows."""
    y = np.repeat([0, 1], 20)
    return np.random.default_rng(0).normal(size=(40, 2)) + y[:, None], y


@pytest.fixture
def disc():
    return make_ball(300, flipped=0.03)


KINDS = {
    "polytope": (cp.PolytopeSolver(n_facets=6), 0),
    "union": (cp.PolytopeUnion(n_facets=5), 1),
    "lifted": (cp.LiftedPolytope(1, n_terms=4), 0),
}


@pytest.fixture(scope="session", params=KINDS)
def fitted(request):
    """A region of each kind, in the counts of a 12-bit converter, with its pipeline and rows that it has not seen."""
    solver, label = KINDS[request.param]
    X, y = make_ball(3600, flipped=0.02)
    X = pd.DataFrame(X * [2000, 600] + [2048, 3000], columns=["speed", "oil temperature"])
    pipeline = make_pipeline(StandardScaler(), solver).fit(X[:600], y[:600])
    region = cp.region_of(pipeline, label)
    return SimpleNamespace(region=region, pipeline=pipeline, label=label, X=X[600:], inside=y[600:] == label)
