"""From a table to a model, on every route: a frame, a Dask frame, and a file that is held or streamed."""

import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import cutplane as cp
from cutplane import TableModel, fit_table
from cutplane.sources import loaded
from cutplane.workflow import alarms, fitting

ROWS = 1600
QUICK = {"inner": "ok", "C": 3, "n_facets": 3}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"heat": rng.normal(70, 9, ROWS).round(9), "load": rng.normal(size=ROWS)})
    frame["alloy"] = rng.choice(["brass", "zinc", "Zinc"], ROWS)
    frame.loc[::17, "load"] = np.nan
    is_hot = frame["heat"] + rng.normal(size=ROWS) > np.where(frame["alloy"] == "zinc", 65, 78)
    return frame.assign(state=np.where(is_hot | frame["load"].isna(), "fault", "ok"))


@pytest.fixture(params=["frame", "dask", "file", "long file"])
def route(request, tmp_path, monkeypatch):
    if request.param in ("dask", "long file"):
        monkeypatch.setattr("cutplane.tables.training.HELD_CELLS", 2000)
        monkeypatch.setattr("cutplane.workflow.purposes.SAMPLE_ROWS", 500)
        monkeypatch.setattr("cutplane.sources.rows.CHUNK_ROWS", 450)
        monkeypatch.setattr("cutplane.solver.stream.thresholds.LOADED_ROWS", 100)

    def given(frame):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return {"frame": frame, "dask": dd.from_pandas(frame, npartitions=3)}.get(request.param, tmp_path / "t.csv")

    return given


@pytest.fixture
def used(monkeypatch):
    """The heats of the rows that the search, the last fit, the calibration and the test are really given."""
    seen = {}

    def watch(owner, name, purpose, rows_of):
        real = getattr(owner, name)

        def watched(*arguments, **options):
            seen.setdefault(purpose, rows_of(*arguments)["heat"].round(6).tolist())
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)

    watch(fitting.Recipe, "chosen", "searched", lambda _, sample, *__: sample.X)
    watch(cp.PolytopeSolver, "fit", "fitted", lambda _, X, *__: X if isinstance(X, pd.DataFrame) else loaded(X).X)
    watch(alarms, "calibrated", "aside", lambda _, X, __: X)
    watch(fitting, "tested", "held", lambda _, held: loaded(held).X)
    return seen


@pytest.mark.parametrize(
    "split",
    [{}, {"group": "pump"}, {"time": "day"}, {"group": "pump", "time": "day"}],
    ids=lambda split: "+".join(split),
)
def test_the_fitted_calibration_and_test_rows_are_disjoint(table, route, used, split):
    table["pump"] = np.arange(ROWS) // 50
    table["day"] = np.arange(ROWS) // 50 + np.arange(ROWS) % 7
    tripled = table if split else pd.concat(3 * [table[:900]], ignore_index=True)
    fit_table(route(tripled), "state", false_alarms=0.2, ignore={"pump", "day"} - set(split.values()), **split, **QUICK)
    fitted, aside, held = (table[table["heat"].round(6).isin(used[purpose])] for purpose in ("fitted", "aside", "held"))
    assert set(used["searched"]) <= set(used["fitted"])
    assert len(used["aside"]) == len(aside) > 30
    assert set(aside["state"]) == {"ok"}
    for earlier, later in [(fitted, aside), (fitted, held), (aside, held)]:
        assert earlier.index.intersection(later.index).empty
        assert "group" not in split or set(earlier["pump"]).isdisjoint(later["pump"])
        assert "time" not in split or earlier["day"].max() < later["day"].min()


def test_every_route_gives_the_estimators_verdicts_and_an_honest_report(table, route, used, tmp_path):
    model = fit_table(route(table), "state", **QUICK)
    assert set(used["fitted"]).isdisjoint(used["held"])
    model.save(tmp_path / "m.json")
    X = table.drop(columns="state")
    labels = TableModel.load(tmp_path / "m.json").predict(route(X))
    assert (labels == np.where(model.regions["ok"].contains(X), "ok", "fault")).all()
    assert (labels == cp.PolytopeSolver(3, n_facets=3, inner="ok").fit(X, table["state"]).predict(X)).mean() > 0.99
    report = model.report
    held = table[table["heat"].round(6).isin(used["held"])]["state"]
    assert report.confusion.sum(axis=1).to_dict() == held.value_counts().to_dict()
    assert report.baseline_error == pytest.approx(held.value_counts(normalize=True).min())
    assert 0 < report.error < 0.06
    assert report.auc > 0.98


