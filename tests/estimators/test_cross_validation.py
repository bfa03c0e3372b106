import joblib
import numpy as np
import pytest
from distributed import Client
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score
from threadpoolctl import threadpool_limits

from cutplane import LiftedPolytopeCV, PolytopeSolver, PolytopeSolverCV
from cutplane.datasets import make_ball
from cutplane.solver.core import loop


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
    assert model.best_score_ == pytest.approx(expected.mean(), abs=1e-3)


def test_the_default_grid_keeps_a_rare_inner_class():
    X, y = make_ball(1100, inner_share=1 / 11)
    assert PolytopeSolverCV(inner=0).fit(X, y).score(X[y == 0], y[y == 0]) > 0.85


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_the_default_grid_grows_when_its_best_is_at_an_end(seed):
    disc = make_ball(300, flipped=0.03, seed=seed)
    X = disc[0] / 100
    model = PolytopeSolverCV(n_facets=6, inner=0, standardize=False).fit(X, disc[1])
    assert model.C_ > 100
    assert model.score(X, disc[1]) > 0.85


def test_folds_spread_over_a_dask_cluster(disc):
    model = PolytopeSolverCV([1, 30], n_facets=4)
    serial = model.fit(*disc).cv_results_["mean_score"]
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        with joblib.parallel_config(backend="dask"):
            spread = model.set_params(n_jobs=-1).fit(*disc).cv_results_["mean_score"]
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    np.testing.assert_array_equal(spread, serial)


def test_a_losing_side_keeps_its_rows_and_is_scored_on_the_first_fold(disc):
    results = PolytopeSolverCV([1, 10], n_facets=6).fit(*disc).cv_results_
    assert results["inner"].tolist() == [0, 0, 1, 1]
    assert results["n_folds"].tolist() == [3, 3, 1, 1]
    assert (results["mean_error"][2:] > 0.2).all()


@pytest.mark.parametrize("offset", [0, -1, 50])
def test_sides_are_compared_by_the_users_scorer_which_gets_a_whole_estimator(disc, offset):
    def contrary(model, X, y):
        inside = model.polytope_.contains(X)
        assert (inside == (model.predict(X) == model.inner_class_)).all()
        assert ((model.decision_function(X) > 0) == model.predict(X)).all()
        return offset + 0.1 + 0.8 * model.inner_class_

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cutplane.estimators.base.regions.poor_fit", lambda *_: [])
        assert PolytopeSolverCV([10], n_facets=4, scoring=contrary).fit(*disc).inner_class_ == 1


def test_only_the_refit_of_a_budget_is_solved(disc, monkeypatch):
    solve, sizes = loop.solve, set()
    monkeypatch.setattr(
        loop, "solve", lambda *given, **more: sizes.add(given[2].pairs.shape[0]) or solve(*given, **more)
    )
    assert PolytopeSolverCV(n_facets=6).fit(*disc).status_ == "optimal"
    assert sizes == {300}


def test_the_search_is_the_same_on_any_number_of_threads(disc):
    with threadpool_limits(1):
        serial = PolytopeSolverCV(3, n_facets=6).fit(*disc)
    with threadpool_limits(2):
        threaded = PolytopeSolverCV(3, n_facets=6).fit(*disc)
    assert serial.cv_results_["mean_score"].tolist() == threaded.cv_results_["mean_score"].tolist()
    assert serial.polytope_ == threaded.polytope_


@pytest.mark.parametrize("model", [PolytopeSolverCV(3, n_facets=4), LiftedPolytopeCV(2, n_terms=2)], ids=repr)
def test_the_search_is_the_same_in_any_row_order(model):
    X, y = make_ball(200, flipped=0.08)
    X, y, weights = np.tile(X, (2, 1)), np.tile(y, 2), np.random.default_rng(0).uniform(0.5, 2, 400)
    order = np.random.default_rng(1).permutation(400)
    first, second = clone(model).fit(X, y, weights), clone(model).fit(X[order], y[order], weights[order])
    assert first.cv_results_["mean_score"].tolist() == second.cv_results_["mean_score"].tolist()
    assert first.decision_function(X).tolist() == second.decision_function(X).tolist()
