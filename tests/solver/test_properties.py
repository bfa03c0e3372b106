"""Small degenerate problems. Set CUTPLANE_EXAMPLES to try more of them."""

import os

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from oracle import optimum, recomputed_gap

from cutplane import PolytopeSolver
from cutplane.solver.reduced import QP_SOLVERS

EXAMPLES = int(os.environ.get("CUTPLANE_EXAMPLES", 40))
seeded = settings(
    max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
pytestmark = [pytest.mark.filterwarnings("ignore:At C=", "ignore:qp_solver="), pytest.mark.timeout(6 * EXAMPLES)]


@st.composite
def problems(draw):
    """Points on a small grid, so that copies, clashes, ties and collinear rows are the rule."""
    rows, features = draw(st.integers(2, 10)), draw(st.integers(1, 4))
    X = draw(arrays(float, (rows, features), elements=st.integers(-2, 2), fill=st.nothing()))
    y = np.r_[0, 1, draw(arrays(int, rows - 2, elements=st.integers(0, 1), fill=st.nothing()))]
    return X * draw(st.sampled_from([1, 0.1, 10])), y, 10.0 ** draw(st.integers(-2, 4))


@pytest.mark.parametrize("qp_solver", QP_SOLVERS)
@seeded
@given(
    problem=problems(), n_facets=st.sampled_from([None, None, 2]), init=st.sampled_from(["nearest", "kmeans", "greedy"])
)
@example(problem=(np.array([[0.0], [0], [2], [2]]), np.array([0, 1, 1, 1]), 100.0), n_facets=None, init="nearest")
@example(
    problem=(np.c_[[1.0, -1, -2, 2, -1, 0, -2]], np.array([0, 1, 0, 1, 1, 0, 1]), 1e3), n_facets=None, init="kmeans"
)
@example(
    problem=(np.r_[np.zeros((8, 2)), [[10, 20]]], np.array([0, 1, 0, 0, 0, 1, 1, 1, 0]), 1e4),
    n_facets=None,
    init="nearest",
)
def test_a_fit_ends_certified_at_clarabels_objective(qp_solver, problem, n_facets, init):
    X, y, C = problem
    model = PolytopeSolver(C, n_facets=n_facets, qp_solver=qp_solver, init=init, inner=0, standardize=False).fit(X, y)
    assert recomputed_gap(model, X, y) <= 1e-3
    s = model.solution_
    groups = np.cumsum(y) * y
    if n_facets:
        groups = s.groups[(np.c_[X, y][:, None] == np.c_[X, y][s.rows]).all(axis=2).argmax(axis=1)]
    assert model.objective_ == pytest.approx(optimum(X, y, groups, C), rel=1.01e-3, abs=1e-7)
