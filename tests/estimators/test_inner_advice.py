"""The warning about a lost class names ``inner`` only where that is the cure."""

import numpy as np
import pytest

from cutplane import LiftedPolytope, PolytopeSolver
from cutplane.datasets import make_ball

X = make_ball(600)[0]
Y = np.where(np.linalg.norm(X, axis=1) > 1.15, "failure", "ok")


@pytest.mark.parametrize(
    "model", [PolytopeSolver(n_facets=4), PolytopeSolver(300), LiftedPolytope(10, n_terms=4)], ids=repr
)
def test_the_other_side_is_the_first_advice_and_it_helps(model):
    with pytest.warns(UserWarning, match=r"inner='ok' first.*class_weight"):
        model.set_params(inner="failure").fit(X, Y)
    assert (model.set_params(inner="ok").fit(X, Y).predict(X[Y == "failure"]) == "failure").mean() > 0.5


@pytest.mark.parametrize("inner", [0, 1])
def test_it_is_not_advised_where_neither_side_can_learn(inner):
    y = (np.random.default_rng(0).random(600) < 0.1).astype(int)
    with pytest.warns(UserWarning, match="keeps only") as caught:
        PolytopeSolver(n_facets=4, inner=inner).fit(X, y)
    assert "inner" not in str(caught[0].message)
