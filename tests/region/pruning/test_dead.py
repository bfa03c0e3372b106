"""Facets that keep no training row out, against the scores of the unpruned model."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_score

from cutplane import NaivePolytope, PolytopeSolver, PolytopeSolverCV, fit_path
from cutplane.clock import NEVER
from cutplane.estimators.base.models import Facets
from cutplane.region.classes import winners
from cutplane.region.form import Form, Scores
from cutplane.solver.stream import thresholds

pytestmark = pytest.mark.filterwarnings("ignore:At C=")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 3))
Y = (RNG.random(1500) < 1 / (1 + np.exp(5 - 3 * X[:, 0]))).astype(int)


def scores_of(region, rows=X):
    return rows @ region.A.T - region.b


@pytest.mark.parametrize(
    "model", [PolytopeSolver(3, n_facets=8), PolytopeSolver(10), NaivePolytope(10)], ids=["budget", "paper", "naive"]
)
def test_exactly_the_facets_that_decide_a_row_and_keep_one_out_are_kept(model):
    whole = clone(model).set_params(prune=None).fit(X, Y).polytope_
    scores = scores_of(whole)
    near_top = scores > scores.max(axis=1, keepdims=True) - 1e-9  # several facets tie at a row on the margin
    deciding = near_top[near_top.sum(axis=1) == 1].any(axis=0)
    live = (scores > 0).any(axis=0)
    assert (deciding & ~live).any()
    region = clone(model).fit(X, Y).polytope_
    kept = (whole.A[:, None] == region.A).all(axis=2).any(axis=1)
    assert kept[deciding & live].all()
    assert (near_top.any(axis=0) & live)[kept].all()
    assert (region.contains(X) == whole.contains(X)).all()


def test_a_model_that_keeps_nothing_out_keeps_its_scores():
    whole, pruned = (PolytopeSolver(1e-4, n_facets=3, prune=mode).fit(X, Y) for mode in (None, "inactive"))
    assert not whole.predict(X).any()
    np.testing.assert_allclose(pruned.decision_function(X), whole.decision_function(X))


def test_no_step_of_a_path_keeps_a_dead_facet():
    for step in fit_path(PolytopeSolver(n_facets=8, standardize=True), X, Y, [1, 10]):
        assert (scores_of(step.polytope_) > 0).any(axis=0).all()


def test_a_streamed_fit_drops_them_and_keeps_its_verdicts(monkeypatch):
    monkeypatch.setattr(thresholds, "CELL_ROWS", 500)
    monkeypatch.setattr(thresholds, "SAMPLE_ROWS", 400)
    whole, region = (PolytopeSolver(3, n_facets=8, prune=mode).fit(X, Y).polytope_ for mode in (None, "inactive"))
    assert not (scores_of(whole) > 0).any(axis=0).all()
    assert (scores_of(region) > 0).any(axis=0).all()
    assert (region.contains(X) == whole.contains(X)).all()


@pytest.mark.parametrize("n_facets", [8, None])
def test_several_classes_keep_their_training_predictions(n_facets):
    rng = np.random.default_rng(2)  # overlapping classes, in which dead facets decide a few rows
    y = np.arange(150) % 3
    rows = rng.normal(size=(150, 5)) + rng.normal(size=(3, 5))[y]
    whole, pruned = (PolytopeSolver(30, n_facets=n_facets, prune=mode).fit(rows, y) for mode in (None, "inactive"))
    assert (pruned.predict(rows) == whole.predict(rows)).all()


@pytest.mark.parametrize("n_facets", [8, None])
def test_the_folds_rank_as_the_refit_will(n_facets):
    options = {"n_facets": n_facets, "inner": 0}
    search = PolytopeSolverCV([10], cv=KFold(2), scoring="roc_auc", **options).fit(X, Y)
    refits = cross_val_score(PolytopeSolver(10, **options), X, Y, cv=KFold(2), scoring="roc_auc")
    assert search.best_score_ == pytest.approx(refits.mean(), abs=0.02)
    assert search.best_score_ > roc_auc_score(Y, X[:, 0]) - 0.03  # the best that any model can expect


def test_no_sketch_in_the_folds_keeps_a_dead_facet():
    def dead_facets(model, *_):
        return (scores_of(model.polytope_) <= 0).all(axis=0).sum()

    search = PolytopeSolverCV([0.1, 1, 10], n_facets=8, inner=0, cv=2, scoring=dead_facets)
    assert search.fit(X, Y).best_score_ == 0
    assert search.set_params(prune=None).fit(X, Y).best_score_ > 0


def test_a_dead_facet_stays_where_a_rows_class_depends_on_it():
    # At x = 0 the first class lies deeper but for its dead facet, and at x = 9 each keeps the row out.
    first = Form.polytope(Scores(np.array([[1.0], [0.0]]), np.array([-5.0, -1.0])))
    second = Form.polytope(Scores(np.array([[1.0], [0.0]]), np.array([-2.0, -1.5])))
    rows = np.array([[0.0], [9.0]])
    data = SimpleNamespace(points=lambda: rows, stream=None)
    forms, _ = Facets(2, "inactive").trimmed([first, second], data, NEVER)
    assert [form.facets.size for form in forms] == [2, 1]
    assert winners(forms, rows).tolist() == [1, 0]
