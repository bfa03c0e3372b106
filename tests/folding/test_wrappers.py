"""Frozen estimators and moved thresholds, against scikit-learn's own predictions."""

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cutplane import LiftedPolytope, PolytopeSolver, PolytopeUnion, polytope_of, region_of

DRAWS = np.random.default_rng(0).normal(size=(150, 2))
X = DRAWS * [1e-3, 50] + [0.3, 1000]
Y = np.where(np.hypot(*DRAWS.T) < 1.3, "a", "b")


def agrees(model, inside):
    return (region_of(model, inside).contains(X) == (model.predict(X) == inside)).all()


@pytest.mark.parametrize("inside", ["a", "b"])
@pytest.mark.parametrize("kind", ["polytope", "lifted", "union"])
def test_a_fixed_threshold_is_kept_even_for_rows_exactly_on_it(kind, inside):
    solvers = {
        "polytope": PolytopeSolver(10, n_facets=3, inner=inside),
        "lifted": LiftedPolytope(10, n_terms=2, inner=inside),
        "union": PolytopeUnion(10, n_facets=3),
    }
    y = Y if inside == "a" else np.where(Y == "a", "b", "a")
    pipeline = make_pipeline(StandardScaler(), solvers[kind]).fit(X, y)
    for positive, sign in ((None, 1), ("a", -1), ("b", 1)):
        for threshold in ["auto", *sign * pipeline.decision_function(X)[:4]]:
            model = FixedThresholdClassifier(FrozenEstimator(pipeline), threshold=threshold, pos_label=positive)
            assert agrees(model.fit(X, y), inside)


@pytest.mark.parametrize("positive", ["a", "b"])
def test_a_tuned_threshold_follows_its_scorer_through_any_nesting(positive):
    scoring = make_scorer(f1_score, pos_label=positive)
    tuned = TunedThresholdClassifierCV(PolytopeSolver(1, n_facets=3, inner="a"), scoring=scoring, cv=2, thresholds=9)
    pipeline = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), tuned).fit(X, Y)
    assert agrees(pipeline, "a")
    assert polytope_of(FrozenEstimator(pipeline)) == region_of(pipeline)
    search = GridSearchCV(FixedThresholdClassifier(FrozenEstimator(pipeline)), {"threshold": [0.4, 0.8]}, cv=2)
    assert agrees(FrozenEstimator(search.fit(X, Y)), "a")


def test_a_threshold_on_three_classes_is_refused():
    model = PolytopeSolver(n_facets=1).fit(DRAWS, np.digitize(DRAWS[:, 0], [-0.5, 0.5]))
    with pytest.raises(ValueError, match="for two classes"):
        region_of(FixedThresholdClassifier(model), 0)
