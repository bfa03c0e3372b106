import pickle

import numpy as np
import pytest
from scipy.optimize import linprog

from cutplane import Polytope, PolytopeSolver
from cutplane.clock import NEVER
from cutplane.datasets import make_ball
from cutplane.region.pruning.cover import covering_facets


@pytest.mark.parametrize(("rows", "features"), [(100, 2), (900, 2), (500, 5)])
def test_each_mode_preserves_what_it_promises(rows, features):
    X, y = make_ball(rows, features)
    modes = (None, "inactive", "redundant", "cover")
    whole, active, bounding, cover = (PolytopeSolver(1e4, prune=mode).fit(X, y).polytope_ for mode in modes)
    assert whole.n_facets == y.sum()
    np.testing.assert_allclose(active.violation(X).clip(min=0), whole.violation(X).clip(min=0), atol=1e-9)
    probes = np.random.default_rng(0).uniform(-1.5, 1.5, (20_000, features))
    assert (bounding.contains(probes) == whole.contains(probes)).all()
    assert (cover.contains(X) == whole.contains(X)).all()
    assert cover.n_facets < min(active.n_facets, bounding.n_facets) < whole.n_facets


@pytest.mark.parametrize(("facets", "features"), [(30, 2), (400, 3), (220, 5)])
def test_without_redundant_keeps_exactly_the_facets_that_an_lp_needs(facets, features):
    rng = np.random.default_rng(0)
    A, b = rng.normal(size=(facets, features)), rng.uniform(1, 6, facets)
    kept = Polytope(A, b).without_redundant()
    reach = [-linprog(-A[j], A, b + (np.arange(facets) == j), bounds=(None, None)).fun for j in range(facets)]
    np.testing.assert_array_equal(kept.A, A[reach > b + 1e-7])


def test_of_parallel_facets_the_tighter_is_kept():
    region = Polytope([[1, 0], [1, 0], [0, 1], [0, 1]], [1, 3, 2, 5])
    assert region.without_redundant() == Polytope([[1, 0], [0, 1]], [1, 2])


def test_a_polytope_is_an_immutable_value():
    region = Polytope([[1, 0], [0, 2]], [1, 2], ["a", "b"])
    copy = pickle.loads(pickle.dumps(region))
    assert {copy} == {region}
    with pytest.raises(ValueError, match="read-only"):
        copy.A[0, 0] = 2
    assert region.violation([[1, 0], [0, 3]]).tolist() == [0, 4]
    assert region.contains([[1, 0], [0, 3]]).tolist() == [True, False]


def test_the_milp_finds_a_cover_that_the_greedy_rule_misses():
    cuts = np.array([[1, 0, 1, 0, 0]] * 4 + [[0, 1, 1, 0, 0]] * 4 + [[1, 0, 0, 1, 0]] * 2 + [[0, 1, 0, 1, 0]] * 2)
    cuts = np.r_[cuts, [[1, 0, 0, 0, 1], [0, 1, 0, 0, 1]]][:, ::-1]
    assert covering_facets(np.eye(5), np.full(5, 0.5), 1.0 * cuts, NEVER).tolist() == [3, 4]
