import joblib
import numpy as np
import pytest
from distributed import Client
from sklearn.model_selection import KFold, cross_val_score

from cutplane import PolytopeSolver, PolytopeSolverCV
from cutplane.datasets import make_ball


def test_it_chooses_the_side_and_the_budget_and_keeps_the_curve(disc):
    X, y = disc[0], np.array(["yes", "no"])[disc[1]]
    model = PolytopeSolverCV([1, 30], n_facets=[8, 1, 2]).fit(X, y)
    assert (model.inner_class_, model.n_facets_) == ("yes", 8)
    assert model.facet_errors_[1] > model.facet_errors_[2] > model.facet_errors_[8]
    assert model.polytope_ == PolytopeSolver(model.C_, n_facets=8, inner="yes").fit(X, y).polytope_
    assert len(model.cv_results_["C"]) == 12


def test_scores_match_scikit_learns_own_cross_validation(disc):
    model = PolytopeSolverCV([30], inner=0, cv=KFold(3), scoring="roc_auc").fit(*disc)
    expected = cross_val_score(PolytopeSolver(30), *disc, cv=KFold(3), scoring="roc_auc")
    assert model.best_score_ == pytest.approx(expected.mean())


def test_the_default_grid_keeps_a_rare_inner_class():
    X, y = make_ball(1100, inner_share=1 / 11)
    assert PolytopeSolverCV(inner=0).fit(X, y).score(X[y == 0], y[y == 0]) > 0.85


def test_the_default_grid_grows_when_its_best_is_at_an_end(disc):
    X = disc[0] / 100
    model = PolytopeSolverCV(n_facets=6, inner=0).fit(X, disc[1])
    assert model.C_ > 100
    assert model.score(X, disc[1]) > 0.88


def test_folds_spread_over_a_dask_cluster(disc):
    model = PolytopeSolverCV([1, 30], n_facets=4)
    serial = model.fit(*disc).cv_results_["mean_score"]
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        with joblib.parallel_config(backend="dask"):
            spread = model.set_params(n_jobs=-1).fit(*disc).cv_results_["mean_score"]
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    np.testing.assert_array_equal(spread, serial)
