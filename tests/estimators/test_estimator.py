"""PolytopeSolver as a scikit-learn classifier."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cutplane as cp
from cutplane import PolytopeSolver
from cutplane.datasets import make_ball


@pytest.mark.parametrize("labels", [("in", "out"), ("out", "in"), ("10", "2"), (True, False), (7, -1)])
def test_labels_come_back_and_the_score_favours_the_second_class(disc, labels):
    X, y = disc[0], np.array(labels)[disc[1]]
    model = PolytopeSolver(100, inner=labels[0]).fit(X, y)
    assert model.score(X, y) > 0.9
    assert ((model.predict(X) == labels[0]) == model.polytope_.contains(X)).all()
    assert ((model.decision_function(X) > 0) == (model.predict(X) == model.classes_[1])).all()


def test_frames_keep_their_names(disc):
    frame = pd.DataFrame(disc[0], columns=["speed", "load"])
    model = PolytopeSolver(100).fit(frame, pd.Categorical.from_codes(disc[1], ["in", "out"]))
    assert model.polytope_.feature_names == ("speed", "load")
    assert (model.polytope_.contains(frame[["load", "speed"]]) == (model.predict(frame) == "in")).all()


@pytest.mark.filterwarnings("ignore:At C=")
def test_grid_search_over_a_pipeline_pickles(disc):
    search = GridSearchCV(make_pipeline(StandardScaler(), PolytopeSolver()), {"polytopesolver__C": [1e-3, 100]}, cv=2)
    copy = pickle.loads(pickle.dumps(search.fit(*disc)))
    assert copy.best_params_ == {"polytopesolver__C": 100}
    np.testing.assert_array_equal(copy.decision_function(disc[0]), search.decision_function(disc[0]))


def test_a_low_c_that_loses_a_class_warns_with_remedies():
    X, y = make_ball(550, inner_share=1 / 11)
    with pytest.warns(UserWarning, match="0% .* class 0.*larger C.*balanced.*PolytopeSolverCV"):
        assert PolytopeSolver(10).fit(X, y).predict(X).all()


@pytest.mark.parametrize(
    "parameter",
    [{"C": -1}, {"C": np.nan}, {"C": "1"}, {"tol": 0}, {"max_iter": 0.5}, {"time_limit": 0}, {"init": "x"},
     {"prune": True}, {"qp_solver": "cplex"}, {"inner": 5}, {"inner": [0]}, {"class_weight": {0: -1}},
     {"class_weight": {"zero": 2}}],
    ids=str,
)  # fmt: skip
def test_a_bad_parameter_is_named(blobs, parameter):
    with pytest.raises(ValueError, match=f"^{next(iter(parameter))} "):
        PolytopeSolver(**parameter).fit(*blobs)


@pytest.mark.parametrize("model", [PolytopeSolver(n_facets=4), cp.PolytopeSolverCV([10], n_facets=4)], ids=repr)
def test_a_polytope_is_also_the_region(disc, model):
    X, y = disc
    assert not hasattr(model, "region_")
    assert model.fit(X, y).region_ is model.polytope_
    assert not hasattr(model, "regions_")
    assert model.fit(X, y + (X[:, 0] > 0.8)).regions_ is model.polytopes_
    assert not hasattr(model, "region_")


@pytest.mark.parametrize(
    ("search", "kind"),
    [(cp.PolytopeSolverCV(2, n_facets=[2, 5]), PolytopeSolver), (cp.LiftedPolytopeCV(2, n_terms=3), cp.LiftedPolytope)],
    ids=repr,
)
def test_the_best_parameters_give_the_same_region(disc, search, kind):
    X, y = disc[0], 1 - disc[1]
    assert kind(**search.fit(X, y).best_params_).fit(X, y).region_ == search.region_


def test_ovr_is_one_against_all(disc):
    X, y = disc[0], disc[1] + (disc[0][:, 0] > 0.8)
    scores = [cp.SupportVectorClassifier(multi_class=name).fit(X, y).decision_function(X) for name in ("ova", "ovr")]
    np.testing.assert_array_equal(*scores)


def test_a_warning_points_at_the_callers_line_and_survives_pickling(disc):
    with pytest.warns(UserWarning, match="keeps only") as caught:
        PolytopeSolver(1e-6).fit(*make_ball(110, inner_share=1 / 11))
    message = pickle.loads(pickle.dumps(caught[0].message)).args[0]
    assert caught[0].filename == __file__
    assert "Use a larger cost or cost." in message.worded(lambda setting: None if setting.name == "scoring" else "cost")
