"""Small problems forced through the cells, against Clarabel and against the rows themselves."""

import itertools
import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from oracle import optimum, recomputed_gap
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import cutplane as cp
from cutplane.datasets import make_ball
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.solution import Solution, StreamedSolution
from cutplane.solver.stream import hashing, thresholds

X, Y = make_ball(3000, 3, flipped=0.03)
THREE = np.where(X[:, 0] > 0.7, 2, Y)
MODEL = cp.PolytopeSolver(1, n_facets=4)


@pytest.fixture(autouse=True)
def small_thresholds(monkeypatch):
    monkeypatch.setattr(thresholds, "CELL_ROWS", 500)
    monkeypatch.setattr(thresholds, "LOADED_ROWS", 500)
    monkeypatch.setattr(thresholds, "SAMPLE_ROWS", 400)
    monkeypatch.setattr("cutplane.solver.stream.partition.FIRST_CELLS", 500)
    monkeypatch.setattr("cutplane.sources.rows.CHUNK_ROWS", 700)


def lazily(*arrays):
    return [da.from_array(each, (650, *each.shape[1:])) for each in arrays]


def groups_of(solution, X, labels):
    own = np.where(np.isin(labels, solution.labels), labels, -1)[:, None] == solution.labels
    return np.where(own, X @ solution.grouping_weights.T + solution.grouping_biases, -np.inf).argmax(axis=1), own


def bounds(solution, X, labels, costs):
    """The objective over every row, and the value of the cells' multipliers, which must be feasible."""
    groups, own = groups_of(solution, X, labels)
    scores = X @ solution.weights.T + solution.biases
    slacks = 1 + np.where(own, -np.inf, scores).max(axis=1) - scores[np.arange(len(X)), groups]
    members, cells = np.eye(own.shape[1])[groups] * costs[:, None], np.eye(own.shape[1])[solution.groups]
    np.testing.assert_allclose(solution.costs @ cells, members.sum(axis=0))
    np.testing.assert_allclose(cells.T * solution.costs @ solution.means, members.T @ X, atol=1e-6)
    flows = solution.multipliers.toarray()
    totals = flows.sum(axis=1)
    assert flows.min() >= 0
    assert (totals <= solution.costs * (1 + 1e-9)).all()
    assert not flows[solution.labels[solution.groups, None] == solution.labels].any()
    net = cells * totals[:, None] - flows
    assert np.abs(net.sum(axis=0)).sum() <= 1e-8 * totals.sum()
    primal = (solution.weights**2).sum() / 2 + costs @ slacks.clip(0)
    return primal, totals.sum() - ((net.T @ solution.means) ** 2).sum() / 2


@pytest.mark.parametrize(
    ("model", "y"),
    [(MODEL, Y), (cp.PolytopeSolver(300, n_facets=5, inner=1), 1 - Y), (cp.PolytopeUnion(1, n_facets=3), THREE)],
    ids=["polytope", "second class inside", "union"],
)
def test_the_bounds_hold_clarabels_optimum_between_them(model, y):
    weights = np.arange(1500) % 3 * 0.7
    rows, y = X[:1500] + 40, y[:1500]
    model = clone(model).set_params(tol=1e-5, class_weight={0: 2}).fit(*lazily(rows, y, weights))
    costs = model.C * weights * np.where(y == 0, 2, 1)
    primal, dual = bounds(model.solution_, rows, y, costs)
    used = costs > 0
    truth = optimum(rows[used] - 40, y[used], groups_of(model.solution_, rows, y)[0][used], costs[used])
    assert model.status_ == "optimal"
    assert model.objective_ == pytest.approx(primal, rel=1e-9)
    assert model.dual_gap_ == pytest.approx(1 - dual / primal, abs=1e-8)
    assert dual * (1 - 1e-7) <= truth <= primal * (1 + 1e-7)


