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


@pytest.fixture(scope="session")
def cluster():
    """A client of two worker processes. It computes only inside ``with cluster.as_current()``."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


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


@pytest.fixture(scope="session")
def people():
    """A table with gaps, text, numbers that are levels, and a note that is different in every row."""
    rng, rows = np.random.default_rng(0), 400
    X = pd.DataFrame(
        {"age": rng.uniform(18, 80, rows), "hours": rng.normal(40, 9, rows), "debt": rng.gamma(2, 5e3, rows)}
    )
    X["job"] = rng.choice(["clerk", "cook", "nurse", "smith"], rows, p=[0.4, 0.3, 0.2, 0.1])
    X["sex"] = rng.choice(["f", "m"], rows)
    risk = X["debt"] / 7e3 + np.abs(X["age"] - 45) / 20 + 1.5 * (X["job"] == "cook") + rng.normal(0, 0.3, rows)
    X = X.mask(rng.random(X.shape) < 0.04).assign(floor=rng.integers(1, 3, rows), note=[f"n{k}" for k in range(rows)])
    return X, (risk > risk.median()).to_numpy(dtype=int)


@pytest.fixture(scope="session")
def bent():
    """A curved region of class 0, with a category and gaps; and rows that it has not seen."""
    rng = np.random.default_rng(0)
    heat, flow = rng.uniform(-3, 3, (2, 2400))
    alloy = rng.choice(["brass", "zinc"], 2400)
    y = 1 * (flow > 1.5 * np.sin(2 * heat) + 0.5 * (alloy == "zinc"))
    X = pd.DataFrame({"heat": 1000 + 100 * heat, "flow": (3 + flow) / 1000, "alloy": alloy})
    X.loc[::40, "flow"] = np.nan
    return cp.PolytopeSolver(3, n_facets=3, n_pieces=8, inner=0).fit(X[:800], y[:800]).region_, X[800:], y[800:]
