"""The compiled soft objective against its formula, and ADMM alone against Clarabel."""

import numpy as np
import pytest
from oracle import optimum, recomputed_gap
from scipy.optimize import rosen, rosen_der
from scipy.special import logsumexp
from sklearn.datasets import make_blobs

from cutplane import MulticlassSVM, PolytopeSolver, PolytopeUnion
from cutplane.clock import NEVER
from cutplane.solver.anneal.descent import Stage, WhitenedRows
from cutplane.solver.anneal.lbfgs import Walk, advance
from cutplane.solver.core.rows import Rows
from cutplane.solver.groups import soft, thresholds
from cutplane.solver.groups.data import Model
from cutplane.solver.groups.soft import SoftObjective

X, Y = make_blobs(400, 3, centers=3, cluster_std=4, random_state=0)


def formula(rows, model, temperature):
    scores = (rows.X @ model.weights.T + model.biases) / temperature
    own = rows.labels[:, None] == model.labels
    level = logsumexp(np.where(own, scores, -np.inf), axis=1) - 1 / temperature
    slacks = temperature * np.logaddexp(0, logsumexp(np.where(own, -np.inf, scores), axis=1) - level)
    return (model.weights**2).sum() / 2 + 0.1 * rows.costs @ slacks


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("groups", [2, 7])
@pytest.mark.parametrize("route", ["whole legs", "pieces", "NumPy"])
def test_annealing_ends_at_a_minimum_of_the_stated_objective(route, groups, seed, monkeypatch):
    if route == "pieces":
        monkeypatch.setattr(soft, "PIECE_PRODUCTS", 1000)
    rng = np.random.default_rng(seed)
    rows = Rows.merge(X / 4, Y, 1.0 + np.arange(400) % 3)
    start = Model(rng.normal(size=(3 * groups, 3)), np.zeros(3 * groups), np.repeat(np.arange(3), groups))
    objective = SoftObjective(WhitenedRows(rows, 0.1, rng), compiled=route != "NumPy")
    model, value = objective.minimise(start, Stage(0.7, 200), NEVER)
    assert value == pytest.approx(formula(rows, model, 0.7), rel=0.02)
    nearby = [model._replace(weights=model.weights + 0.02 * rng.normal(size=model.weights.shape)) for _ in range(20)]
    assert min(formula(rows, each, 0.7) for each in nearby) > 0.995 * formula(rows, model, 0.7)


def test_the_descent_follows_rosenbrocks_valley():
    point = np.array([-1.2, 1.0, -1.2, 1.0])
    walk = Walk.of(4)
    walk.start(point, 120)
    going = True
    while going:
        walk.trial_gradient[:] = rosen_der(walk.trial)
        going = advance(walk, 1 + float(rosen(walk.trial)))
    assert walk.progress["first_value"] == pytest.approx(np.log1p(rosen(point)))
    assert np.abs(rosen_der(walk.point)).max() < 1e-4


@pytest.mark.parametrize("threaded", [0, np.inf])
@pytest.mark.parametrize("model", [MulticlassSVM(), PolytopeUnion(n_facets=3), PolytopeSolver(n_facets=5)], ids=repr)
def test_admm_alone_reaches_the_optimum(model, threaded, monkeypatch):
    monkeypatch.setattr(thresholds, "INTERIOR_VARIABLES", 0)
    monkeypatch.setattr(thresholds, "THREADED_PRODUCTS", threaded)
    y = np.minimum(Y, 1) if type(model) is PolytopeSolver else Y
    s = model.set_params(tol=1e-4).fit(X / 4, y).solution_
    assert model.method_.endswith("ADMM (compiled)")
    assert model.objective_ == pytest.approx(optimum(X[s.rows] / 4, y[s.rows], s.groups, model.C), rel=1e-4)
    assert recomputed_gap(model, X / 4, y) <= 1e-4