def test_each_of_several_classes_is_certified_and_pruning_keeps_the_predictions():
    model = clone(MODEL).fit(*lazily(X, THREE))
    sides = [(k == THREE).astype(int) for k in range(3)]
    costs = [(1500 / np.bincount(side))[side] ** 0.5 for side in sides]
    values = [bounds(s, X, THREE, each)[0] for s, each in zip(model.solutions_, costs, strict=True)]
    assert model.objective_ == pytest.approx(sum(values))
    unpruned = [
        (X @ (s.weights[1:] - s.weights[0]).T + s.biases[1:] - s.biases[0]).max(axis=1) for s in model.solutions_
    ]
    shifts = np.array(unpruned).T + model.decision_function(lazily(X)[0])
    assert np.ptp(shifts, axis=0) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("model", [MODEL, cp.PolytopeUnion(1, n_facets=2)], ids=repr)
def test_rows_in_memory_get_a_multiplier_each_in_any_order(model):
    picks = np.random.default_rng(0).integers(3000, size=4000)
    rows, y = X[picks].astype(np.float32), np.array(["in", "out"])[Y[picks]]
    model = clone(model).fit(rows, y)
    assert type(model.solution_) is Solution
    assert "cells" in model.method_
    assert recomputed_gap(model, rows.astype(float), y) <= model.tol
    with threadpool_limits(1):
        backwards = clone(model).fit(np.asfortranarray(rows[::-1]), y[::-1])
    assert backwards.solution_.weights.tolist() == model.solution_.weights.tolist()


def test_rows_that_share_a_hash_are_not_merged(monkeypatch):
    hashes, calls = hashing.row_hashes, itertools.count()
    monkeypatch.setattr(hashing, "row_hashes", lambda *given: hashes(*given) % np.uint64(2**63 if next(calls) else 50))
    indices, copies, _ = hashing.distinct_shuffled(np.r_[X, X[:5]], np.r_[Y, Y[:5]], np.ones(3005))
    assert sorted(indices) == list(range(3000))
    assert (copies == 1 + (indices < 5)).all()


def test_every_scheduler_gives_the_same_bits(cluster):
    threaded = clone(MODEL).fit(*lazily(X, Y))
    with dask.config.set(scheduler="synchronous"):
        assert clone(MODEL).fit(*lazily(X, Y)).polytope_ == threaded.polytope_
    with cluster.as_current():
        spread = clone(MODEL).fit(*lazily(X, Y))
        assert (spread.predict(lazily(X)[0]) == threaded.predict(X)).all()
    assert (spread.polytope_, spread.dual_gap_) == (threaded.polytope_, threaded.dual_gap_)


