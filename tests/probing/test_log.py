"""Outputs, specs and failures, and the log that keeps them."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cutplane as cp
from cutplane.probing.log import Log
from cutplane.probing.outputs import outputs_of, stacked
from cutplane.probing.specs import Call, Specs

FIXTURES = Path(__file__).parents[1] / "fixtures"
SQUARE = {"a": (0, 1), "b": (0, 1)}
NEVER = {"v": (5, None)}  # with no call accepted there is no region to fit, which keeps these tests quick
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def simulate(x):
    return {"v": x * [1, 2], "sum": x.sum(), "state": "=ok"}


def diverges_again(x):
    raise RuntimeError("diverged" if x[1] > 0.8 else "called anew")


def not_called(x):
    raise KeyboardInterrupt


def test_new_specs_judge_the_logged_outputs_without_a_call(tmp_path):
    log = shutil.copy(FIXTURES / "calls-outputs.csv", tmp_path)
    specs = {"v": (None, [0.7, None]), "sum": (0.4, None)}
    with pytest.warns(UserWarning, match="in the log failed.*diverged"):
        learned = cp.learn_region(diverges_again, SQUARE, specs=specs, n_calls=12, log=log, conservative=False)
    a, b = learned.X.T
    ran = b <= 0.8
    assert learned.y.tolist() == (ran & (a <= 0.7) & (a + b >= 0.4)).tolist()
    np.testing.assert_array_equal(learned.outputs["v"], np.where(ran[:, None], learned.X * [1, 2], np.nan))
    assert set(learned.outputs["state"]) == {"=ok", None}
    with pytest.raises(ValueError, match="Give specs"):
        cp.learn_region(not_called, SQUARE, log=log)
    with pytest.raises(ValueError, match="specs names 'w'"):
        cp.learn_region(not_called, SQUARE, specs={"w": (0, 1)}, log=log)


def test_a_log_of_verdicts_resumes_only_without_specs(tmp_path):
    log = shutil.copy(FIXTURES / "calls-verdicts.csv", tmp_path)
    learned = cp.learn_region(not_called, SQUARE, n_calls=12, log=log)
    assert learned.y.tolist() == (learned.X.sum(axis=1) < 1).tolist()
    assert learned.outputs is None
    with pytest.raises(ValueError, match="only yes or no"):
        cp.learn_region(not_called, SQUARE, specs=NEVER, log=log)


def test_any_outputs_come_back_from_the_log_as_they_went_in(tmp_path):
    odd = {"a": 1 / 3, "accepted": True, "v[0]": -np.inf, "=x": "12", "t": "-a,'\"b", "m": np.eye(2), "none": []}
    answers = [outputs_of(answer) for answer in ({"v": [1, 2]}, odd, {"v": [3, 4, 5], "t": ""})]
    log = Log(["a"], tmp_path / "log.csv")
    log.read()
    log.add(Call(np.zeros(1), False, {}, "OSError: no licence"))
    for outputs in answers:
        log.add(Call(np.ones(1), True, outputs))
    calls = Log(["a"], log.path).read()
    assert calls[0].failure == "OSError: no licence"
    np.testing.assert_equal([call.outputs for call in calls[1:]], answers)
    assert pd.read_csv(log.path)["m[1][1]"][2] == 1
    assert stacked(answers)["m"].shape == (3, 2, 2)


def test_a_line_torn_anywhere_is_dropped(tmp_path):
    whole = "a,check_error,v,accepted\n0.5,,1.25,1\n"
    last = "0.75,,1.0625,0"
    path = tmp_path / "log.csv"
    for length in range(1, len(last)):
        path.write_text(whole + last[:length])
        assert len(Log(["a"], path).read()) == 1
        assert path.read_text() == whole


def test_a_log_that_is_moved_starts_again_with_its_header(tmp_path):
    log = tmp_path / "log.csv"

    def moving(x):
        if len(log.read_text().splitlines()) == 4:
            log.rename(tmp_path / "old.csv")
        return simulate(x)

    learned = cp.learn_region(moving, SQUARE, specs=NEVER, n_calls=5, log=log)
    assert pd.read_csv(log)["sum"].tolist() == pytest.approx(learned.outputs["sum"][3:])


@pytest.mark.parametrize("answer", [lambda: 1 / 0, lambda: None, lambda: True, lambda: {"w": 1}, lambda: {"v": "x"}])
def test_a_failure_names_its_point_and_is_not_called_again(tmp_path, answer):
    options = {"specs": NEVER, "n_calls": 3, "log": tmp_path / "log.csv", "start": [0.25, 0.5]}

    def check(x):
        return answer() if x[0] == 0.25 else simulate(x)

    with pytest.raises((ZeroDivisionError, TypeError, ValueError)) as caught:
        cp.learn_region(check, SQUARE, **options)
    assert "{'a': 0.25, 'b': 0.5}" in caught.value.__notes__[-1]
    with pytest.warns(UserWarning, match="1 of the calls in the log failed"):
        assert len(cp.learn_region(check, SQUARE, **options).y) == 3
    with pytest.warns(UserWarning, match="1 of 3 calls failed"):
        cp.learn_region(check, SQUARE, **options | {"log": None, "start": [[0, 0], [0.25, 0.5]]}, on_error="reject")


def test_misspelt_specs_stop_the_run_at_once_and_cost_no_call(tmp_path):
    log = tmp_path / "log.csv"
    with pytest.raises(ValueError, match="specs names 'vv'"):
        cp.learn_region(simulate, SQUARE, specs={"vv": (5, None)}, log=log, on_error="reject")
    learned = cp.learn_region(not_called, SQUARE, specs=NEVER, n_calls=1, log=log)
    assert (learned.outputs["v"] == learned.X * [1, 2]).all()


def test_what_is_not_finite_is_infeasible_and_no_number_for_the_model():
    specs = Specs({"v": (0, [2, None])})
    answers = [outputs_of({"v": value}) for value in (np.nan, [1, 3], [1, np.inf])]
    assert [specs.are_met(outputs) for outputs in answers] == [False, True, False]
    excesses = specs.excesses([Call(np.zeros(1), False, outputs) for outputs in answers])
    np.testing.assert_array_equal(excesses, [[np.nan] * 3, [-1, -3, -1], [-1, np.nan, -1]])
    with pytest.raises(ValueError, match=r"had \(2,\) before"):
        specs.are_met(outputs_of({"v": [1, 2, 3]}))
    with pytest.raises(ValueError, match="its limits have"):
        Specs({"v": (0, [1, 2])}).are_met(outputs_of({"v": 1}))


def test_the_result_judges_new_points_and_pickles_without_its_check():
    learned = cp.learn_region(lambda x: simulate(x), SQUARE, specs=NEVER, n_calls=3)
    assert [learned.accepts({"b": 3, "a": 5}), learned.accepts([3, 5])] == [True, False]
    restored = pickle.loads(pickle.dumps(learned))
    assert (restored.outputs["v"] == learned.X * [1, 2]).all()
    with pytest.raises(ValueError, match="no check"):
        restored.accepts([0, 0])
