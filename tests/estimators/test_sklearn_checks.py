import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import cutplane

ESTIMATORS = [
    cutplane.PolytopeSolver(),
    cutplane.PolytopeSolver(n_facets=3, inner="auto"),
    cutplane.PolytopeSolverCV([10.0], n_facets=2, cv=2),
    cutplane.PolytopeUnion(),
    cutplane.PolytopeUnion(n_facets=2),
    cutplane.LiftedPolytope(),
    cutplane.LiftedPolytopeCV([1.0], n_terms=2, cv=2),
    cutplane.KernelPolytope(),
    cutplane.NaivePolytope(),
    cutplane.MulticlassSVM(),
    cutplane.SupportVectorClassifier(),
    cutplane.SupportVectorRegressor(),
]


@pytest.mark.filterwarnings("ignore:At C=")
@parametrize_with_checks(ESTIMATORS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
