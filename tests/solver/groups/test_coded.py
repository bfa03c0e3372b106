"""Rows that stay numbers and codes must give the QP of their written-out features."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from cutplane import PolytopeSolver, PolytopeUnion
from cutplane.solver.groups import thresholds
from cutplane.solver.stream import thresholds as stream_thresholds

CODED = "method of multipliers"


def plant(rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    line = rng.integers(40, size=rows)
    heat, flow = rng.normal(size=(2, rows))
    risk = np.hypot(heat, flow) + np.sin(line) + 0.2 * rng.normal(size=rows)
    frame = pd.DataFrame({"heat": 900 + 50 * heat, "flow": flow / 1000, "line": [f"L{k:02}" for k in line]})
    frame.loc[rng.random(rows) < 0.05, "flow"] = np.nan
    return frame, risk


@pytest.fixture(autouse=True)
def coded_early(monkeypatch):
    monkeypatch.setattr(thresholds, "FEWEST_CODED_LEVEL_ENTRIES", 0)


def bounds_by_hand(model, frame, y):
    """From features that pandas writes out."""
    filled = frame["flow"].fillna(model._layout.fills[1])
    features = np.c_[frame["heat"], filled, pd.get_dummies(frame["line"]), frame["flow"].isna()].astype(float)
    solution = model.solution_
    X = ((features - model.center_) / model.scale_)[solution.rows]
    labels = np.zeros(len(solution.biases), dtype=y.dtype)
    labels[solution.groups] = y[solution.rows]
    is_rival = y[solution.rows, None] != labels
    scores = X @ solution.weights.T + solution.biases
    own = scores[np.arange(len(X)), solution.groups]
    slacks = np.maximum(0, 1 + np.where(is_rival, scores, -np.inf).max(axis=1) - own)
    multipliers = solution.multipliers.toarray()
    flows = np.eye(len(labels))[solution.groups] * multipliers.sum(axis=1, keepdims=True) - multipliers
    assert multipliers.min() >= 0
    assert not multipliers[~is_rival].any()
    assert multipliers.sum(axis=1).max() <= model.C * (1 + 1e-9)
    assert np.abs(flows.sum(axis=0)).max() < 1e-7 * model.C
    return (solution.weights**2).sum() / 2 + model.C * slacks.sum(), multipliers.sum() - ((flows.T @ X) ** 2).sum() / 2


@pytest.mark.parametrize(
    "model",
    [
        PolytopeSolver(1, n_facets=5, inner=False),
        PolytopeSolver(0.01, n_facets=1, inner=True),
        PolytopeSolver(30, n_facets=3, inner=False, tol=1e-4),
        PolytopeUnion(1, n_facets=2),
    ],
)
def test_the_certificate_holds_for_the_written_out_features(model):
    frame, risk = plant()
    model.fit(frame, risk > 1.4)
    primal, dual = bounds_by_hand(model, frame, risk > 1.4)
    assert CODED in model.method_
    assert primal == pytest.approx(model.objective_)
    assert 0 <= 1 - dual / primal <= model.tol


def test_a_tolerance_beyond_float32_is_handed_to_the_dense_methods():
    frame, risk = plant(600)
    model = PolytopeSolver(1, n_facets=2, inner=False, tol=1e-8).fit(frame, risk > 1.4)
    assert model.status_ == "optimal"


def test_several_classes_in_any_order_of_the_rows():
    frame, risk = plant()
    y = np.digitize(risk, [0.7, 1.8])
    model = PolytopeSolver(1, n_facets=4).fit(frame, y)
    backwards = PolytopeSolver(1, n_facets=4).fit(frame[::-1], y[::-1])
    assert CODED in model.method_
    assert model.score(frame, y) > 0.75
    assert model.regions_ == backwards.regions_


def test_lazy_rows_with_many_levels_are_loaded_as_codes(monkeypatch):
    monkeypatch.setattr(stream_thresholds, "LOADED_ROWS", 100)
    frame, risk = plant()
    lazy = dd.from_pandas(frame.assign(y=risk > 1.4), npartitions=3)
    model = PolytopeSolver(1, n_facets=4, inner=False).fit(lazy[list(frame)], lazy["y"])
    assert model.region_ == PolytopeSolver(1, n_facets=4, inner=False).fit(frame, risk > 1.4).region_
