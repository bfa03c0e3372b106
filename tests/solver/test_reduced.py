"""Every reduced-QP method is held to the same tests."""

from types import SimpleNamespace

import numpy as np
import pytest
from oracle import minimise

from cutplane.backends.quadprog import QPError
from cutplane.solver import plan
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.pairs.data import PairData, PairIterate
from cutplane.solver.pairs.sweeps import FacetSweeps
from cutplane.solver.reduced import PACKAGES, QP_SOLVERS
from cutplane.solver.reduced.program import Program


@pytest.mark.parametrize("name", [name for name in QP_SOLVERS if name != "auto"])
@pytest.mark.parametrize(("features", "C"), [(1, 1.0), (2, 0.1), (2, 300.0), (30, 10.0)])
def test_sweeps_reach_the_optimum_over_a_fixed_working_set(name, features, C):
    rng = np.random.default_rng(features)
    outer, inner = rng.normal(size=(5, features)), rng.normal(size=(7, features))
    inner[1] = inner[0]  # dependent constraints
    data = PairData(outer, inner, np.ones(5), np.full(5, C), np.full(7, C))
    pairs = WorkingSet.of((5, 7), rng.choice(35, 24, replace=False))
    iterate, sweeps = (
        PairIterate(pairs, np.zeros((6, features)), np.zeros(7)),
        FacetSweeps(data, plan.ForPairs(12, Settings(C, qp_solver=name)).method(data).facets, rng),
    )
    for _ in range(40 if features > 1 else 150):
        iterate = sweeps.solve(iterate, SimpleNamespace(gap=1.0), StopRule(1e-6, 1))

    spans, same = outer[pairs.rows] - inner[pairs.columns], pairs.rows[:, None] == pairs.rows
    sums = np.r_[np.arange(5)[:, None] == pairs.rows, np.arange(7)[:, None] == pairs.columns]
    H = spans @ spans.T * (1 + same)
    truth = minimise(
        np.triu(H), np.full(24, -2.0), np.r_[np.eye(24), -1.0 * sums], np.r_[np.zeros(24), np.full(12, -C)]
    )
    found = iterate.pairs.multipliers
    assert found @ H @ found / 2 - 2 * found.sum() == pytest.approx(truth.obj_val, rel=1e-4)
    assert (sums @ found).max() <= C * (1 + 1e-3)


@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_ends_on_the_dependent_rows_that_hang_quadprog(name):
    A, last = np.array([[-6.0, -6, 1], [4, 4, 1], [4, 4, 1]]), np.array([False, False, True])
    point, _ = PACKAGES[name](Program(1.0 * ~last, np.array([-5.0, -7, 100]), A, np.ones(3), last, 1.0 * last), 5.0)
    np.testing.assert_allclose(point, [-1, 1, 1], atol=1e-4)


@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_reports_failure(name):
    A, last = np.array([[1.0, 0], [-1, 0]]), np.array([False, True])
    with pytest.raises(QPError, match=f"(?i){name}"):
        PACKAGES[name](Program(1.0 * ~last, 1.0 * last, A, np.ones(2), last, np.zeros(2)), 5.0)
