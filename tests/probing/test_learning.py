"""A region from a simulator."""

import threading

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import cutplane as cp

BOUNDS = {"=load": (0, 900), "gap, mm": (1e-3, 5e-3)}

SMALL = cp.PolytopeSolver(1000, n_facets=6)
pytestmark = pytest.mark.filterwarnings("ignore:The region (rests|is not)")  # the runs here are short


def works(x):
    return np.hypot(x[0] / 900 - 0.4, x[1] / 4e-3 - 0.8) < 0.35


class Simulator:
    def __init__(self, fails_at=None, error=KeyboardInterrupt):
        self.fails_at, self.error, self.started, self.done, self.lock = fails_at, error, 0, [], threading.Lock()

    def __call__(self, x):
        with self.lock:
            self.started += 1
            if self.started == self.fails_at:
                raise self.error
        self.done.append(x.tolist())
        return works(x)


def test_chosen_calls_beat_an_even_sample():
    learned, rng = cp.learn_region(works, BOUNDS, n_calls=160, conservative=False), np.random.default_rng(0)
    X = rng.uniform(*np.transpose(list(BOUNDS.values())), (5000, 2))
    assert learned.y.tolist() == [works(x) for x in learned.X]
    assert len(np.unique(learned.X, axis=0)) == 160
    assert learned.region.feature_names == tuple(BOUNDS)
    assert learned.region.is_bounded()
    even = make_pipeline(MinMaxScaler((-1, 1)), cp.PolytopeSolver(1000, n_facets=24, inner=True))
    even.fit(X[:160], works(X[:160].T))
    assert (learned.region.contains(X) != works(X.T)).mean() < 0.6 * (1 - even.score(X, works(X.T)))


@pytest.mark.parametrize(
    ("solver", "kind"),
    [(cp.PolytopeUnion(100, n_facets=4), cp.UnionRegion), (cp.LiftedPolytopeCV([10], n_terms=3), cp.LiftedRegion),
     (cp.PolytopeSolver(100, n_facets=4, max_facet_features=1, monotonic_cst={"=load": -1}), cp.Polytope)],
    ids=repr,
)  # fmt: skip
def test_any_solver_with_a_region_serves(solver, kind):
    region = cp.learn_region(works, BOUNDS, n_calls=40, solver=solver).region
    assert type(region) is kind
    assert region.contains([[360, 3.2e-3], [900, 1e-3]]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("backend", "n_jobs", "error"), [("sequential", 1, KeyboardInterrupt), ("threading", 3, OSError)]
)
@pytest.mark.parametrize("fails_at", [4, 30])
def test_no_call_is_lost_or_repeated_after_an_error(tmp_path, backend, n_jobs, error, fails_at):
    first, second, log = Simulator(fails_at, error), Simulator(), tmp_path / "calls.csv"
    with joblib.parallel_config(backend=backend), pytest.raises(error):
        cp.learn_region(first, BOUNDS, n_calls=40, log=log, n_jobs=n_jobs)
    logged = np.loadtxt(log, delimiter=",", skiprows=1, usecols=(0, 1)).tolist()
    failed = [point for point in logged if point not in first.done]
    assert sorted(logged) == sorted(first.done + failed)
    assert len(failed) == (error is not KeyboardInterrupt)
    learned = cp.learn_region(second, BOUNDS, n_calls=40, log=log)
    assert sorted(learned.X.tolist()) == sorted(first.done + second.done)
    assert len(np.unique(learned.X, axis=0)) == 40
    assert log.read_text().startswith("""'=load,"gap, mm",""")


