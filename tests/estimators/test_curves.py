import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from oracle import optimum
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cutplane as cp
from cutplane.cli import main
from cutplane.region.parts import features_of
from cutplane.solver.groups import thresholds
from cutplane.solver.stream import thresholds as stream_thresholds


def wave(rows=600, seed=0):
    """Class 0 lies under a sine, which no convex region holds."""
    X = np.random.default_rng(seed).uniform(-3, 3, (rows, 2))
    return X, 1 * (X[:, 1] > 1.5 * np.sin(2 * X[:, 0]))


def curved(**options):
    return cp.PolytopeSolver(**{"n_facets": 3, "n_pieces": 8, "inner": 0} | options)


def explicit_features(model, X):
    columns = []
    for values, column in zip(X.T, features_of(model.region_).columns, strict=True):
        knots = np.array(column.curve.knots)
        columns.append((values.clip(knots[0], knots[-1]) - values.mean()) / values.std())
        columns += list(1.5 * ((values - knots[:-1, None]) / np.diff(knots)[:, None]).clip(0, 1))
    return np.transpose(columns)


@pytest.mark.parametrize(("n_facets", "rows", "is_coded"), [(3, 400, False), (3, 400, True), (None, 60, False)])
def test_the_optimum_is_clarabels_on_the_explicit_features(n_facets, rows, is_coded, monkeypatch):
    monkeypatch.setattr(thresholds, "FEWEST_CODED_LEVEL_ENTRIES", 0 if is_coded else 10**9)
    X, y = wave(rows)
    model = curved(C=3, n_facets=n_facets, tol=1e-4, prune=None).fit(X, y)
    solution = model.solution_
    assert ("multipliers" in model.method_) == is_coded
    best = optimum(explicit_features(model, X)[solution.rows], y[solution.rows], solution.groups, np.full(rows, 3.0))
    assert best * (1 - 1e-6) <= model.objective_ <= best * (1 + 2e-4)
    assert model.score(X, y) > 0.9


def test_curves_follow_a_wave_in_any_units():
    X, y = wave()
    model = curved().fit(X, y)
    assert model.score(*wave(seed=1)) > 0.94 > 0.88 > curved(n_pieces=1).fit(X, y).score(*wave(seed=1))
    wild = X * [2.0**30, 2.0**-20] + [0, 1]
    assert (curved().fit(wild, y).predict(wild) == model.predict(X)).mean() > 0.995
    with pytest.raises(AttributeError, match="curved"):
        model.polytope_  # noqa: B018
    with pytest.raises(ValueError, match="curved"):
        cp.polytope_of(model)


def test_a_weight_is_so_many_copies():
    X, y = wave(200)
    weights = np.arange(200) % 3
    assert curved().fit(X, y, weights).region_ == curved().fit(X.repeat(weights, axis=0), y.repeat(weights)).region_


def test_a_shared_value_takes_one_knot_and_a_flag_none():
    X, y = wave()
    X = np.c_[X, np.maximum(X[:, 0], 2), X[:, 1] > 0]
    *_, mostly_two, flag = features_of(curved().fit(X, y).region_).columns
    assert mostly_two.curve.knots[0] == 2
    assert mostly_two.curve.pieces >= 7
    assert flag.curve is None


def test_a_stuck_sensor_is_no_evidence_though_the_curve_is_flat():
    model = curved().fit(*wave())
    assert model.region_.contains([0, -5.0]).all()
    with pytest.warns(UserWarning, match="no evidence"):
        assert not model.region_.contains([0, -999.0]).any()


@pytest.mark.parametrize(("inner", "sign"), [(0, 1), (1, 1), (0, -1)])
def test_a_known_direction_holds_along_every_curve(inner, sign):
    model = curved(inner=inner, monotonic_cst=[sign, 0]).fit(*wave())
    heights = np.pad(model.region_.to_frame().filter(like="x0@").to_numpy(), [(0, 0), (1, 0)])
    assert (np.diff(heights) * sign * (-1 if inner else 1) >= 0).all()
    assert heights.any()


def test_a_limit_on_features_counts_columns():
    X, y = wave()
    X = np.c_[X, wave(seed=2)[0]]
    table = curved(max_facet_features=2).fit(X, y).region_.to_frame()
    used = np.array([table.filter(like=f"x{place}").any(axis=1) for place in range(4)])
    assert used.sum(axis=0).max() == 2


def test_a_search_chooses_the_pieces():
    model = cp.PolytopeSolverCV([1, 10], n_facets=2, n_pieces=[1, 8], inner=0).fit(*wave())
    assert model.n_pieces_ == model.best_params_["n_pieces"] == 8
    assert sorted(model.cv_results_["n_pieces"]) == [1, 1, 8, 8]
    assert isinstance(model.region_, cp.CurvedRegion)


def test_a_stream_of_several_classes_with_gaps_and_levels(monkeypatch):
    monkeypatch.setattr(stream_thresholds, "LOADED_ROWS", 100)
    X, y = wave(1500)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(kind=np.where(np.arange(1500) % 4, "u", "v"))
    frame.loc[::25, "a"] = np.nan
    y = np.where(frame["kind"] == "v", 2, y)
    lazy = dd.from_pandas(frame.assign(y=y), npartitions=3)
    model = curved(C=1, inner=None, n_facets=2).fit(lazy[list(frame)], lazy["y"])
    assert "cells" in model.method_
    assert model.score(frame, y) > 0.93


def test_scalers_fold_into_the_knots_and_a_mixing_step_is_refused():
    X, y = wave()
    X = X * [100, 0.01] + 7
    X[::30, 0] = np.nan
    for steps in ([SimpleImputer(), StandardScaler()], [StandardScaler()]):
        pipeline = make_pipeline(*steps, curved()).fit(X, y)
        np.testing.assert_allclose(cp.region_of(pipeline).violation(X), pipeline.decision_function(X), atol=1e-8)
    with pytest.raises(ValueError, match="not along one raw column"):
        cp.region_of(make_pipeline(SimpleImputer(), PCA(), curved()).fit(X, y))


def test_the_command_fits_predicts_exports_and_plots(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = wave()
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y}).to_csv("wave.csv", index=False)
    assert (
        main(
            [
                "fit",
                "wave.csv",
                "--target",
                "y",
                "--inner",
                "0",
                "--pieces",
                "8",
                "--facets",
                "1",
                "-C",
                "10",
                "-o",
                "m.json",
            ]
        )
        == 0
    )
    assert "b rises" in capsys.readouterr().out
    assert (cp.TableModel.load("m.json").predict("wave.csv") == y).mean() > 0.93
    for words in ("export m.json --format lp", "export m.json --format c", "plot m.json wave.csv", "plot m.json"):
        assert main(words.split()) == 0
