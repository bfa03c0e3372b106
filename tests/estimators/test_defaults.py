"""What a user gets who sets nothing."""

import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cutplane as cp
from cutplane.datasets import make_ball
from cutplane.solver.stream import thresholds

X, Y = make_ball(400, flipped=0.02)
EVERY = [
    cp.PolytopeSolver(),
    cp.PolytopeSolverCV([10], n_facets=4),
    cp.LiftedPolytope(n_terms=3),
    cp.LiftedPolytopeCV([1], n_terms=3),
    cp.NaivePolytope(),
    cp.PolytopeUnion(n_facets=3),
    cp.KernelPolytope(n_facets=3),
    cp.MulticlassSVM(),
    cp.SupportVectorClassifier(),
    cp.SupportVectorRegressor(),
]


def scores(model, rows):
    return getattr(model, "decision_function", model.predict)(rows)


@pytest.mark.parametrize("model", EVERY, ids=repr)
def test_raw_units_are_standardized_and_a_common_scale_is_left_alone(model):
    raw = X * [2**12, 2**-6] + [0, 3]
    expected = scores(clone(model).set_params(standardize=True).fit(raw, Y), raw)
    assert (scores(clone(model).fit(raw, Y), raw) == expected).all()
    assert clone(model).fit(X, Y).objective_ == clone(model).set_params(standardize=False).fit(X, Y).objective_


@pytest.mark.parametrize(
    ("column", "is_scaled"),
    [(X[:, 0] * 3.5, False), (X[:, 0] * 4.5, True), (np.arange(400) == 7, False), (np.full(400, 9e9), False),
     (1e3 * (X[:, 0] > 0), True)],
)  # fmt: skip
def test_flags_and_constants_have_no_say_in_the_common_scale(column, is_scaled):
    assert hasattr(cp.MulticlassSVM().fit(np.c_[X, column], Y), "scale_") == is_scaled


@pytest.mark.parametrize("unit", [0.1, 20])
def test_a_scale_that_is_common_but_far_from_one_is_standardized(unit):
    assert hasattr(cp.MulticlassSVM().fit(X * unit, Y), "scale_")


def test_linear_coefficients_are_in_raw_units():
    raw = X * [500, 0.01] + [0, 3]
    for model in (cp.MulticlassSVM(), cp.SupportVectorClassifier(kernel="linear")):
        model.fit(raw, X[:, 0] > X[:, 1])
        np.testing.assert_allclose((raw @ model.coef_.T + model.intercept_)[:, 0], model.decision_function(raw))


@pytest.mark.parametrize(
    "model", [cp.PolytopeSolver(n_facets=6), cp.PolytopeSolver(100), cp.LiftedPolytope(1)], ids=repr
)
def test_the_second_label_goes_inside_only_with_a_notice_and_its_region_must_be_named(model):
    y = np.where(Y, "fault", "ok")
    with pytest.warns(UserWarning, match="inner='ok'") as caught:
        model = clone(model).fit(X, y)
    assert len(caught) == 1
    assert model.score(X, y) > 0.9
    for ask in (cp.region_of, lambda fitted: fitted.region_, lambda fitted: cp.region_of(make_pipeline(fitted))):
        with pytest.raises(ValueError, match=r"region_of\(model, 'ok'\).*inner='ok'"):
            ask(model)
    assert not hasattr(model, "polytope_")
    assert (cp.region_of(model, "ok").contains(X) == (model.predict(X) == "ok")).all()
    assert clone(model).set_params(inner="auto").fit(X, y).region_.label == "ok"


def test_the_first_label_stays_inside_where_neither_is_better():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(500, 3))
        y = rows[:, 0] + rng.normal(size=500) > 0
        assert cp.PolytopeSolver(n_facets=2).fit(rows, y).region_.label is False


def test_the_tuned_estimators_hand_out_the_side_that_they_chose():
    assert cp.PolytopeSolverCV([10], n_facets=4).fit(X, 1 - Y).polytope_.label == 1


def overlapping(seed=0):
    """Four classes, of which none has a majority in any cell."""
    rng = np.random.default_rng(seed)
    cells = rng.integers(6, size=6000)
    chances = np.array([0.3, 0.24, 0.23, 0.23]) + 0.14 * np.eye(4)[[0, 0, 1, 2, 3, 1]] - 0.035
    return np.eye(6)[cells], (rng.random((6000, 1)) > chances[cells].cumsum(axis=1)).sum(axis=1), cells


@pytest.mark.parametrize(("model", "gain"), [(cp.PolytopeSolver(n_facets=3), 0.02), (cp.PolytopeUnion(n_facets=3), 0)])
def test_classes_that_overlap_do_not_lose_to_the_constant_guess(model, gain):
    rows, y, _ = overlapping()
    assert clone(model).fit(rows, y).score(rows, y) >= np.bincount(y).max() / len(y) + gain
    assert (clone(model).set_params(class_weight={3: 5}).fit(rows, y).predict(rows) == 3).all()