def test_the_result_does_not_depend_on_n_jobs():
    with joblib.parallel_config(backend="threading"):
        serial, spread = (cp.learn_region(works, BOUNDS, n_calls=30, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert serial.region == spread.region
    assert (serial.X == spread.X).all()


@pytest.mark.parametrize("ending", ["", "\n", "\n0.0025;12"])
def test_a_log_that_a_spreadsheet_saved_or_a_crash_tore_is_resumed(tmp_path, ending):
    log = tmp_path / "calls.csv"
    log.write_text("\ufeffRuns\n\nGap, mm;=load;Accepted\r\n0.003;360;TRUE\n;;\n0.001;900;0" + ending, encoding="utf-8")
    assert cp.learn_region(works, BOUNDS, n_calls=3, log=log).X[:2].tolist() == [[360, 0.003], [900, 0.001]]
    assert cp.learn_region(Simulator(1), BOUNDS, n_calls=3, log=log).y[:2].tolist() == [True, False]


def test_a_logs_columns_may_be_in_any_order(tmp_path):
    log = tmp_path / "calls.csv"
    log.write_text("b,c,a,accepted\n15,25,5,1\n11,21,1,0\n")
    learned = cp.learn_region(lambda x: x[0] > 3, {"a": (0, 9), "b": (10, 19), "c": (20, 29)}, n_calls=3, log=log)
    assert learned.X[:2].tolist() == [[5, 15, 25], [1, 11, 21]]
    assert np.loadtxt(log, delimiter=",", skiprows=3)[[2, 0, 1]].tolist() == learned.X[2].tolist()


def test_what_is_wrong_is_refused_before_any_call(tmp_path):
    (tmp_path / "other.csv").write_text("speed,accepted\n1,1\n")
    (tmp_path / "damaged.csv").write_text('=load,"gap, mm",accepted\n1,x,1\n1,2,1\n')
    cases = {
        "other features": {"log": tmp_path / "other.csv"},
        "line 2": {"log": tmp_path / "damaged.csv"},
        "folder does not exist": {"log": tmp_path / "no" / "log.csv"},
        "has a region": {"solver": SVC()},
        "C must be": {"solver": cp.PolytopeSolver(-1)},
        "low the less": {"bounds": {"a": (1, 1)}},
        "specs must be": {"specs": [0, 1]},
        "low at most high": {"specs": {"v": ([0, 2], 1)}},
        "no limit": {"specs": {"v": (None, None)}},
        "limit with specs": {"specs": {"v": (0, 1)}, "n_calls": 10**5},
        "outside its bounds": {"start": [901, 2e-3]},
        "start lacks": {"start": {"=load": 1}},
        "got shape": {"start": [[1, 2, 3]]},
        "on_error must be": {"on_error": "ignore"},
        "n_calls must be": {"n_calls": 0},
        "limit for 2 features is 10,000,000": {"n_calls": 10**9},
    }
    for words, options in cases.items():
        with pytest.raises((ValueError, TypeError, OSError), match=words):
            cp.learn_region(Simulator(1, AssertionError), **{"bounds": BOUNDS} | options)
    with pytest.raises(TypeError, match="True or False"):
        cp.learn_region(lambda x: x[0] - 0.3, BOUNDS)


def test_it_explores_until_the_answers_differ_and_says_if_they_never_do(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert cp.learn_region(lambda x: x[0] > 885, BOUNDS, n_calls=100, verbose=True).y.sum() > 5
    assert "calling" in capsys.readouterr().err
    monkeypatch.delenv("FORCE_COLOR")
    with pytest.warns(UserWarning, match="None of the 50 calls"):
        learned = cp.learn_region(lambda x: False, BOUNDS, n_calls=50, verbose=True)
    assert (learned.region, len(np.unique(learned.X, axis=0))) == (None, 50)
    assert not capsys.readouterr().err


def test_logged_calls_outside_new_bounds_do_not_count(tmp_path):
    log = tmp_path / "calls.csv"
    cp.learn_region(lambda x: x[0] < 0.5, {"a": (0, 1)}, n_calls=20, log=log)
    with pytest.warns(UserWarning, match="20 calls in the log lie outside"):
        learned = cp.learn_region(lambda x: x[0] < 10.5, {"a": (10, 11)}, n_calls=20, log=log)
    assert learned.region.contains([[10.2], [10.8]]).tolist() == [True, False]
    assert len(log.read_text().splitlines()) == 41


def test_an_error_that_cannot_be_unpickled_arrives_with_its_traceback():
    class DivergedError(Exception):
        def __init__(self, code, where):
            super().__init__(f"{code} at {where}")

    def diverging(x):
        raise DivergedError(7, "bus 2")

    with pytest.raises(RuntimeError, match="DivergedError: 7 at bus 2") as caught:
        cp.learn_region(diverging, BOUNDS, n_calls=10, n_jobs=2)
    assert "in diverging" in caught.value.__notes__[0]


def test_a_resumed_run_makes_the_same_calls_in_the_same_order(tmp_path):
    whole = Simulator()
    assert cp.learn_region(whole, BOUNDS, n_calls=24, solver=SMALL).X.tolist() == whole.done
    with pytest.raises(KeyboardInterrupt):
        cp.learn_region(Simulator(17), BOUNDS, n_calls=24, solver=SMALL, log=tmp_path / "log.csv")
    assert cp.learn_region(works, BOUNDS, n_calls=24, solver=SMALL, log=tmp_path / "log.csv").X.tolist() == whole.done


@pytest.mark.parametrize("form", [list, pd.DataFrame, lambda points: np.array([[5, 2e-3]])])
def test_start_points_are_called_first(form):
    with pytest.warns(UserWarning, match="All of the"):
        learned = cp.learn_region(lambda x: True, BOUNDS, n_calls=3, start=form([{"gap, mm": 2e-3, "=load": 5}]))
    assert learned.X[0].tolist() == [5, 2e-3]


def test_the_search_grows_from_a_start_point_given_after_a_run_that_found_nothing(tmp_path):
    def inside(X):
        return np.abs(X - 0.3).sum(axis=-1) < 0.004

    bounds = {"a": (0, 1), "b": (0, 1)}
    options = {"solver": SMALL, "log": tmp_path / "log.csv"}
    with pytest.warns(UserWarning, match="None of the"):
        cp.learn_region(inside, bounds, n_calls=60, **options)
    region = cp.learn_region(inside, bounds, n_calls=200, start=[0.301, 0.3], **options).region
    X = np.random.default_rng(0).uniform(0.29, 0.31, (5000, 2))
    assert (region.contains(X) != inside(X)).sum() < 0.3 * inside(X).sum()


@pytest.mark.parametrize(
    "solver", [SMALL, cp.PolytopeUnion(100, n_facets=4), cp.LiftedPolytope(10, n_terms=3)], ids=repr
)
def test_a_conservative_region_holds_no_failure_and_its_corners_work(solver):
    learned = cp.learn_region(works, BOUNDS, n_calls=80, conservative=True, solver=solver)
    assert not learned.region.contains(learned.X[~learned.y]).any()
    costs = np.random.default_rng(0).normal(size=(8, 2)) / [900, 4e-3]
    assert sum(works(learned.region.minimize(cost)) for cost in costs) >= 6


def test_answers_at_random_are_not_trusted():
    rng = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="not to be trusted"):
        learned = cp.learn_region(lambda x: rng.random() < 0.3, BOUNDS, n_calls=60, solver=SMALL)
    assert learned.held_out_error > 0.2