def test_a_memory_map_past_the_limit_is_never_copied_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("cutplane.arrays.MOST_ROWS", 1000)
    monkeypatch.setattr("cutplane.sources.rows.CHUNK_ROWS", 4000)
    rows, y = make_ball(600_000, 3, flipped=0.03)
    np.save(tmp_path / "X.npy", rows.astype(np.float32))
    mapped, model = np.load(tmp_path / "X.npy", mmap_mode="r"), clone(MODEL).set_params(tol=0.01)
    clone(model).fit(mapped[:3000], y[:3000])  # loading the kernels takes memory too
    tracemalloc.start()
    model.fit(mapped, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < mapped.nbytes
    assert type(model.solution_) is StreamedSolution
    with pytest.raises(ValueError, match=r"With n_facets.*stream"):
        cp.LiftedPolytope().fit(*lazily(X, Y))


def test_small_lazy_input_is_loaded():
    frame = dd.from_pandas(pd.DataFrame(X[:300]).assign(y=Y[:300]), npartitions=3)
    for model in (MODEL, cp.PolytopeSolver(100)):
        loaded = clone(model).fit(frame.drop(columns="y"), frame["y"])
        assert loaded.polytope_ == clone(model).fit(X[:300], Y[:300]).polytope_


def test_a_rare_class_at_the_end_of_sorted_rows_is_found():
    y = 1 * (X.sum(axis=1) > np.sort(X.sum(axis=1))[-4])
    order = np.argsort(y, kind="stable")
    model = cp.PolytopeSolver(1e5, n_facets=2, inner="auto").fit(*lazily(X[order], y[order]))
    assert (model.predict(X) == y).all()


def test_signs_and_zeros_hold_exactly():
    model = clone(MODEL).set_params(monotonic_cst=[1, 0, 0], max_facet_features=2).fit(*lazily(X, Y))
    assert model.status_ == "optimal"
    assert model.polytope_.A[:, 0].min() >= 0
    assert np.count_nonzero(model.polytope_.A, axis=1).max() <= 2


@pytest.mark.parametrize("cv", [3, KFold(3)], ids=str)
def test_a_frame_in_raw_units_is_tuned_and_its_wild_cells_are_all_counted(cv):
    table = pd.DataFrame(X * [1, 1e3, 1e-3] + [0, 1.7e9, 1], columns=["a", "time", "c"])
    table.loc[[5, 1500, 2999], "c"] = 999_999
    frame = dd.from_pandas(table.assign(state=np.where(Y, "bad", "ok")), npartitions=4)
    frame = frame.map_partitions(lambda part: part[part.index // 750 != 1])  # an empty chunk, and unknown sizes
    with pytest.warns(UserWarning, match="3 in column 'c'"):
        model = cp.PolytopeSolverCV(2, n_facets=8, cv=cv, standardize=True).fit(frame[list(table)], frame["state"])
    assert (model.status_, model.inner_class_, model.polytope_.feature_names) == ("optimal", "ok", tuple(table))
    clean = cp.PolytopeSolver(model.C_, n_facets=8).fit(X, Y)
    assert np.mean(model.polytope_.contains(table) != Y) > clean.score(X, Y) - 0.04


@pytest.mark.parametrize(("value", "words"), [(np.inf, "'torque'.*infinity"), (1e200, "'torque'.*magnitude")])
def test_a_bad_value_in_the_last_chunk_names_its_column(value, words):
    table = pd.DataFrame(X, columns=["a", "torque", "c"]).assign(y=Y)
    table.loc[2999, "torque"] = value
    for frame in (table, dd.from_pandas(table, npartitions=4)):
        with pytest.raises(ValueError, match=words):
            clone(MODEL).fit(frame.drop(columns="y"), frame["y"])


@pytest.mark.parametrize("changing", [0, 1, 2], ids=["X", "y", "weights"])
def test_data_that_changes_between_passes_is_refused(changing):
    reads = itertools.count()

    def drift(block):
        return np.r_[block[:-1], 1 - block[-1:]] if len(block) == 400 and next(reads) else block

    arrays = lazily(X, Y, np.full(3000, 0.3))
    arrays[changing] = arrays[changing].map_blocks(drift, meta=arrays[changing]._meta)
    with pytest.raises(ValueError, match="changed between"):
        clone(MODEL).fit(*arrays)


@pytest.mark.parametrize("limit", [{"max_iter": 1}, {"time_limit": 1e-9}], ids=str)
def test_a_limit_gives_true_bounds(limit):
    with pytest.warns(ConvergenceWarning, match=f"Raise {next(iter(limit))}"):
        model = clone(MODEL).set_params(tol=1e-9, **limit).fit(*lazily(X, Y))
    primal, dual = bounds(model.solution_, X, Y, np.ones(3000))
    assert model.status_ in limit
    assert (model.objective_, model.dual_gap_) == pytest.approx((primal, 1 - dual / primal))


def test_ctrl_c_leaves_the_estimator_as_it_was(monkeypatch):
    model = clone(MODEL).fit(X[:200], Y[:200])
    before = model.polytope_

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(StopRule, "check", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*lazily(X, Y))
    assert model.polytope_ is before