@pytest.mark.parametrize(
    "model",
    [cp.PolytopeSolver(1, n_facets=1), cp.MulticlassSVM(), cp.SupportVectorClassifier(kernel="linear")],
    ids=repr,
)
def test_a_fit_that_loses_to_the_constant_guess_says_so_and_no_other_does(model):
    outcomes = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        rows = rng.uniform(size=(40, 2)) * 4
        y = rng.choice(2 if isinstance(model, cp.PolytopeSolver) else 3, 40)
        with warnings.catch_warnings(record=True, action="always") as caught:
            is_worse = clone(model).fit(rows, y).score(rows, y) < np.bincount(y).max() / 40 - 1e-9
        assert is_worse == any("than always guessing" in str(each.message) for each in caught)
        outcomes.add(is_worse)
    assert outcomes == {True, False}


def test_copies_do_not_flatter_cross_validation():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(60, 30)), rng.integers(2, size=60)
    tripled = np.tile(rows, (3, 1)), np.tile(y, 3)
    search = cp.PolytopeSolverCV([100], n_facets=4)
    assert search.fit(*tripled).best_score_ < 0.7
    mixed = np.r_[np.arange(60), np.arange(60) + 60 * (np.arange(60) % 2), np.arange(60)]
    assert search.fit(*tripled, groups=mixed).best_score_ < 0.7


def test_repeats_that_come_by_chance_or_fill_a_class_are_split():
    rows, _, cells = overlapping()
    assert cp.PolytopeSolverCV([10], n_facets=2).fit(rows[:, :3], cells == 0).best_score_ == 1
    rows, y = np.r_[X[Y == 0], np.full((6, 2), 3.0)], np.r_[np.zeros((Y == 0).sum()), np.ones(6)]
    assert cp.PolytopeSolverCV([10], n_facets=2).fit(rows, y).best_score_ == 1


TABLE = pd.DataFrame(X, columns=["a", "b"]).assign(y=Y, key=np.arange(400) % 7)


def test_score_and_summary_read_a_shuffle_once():
    model = make_pipeline(cp.PolytopeSolver(n_facets=6, inner=0)).fit(TABLE[["a", "b"]], Y)[-1]
    draws = iter(range(100))
    lazy = dd.from_map(lambda _: TABLE.sample(frac=1, random_state=next(draws)), [0], meta=TABLE[:0])
    assert model.score(lazy[["a", "b"]], lazy["y"]) == model.score(TABLE[["a", "b"]], Y)
    pd.testing.assert_frame_equal(model.region_.summary(lazy, lazy["y"]), model.region_.summary(TABLE, Y))
    unknown = dd.from_pandas(TABLE, npartitions=3)[["a", "b", "y"]].to_dask_array()
    on_arrays = cp.PolytopeSolver(n_facets=6, inner=0).fit(X, Y)
    assert on_arrays.score(unknown[:, :2], unknown[:, 2]) == on_arrays.score(X, Y)


@pytest.fixture
def streamed(monkeypatch):
    monkeypatch.setattr(thresholds, "LOADED_ROWS", 10)
    return cp.PolytopeSolver(n_facets=6, inner=0)


def test_a_chunk_is_read_by_its_names_and_its_labels_by_their_values(streamed):
    table = TABLE.assign(b=TABLE["b"] * 3 + 9)[["a", "b", "y"]]
    chunks = [table[:200], table[200:][["b", "a", "y"]].astype({"y": bool})]
    lazy = dd.from_map(lambda k: chunks[k], [0, 1], meta=table[:0], enforce_metadata=False)
    rows = lazy.drop(columns="y")
    assert streamed.fit(rows, lazy["y"]).score(table[["a", "b"]], Y) > 0.9
    assert np.mean(streamed.predict(rows) == Y) > 0.9
    chunks[1] = table[200:].astype({"y": str})
    with pytest.raises(ValueError, match="text in some chunks"):
        streamed.fit(rows, lazy["y"])


def test_a_lazy_table_and_labels_in_another_order_are_refused(streamed):
    mixed = TABLE.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="different indexes"):
        streamed.fit(dd.from_pandas(mixed[["a", "b"]], npartitions=3), mixed["y"])
    recounted = dd.from_map(lambda k: TABLE[200 * k : 200 * k + 200].reset_index(drop=True), [0, 1])
    assert streamed.fit(recounted[["a", "b"]], TABLE["y"]).score(TABLE[["a", "b"]], Y) > 0.9


def test_a_cover_is_refused_for_a_stream(streamed):
    lazy = dd.from_pandas(TABLE, npartitions=2)
    with pytest.raises(ValueError, match="prune='cover' needs all the rows"):
        streamed.set_params(prune="cover").fit(lazy[["a", "b"]], lazy["y"])


def test_a_scaler_in_front_changes_nothing():
    behind = make_pipeline(StandardScaler(), cp.PolytopeSolver(inner=0)).fit(X * [1, 1e4], Y)
    assert not hasattr(behind[-1], "scale_")
