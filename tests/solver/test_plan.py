"""The choice of method, and how it is reported."""

import copy
import pickle

import numpy as np
import pytest

import cutplane as cp
from cutplane.datasets import make_ball
from cutplane.estimators.base import labelled
from cutplane.solver import plan
from cutplane.solver.core.rows import Rows
from cutplane.solver.groups.data import GroupData, GroupIterate
from cutplane.solver.groups.program import GroupProgram
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.program import PairProgram


@pytest.mark.parametrize(
    ("model", "rows", "words"),
    [(cp.PolytopeSolver(100), 24, "NumPy; reduced QP: quadprog"), (cp.PolytopeSolver(100), 25, "(compiled)"),
     (cp.PolytopeSolver(100), 2100, "k-d tree"), (cp.PolytopeSolver(n_facets=4, init="kmeans"), 400, "k-means"),
     (cp.PolytopeSolverCV([10], n_facets=4, inner=0), 400, "annealing; reduced QP: "),
     (cp.SupportVectorRegressor(), 50, "kernel"), (cp.KernelPolytope(100), 20, "quadprog")],
    ids=str,
)  # fmt: skip
def test_method_says_what_ran(model, rows, words):
    assert words in model.fit(*make_ball(rows)).method_


@pytest.mark.parametrize(
    ("rows", "init", "splits"), [(4500, "anneal", True), (4501, "anneal", False), (4500, "kmeans", False)]
)
def test_tall_problems_and_clustered_groups_skip_admm(rows, init, splits):
    X = np.random.default_rng(0).normal(size=(rows, 2))
    model = cp.PolytopeSolver(n_facets=2, init=init).fit(X, (X.max(axis=1) > 0.5).astype(int))
    assert model.status_ == "optimal"
    assert ("ADMM" in model.method_) == splits


def test_a_named_package_is_used_or_the_fit_says_that_it_was_not(recwarn):
    assert cp.PolytopeSolver(n_facets=4, qp_solver="quadprog").fit(*make_ball(60)).method_.endswith("quadprog")
    assert not recwarn
    with pytest.warns(UserWarning, match="'quadprog' was not honoured.*interior point"):
        cp.PolytopeSolver(n_facets=4, qp_solver="quadprog").fit(*make_ball(400))


def test_anneal_names_the_default_search_for_groups(disc):
    named, default = (cp.PolytopeSolver(n_facets=4, init=init).fit(*disc) for init in ("anneal", "nearest"))
    assert named.polytope_ == default.polytope_
    with pytest.raises(ValueError, match="needs n_facets"):
        cp.PolytopeSolver(init="anneal").fit(*disc)


def test_the_size_formulas_are_those_of_the_programs():
    rows = Rows.merge(*make_ball(20, 3, inner_share=0.3), np.ones(20))
    pairs = PairData.of(rows, 1.0)
    assert PairProgram(pairs).write(pairs.cold_start(np.arange(84))).A.shape == plan.pair_qp_size(14, 6, 3)
    groups = GroupData.of(rows, 1.0, rows.labels * (1 + np.arange(20) % 2))
    every = pairs.cold_start().pairs.of(groups.shape, np.flatnonzero(rows.labels[:, None] != groups.labels))
    written = GroupProgram(groups).write(GroupIterate(every, np.zeros((3, 3)), np.zeros(3)))
    assert written.A.shape == plan.group_qp_size(np.array([6, 14]), np.array([1, 2]), 3)


def test_rows_are_not_hashed_for_a_problem_within_the_limits(disc, monkeypatch):
    monkeypatch.delattr(labelled, "distinct_counts")
    assert cp.PolytopeSolver(n_facets=4).fit(*disc).status_ == "optimal"


def test_the_last_iterate_stays_in_memory_but_is_pickled_only_for_a_warm_start(disc):
    model = cp.PolytopeSolver(100).fit(*disc)
    cold = model.n_iter_
    assert "_warm" not in vars(pickle.loads(pickle.dumps(model)))
    model = copy.copy(model).set_params(warm_start=True)
    assert pickle.loads(pickle.dumps(model)).fit(*disc).n_iter_ < cold


def test_a_sample_stands_for_all_rows_and_keeps_a_rare_label():
    X, y = make_ball(20_000, inner_share=0.0002)
    sample = Rows.merge(X, y, np.ones(len(y))).sample(1000, np.random.default_rng(0))
    assert 900 < len(sample.X) < 1300
    np.testing.assert_allclose(np.bincount(sample.labels, sample.costs), np.bincount(y), rtol=0.02)