def test_several_classes_keep_their_type_through_a_file_and_a_row_without_evidence_has_no_label(table, tmp_path):
    table["state"] = np.digitize(table["heat"], [65, 75]) * 10
    table.to_csv(tmp_path / "t.csv", index=False)
    fit_table(tmp_path / "t.csv", "state", C=10, n_facets=2).save(tmp_path / "m.json")
    model = TableModel.load(tmp_path / "m.json")
    assert list(model.regions) == [0, 10, 20]
    assert (model.predict(table) == table["state"]).mean() > 0.98
    with pytest.warns(UserWarning, match="1 in column 'heat'"):
        assert model.predict(table[:2].assign(heat=[np.nan, 90])).tolist() == [None, 20]


def test_a_weight_counts_copies(table):
    weights = np.where(table["state"] == "ok", 1, 3)
    weighted = fit_table(table.assign(w=weights), "state", weight="w", **QUICK)
    assert weighted.regions == fit_table(table.loc[table.index.repeat(weights)], "state", **QUICK).regions
    assert weighted.report.confusion.loc["fault"].sum() == pytest.approx(weights[weights > 1].sum() / 4, rel=0.02)


def test_an_id_that_gives_the_label_away_is_left_out_unless_it_is_kept(table):
    table = table.assign(state=np.repeat(["ok", "fault"], ROWS // 2), id=3 * np.arange(ROWS))
    with pytest.warns(UserWarning, match="'id' .*keep_features"):
        assert fit_table(table, "state", **QUICK).report.error > 0.4
    assert "id" in fit_table(table, "state", keep_features=["id"], **QUICK).regions["ok"].feature_names


def test_a_recording_is_split_in_order_and_each_notice_comes_once():
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 12)).cumsum(axis=0)).add_prefix("s")
    walks["state"] = np.where(np.arange(2000) // 125 % 2, "ok", "fault")
    with warnings.catch_warnings(record=True, action="always") as caught:
        report = fit_table(walks.assign(day="2024-01-01"), "state", inner="ok", n_facets=8).report
    notices = [str(each.message) for each in caught]
    assert report.error > 0.3
    assert len(set(notices)) == len(notices)
    assert sum("much alike" in notice or "'day'" in notice for notice in notices) == 2


def test_confidence_is_claimed_only_for_independent_rows_that_bear_it_out(table):
    assert "95% confidence" in str(fit_table(table, "state", false_alarms=0.1, **QUICK).report)
    grouped = table.assign(pump=np.arange(ROWS) % 12)
    assert "confidence" not in str(fit_table(grouped, "state", group="pump", false_alarms=0.1, **QUICK).report)
    counts = pd.DataFrame([[80, 20], [0, 50]], ["ok", "fault"], ["ok", "fault"])
    with pytest.warns(UserWarning, match="20.0% of the held-out"):
        assert "confidence" not in alarms.claim(0.1, "ok", counts, is_random=True, is_weighted=False)


@pytest.mark.parametrize(
    "options",
    [
        {"estimator": cp.PolytopeSolverCV([1, 10], n_facets=2)},
        {"estimator": cp.LiftedPolytope(3, n_terms=2)},
        {"union": True},
    ],
    ids=range(3),
)
def test_any_model_with_a_region_is_tuned_and_tested(table, options):
    assert fit_table(table, "state", **options).report.error < 0.06


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "State"}, "no column called 'State'"),
        ({"target": "heat"}, "threshold"),
        ({"weight": "load"}, "'load' has a gap in row 0"),
        ({"inner": "fine"}, "inner must be one of"),
        ({"estimator": cp.PolytopeSolver(), "C": 1}, "C does not go with estimator"),
        ({"increasing": ["alloy"], **QUICK}, "'alloy' holds no numbers"),
    ],
)
def test_bad_arguments_are_named(table, options, words):
    with pytest.raises(ValueError, match=words):
        fit_table(table, **{"target": "state"} | options)


@pytest.mark.parametrize("gaps", ["-999", -999, [-999.0]])
def test_a_lone_name_or_marker_is_a_list_of_one(table, tmp_path, gaps):
    path = tmp_path / "t.csv"
    table.head(200).drop(columns="alloy").to_csv(path, index=False, na_rep="-999")
    model = fit_table(path, "state", gaps=gaps, increasing="heat", **QUICK)
    assert "load (with gaps)" in str(model.report)
    model.predict_file(path, tmp_path / "out.csv", keep="heat")
    assert pd.read_csv(tmp_path / "out.csv").columns[-1] == "heat"
