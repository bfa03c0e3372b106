"""PolytopeSolver as a scikit-learn classifier."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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
