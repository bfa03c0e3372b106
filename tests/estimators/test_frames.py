"""Raw frames in every estimator."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.feature_selection import RFE

import cutplane as cp

pytestmark = pytest.mark.filterwarnings("ignore:Left out")
SOLVER = cp.PolytopeSolver(3, n_facets=3, inner="ok")


def messy(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"heat": rng.normal(60, 8, rows), "speed": rng.normal(1400, 90, rows)})
    X["alloy"] = rng.choice(["brass", "zinc", "Zinc"], rows)
    X["cooled"] = rng.random(rows) < 0.5
    X["soak"] = pd.to_timedelta(rng.integers(100, size=rows), "min")
    X["made"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=rows), "D")
    X["email"] = [f"user{number}@example.org" for number in rng.integers(rows // 2, size=rows)]
    X.loc[rng.random(rows) < 0.1, "speed"] = np.nan
    is_hot = X["heat"] > np.where(X["alloy"] == "zinc", 58, 72)
    return X, np.where(is_hot | X["speed"].isna(), "fault", "ok")


X, Y = messy(500)
X_TEST, Y_TEST = messy(500, 1)


@pytest.mark.parametrize(
    "model",
    [
        SOLVER,
        cp.PolytopeSolver(300, inner="ok"),
        cp.PolytopeSolverCV([1, 10], n_facets=2),
        cp.LiftedPolytope(3, n_terms=3, inner="ok"),
        cp.PolytopeUnion(n_facets=2),
        cp.MulticlassSVM(10),
        cp.SupportVectorClassifier(10, kernel="linear"),
        cp.KernelPolytope(n_facets=3, kernel="poly", degree=2, inner="ok"),
    ],
    ids=repr,
)
def test_text_and_gaps_are_evidence_and_no_evidence_is_no_pass(model):
    with pytest.warns(UserWarning, match="Left out: 'made' .dates., 'email'"):
        model = clone(model).fit(X, Y)
    assert model.score(X_TEST, Y_TEST) > 0.93
    for change in ({"heat": np.nan}, {"alloy": "tin"}):
        with pytest.warns(UserWarning, match="500 rows have"):
            assert set(model.predict(X_TEST.assign(**change))) == {"fault"}


def test_the_regressor_gives_nan_without_evidence():
    model = cp.SupportVectorRegressor(10, kernel="linear").fit(X, X["heat"] + 5 * (X["alloy"] == "zinc"))
    with pytest.warns(UserWarning, match="gets NaN"):
        values = model.predict(X[:3].assign(heat=60, alloy=["zinc", "Zinc", "tin"]))
    np.testing.assert_allclose(values, [65, 60, np.nan], atol=0.3)


@pytest.mark.parametrize(
    "kind",
    [pl.from_pandas, pa.Table.from_pandas, lambda X: X.astype({"alloy": "category"}), lambda X: dd.from_pandas(X, 3)],
    ids=["polars", "arrow", "categorical", "dask"],
)
def test_every_kind_of_frame_gives_the_same_region(kind):
    expected = clone(SOLVER).fit(X, Y)
    model = clone(SOLVER).fit(kind(X), Y)
    assert model.region_ == expected.region_
    assert (model.region_.contains(kind(X_TEST)) == (expected.predict(X_TEST) == "ok")).all()


def test_a_stream_learns_of_gaps_and_levels_from_every_row(monkeypatch):
    monkeypatch.setattr("cutplane.solver.stream.thresholds.LOADED_ROWS", 100)
    monkeypatch.setattr("cutplane.solver.stream.thresholds.SAMPLE_ROWS", 300)
    table, y = messy(3000)
    table.loc[2999, ["heat", "alloy"]] = np.nan, "tin"
    frame = dd.from_pandas(table.assign(y=y), npartitions=4)
    model = clone(SOLVER).fit(frame.drop(columns="y"), frame["y"])
    assert type(model.solution_).__name__ == "StreamedSolution"
    assert {"missing(heat)", "alloy=(other)"} <= set(model.region_.to_frame())
    assert model.score(X_TEST, Y_TEST) > 0.95


def test_many_levels_are_pooled_and_people_stay_out_of_the_file(tmp_path):
    table, y = messy(6000)
    table["tail"] = [f"N{row % 600}" for row in range(6000)]
    region = clone(SOLVER).fit(table, y, sample_weight=np.full(6000, 9.0)).region_
    assert sum(name.startswith("tail=") for name in region.feature_names) == 256
    region.save(tmp_path / "m.json")
    assert "@example" not in (tmp_path / "m.json").read_text()


def test_numbers_can_be_levels_and_a_facet_counts_columns():
    table = X.assign(alloy=X["alloy"].map({"brass": 1, "zinc": 2, "Zinc": 3}))
    model = clone(SOLVER).set_params(categorical_features=["alloy"], max_facet_features=2, monotonic_cst={"heat": -1})
    weights = model.fit(table, Y).region_.to_frame().drop(columns="bound")
    columns = weights.T.groupby(lambda name: name.removeprefix("missing(").rstrip(")").split("=")[0]).any()
    assert columns.sum().max() == 2
    assert (weights["heat"] >= 0).all()
    assert model.score(table, Y) > 0.97


def test_contributions_add_up_and_importances_rank_the_columns():
    model = clone(SOLVER).fit(X, Y)
    parts = model.region_.contributions(X_TEST)
    assert list(parts) == ["heat", "speed", "alloy", "cooled", "soak", "baseline"]
    np.testing.assert_allclose(parts.sum(axis=1), model.region_.violation(X_TEST), atol=1e-9)
    importances = pd.Series(model.feature_importances_, X.columns)
    assert importances.sum() == pytest.approx(1)
    assert set(importances.nlargest(3).index) == {"heat", "speed", "alloy"}
    numbers = X[["cooled", "heat", "speed"]].astype(float)
    assert RFE(SOLVER, n_features_to_select=2).fit(numbers, Y).support_.tolist() == [False, True, True]


@pytest.mark.parametrize(("y", "words"), [(X["heat"], "Threshold it"), (np.arange(1500), "more than 1,000")])
def test_a_measurement_is_refused_as_the_target(y, words):
    with pytest.raises(ValueError, match=words):
        cp.PolytopeSolver().fit(np.zeros((len(y), 1)), y)
