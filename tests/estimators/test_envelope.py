import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import cutplane as cp
from cutplane.cli import main
from cutplane.estimators.enveloping import walls
from cutplane.solver.stream import thresholds


@pytest.fixture(autouse=True)
def small_cloud(monkeypatch):
    monkeypatch.setattr(walls, "CLOUD_ROWS", 500)


def skewed(rows, seed=0):
    X = np.random.default_rng(seed).gamma(2, size=(rows, 3))
    return X @ [[1, 0.9, 0], [0, 0.2, 0], [0, 0, 1]] * [1, 1e-4, 1e6]


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([cp.PolytopeEnvelope(n_facets=4)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("copies", [1, 3])
def test_the_coverage_holds_on_average(copies):
    new = skewed(5000, seed=99)
    fits = [cp.PolytopeEnvelope(8, 0.8).fit(skewed(60, seed).repeat(copies, axis=0)) for seed in range(25)]
    assert np.mean([fit.region_.contains(new).mean() for fit in fits]) == pytest.approx(0.8, abs=0.04)
    assert all(fit.region_.is_bounded() for fit in fits)


def test_too_few_rows_are_all_held_and_counted():
    with pytest.warns(UserWarning, match="needs at least 198 different rows, and there are 50"):
        assert (cp.PolytopeEnvelope().fit_predict(skewed(50)) == 1).all()


def test_constants_sums_and_stuck_cells():
    shares = np.random.default_rng(0).dirichlet([4, 2, 3], 1200)
    X = np.c_[shares, np.full(1200, 7.0), np.random.default_rng(1).normal(size=1200)]
    X[:20, 4] = -999
    with pytest.warns(UserWarning, match="20 in column 4"):
        region = cp.PolytopeEnvelope(coverage=0.99).fit(X[:700]).region_
    assert region.contains(X[700:]).mean() > 0.96
    assert not region.contains(X[:20]).any()
    for change in np.eye(5)[[0, 3]] / 100:
        assert not region.contains(X[700:] + change).any()
    assert region.minimize([1, 2, 3, 0, 1])[:3].sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("tame_values", [0, 1])
def test_a_column_that_is_known_mostly_in_wild_rows(tame_values):
    X = np.random.default_rng(0).normal(size=(600, 3))
    X[4 + tame_values :, 2] = np.nan
    X[:4, 2] = [5, 6, 7, 8]
    X[:4, 0] = 1e9
    with pytest.warns(UserWarning, match="4 in column 0"):
        region = cp.PolytopeEnvelope(4, 0.9).fit(X).region_
    assert region.contains(X).mean() == pytest.approx(0.9, abs=0.05)


def test_each_level_moves_it_and_it_meets_a_learned_region(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"heat": rng.normal(size=800), "flow": rng.normal(size=800), "alloy": np.resize(["brass", "zinc"], 800)}
    )
    X.loc[X.alloy == "zinc", "heat"] += 10
    X.loc[::20, "flow"] = np.nan
    envelope = cp.PolytopeEnvelope(6, 0.95).fit(X).region_
    assert envelope.is_bounded()
    assert envelope.contains(X).mean() > 0.92
    assert not envelope.contains(X[X.alloy == "zinc"].assign(alloy="brass")).any()
    region = cp.PolytopeSolver(n_facets=1, n_pieces=3, inner=True).fit(X, X.flow.abs() < 1).region_
    assert ((region & envelope).contains(X) == region.contains(X) & envelope.contains(X)).all()
    assert -5 < (region & envelope).minimize({"heat": 1})[0] < -1
    envelope.save(tmp_path / "m.json")
    assert cp.load(tmp_path / "m.json") == envelope


def test_a_stream_and_a_pipeline(monkeypatch):
    monkeypatch.setattr(thresholds, "LOADED_ROWS", 100)
    monkeypatch.setattr(thresholds, "SAMPLE_ROWS", 2000)
    streamed = cp.PolytopeEnvelope(6, 0.9).fit(da.from_array(skewed(6000), chunks=(1500, 3))).region_
    folded = cp.region_of(make_pipeline(StandardScaler(), cp.PolytopeEnvelope(6, 0.9)).fit(skewed(2000)))
    for region in (streamed, folded):
        assert region.contains(skewed(5000, seed=1)).mean() == pytest.approx(0.9, abs=0.03)


def test_a_table_without_labels(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(skewed(1200), columns=list("abc"))
    frame.assign(day=np.arange(1200) // 30).to_csv("runs.csv", index=False)
    assert main(["fit", "runs.csv", "--envelope", "0.9", "--facets", "6", "--group", "day", "-o", "m.json"]) == 0
    assert "held-out rows left outside" in capsys.readouterr().out
    assert (cp.TableModel.load("m.json").predict("runs.csv") == "inside").mean() == pytest.approx(0.9, abs=0.04)
    assert cp.fit_table(frame, envelope=0.9).report.error == pytest.approx(0.1, abs=0.05)
    with pytest.raises(ValueError, match="target does not go with envelope"):
        cp.fit_table(frame, "a", envelope=0.9)


def test_scores_rank_the_insiders_beside_a_category():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=400), "kind": rng.choice(["x", "y"], 400)})
    envelope = cp.PolytopeEnvelope(4, 0.9).fit(frame)
    middle, edge, far = envelope.score_samples(pd.DataFrame({"a": [0, 1.2, 9], "kind": "x"}))
    assert middle > edge > 0 > far
    assert ((envelope.predict(frame) == 1) == envelope.region_.contains(frame)).all()


def test_categories_alone_need_no_size():
    frame = pd.DataFrame({"kind": ["x", "y"] * 100})
    assert (cp.PolytopeEnvelope().fit(frame).predict(frame) == 1).all()


def test_a_time_limit_is_told():
    with pytest.warns(UserWarning, match="reached its time limit"):
        cp.PolytopeEnvelope(4, 0.9, time_limit=1e-6).fit(skewed(300))
