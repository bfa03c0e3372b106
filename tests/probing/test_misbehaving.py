"""Simulators that fail with a code, raise for a while, hang or crash; and logs from other bounds."""

import os
import shutil
import time
from collections import Counter

import numpy as np
import pytest

from cutplane import PolytopeSolver, learn_region
from cutplane.probing.codes import without_codes

SQUARE = {"a": (-1, 1), "b": (-1, 1)}
DISC = {"r": (None, 0.36)}
POINTS = np.random.default_rng(0).uniform(-1, 1, (4000, 2))
QUICK = {"conservative": False, "solver": PolytopeSolver(100, n_facets=6)}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def disc(x):
    return {"r": (x**2).sum(axis=-1)}


def test_by_default_the_corners_are_feasible():
    learned = learn_region(disc, dict.fromkeys("abc", (-1, 1)), specs=DISC, n_calls=50)
    optima = np.array([learned.region.minimize(cost) for cost in np.random.default_rng(0).normal(size=(40, 3))])
    assert (disc(optima)["r"] > 0.36).sum() <= 4
    assert disc(optima)["r"].min() > 0.25
    assert not learned.region.contains(learned.X[~learned.y]).any()


@pytest.mark.parametrize(("code", "low"), [(9999, None), (-1e10, -1)])
def test_a_code_only_says_infeasible(code, low):
    simulate = lambda x: {"r": code} if x[0] > 0.7 else disc(x)  # noqa: E731
    region = learn_region(simulate, SQUARE, specs={"r": (low, 0.36)}, n_calls=50, **QUICK).region
    assert (region.contains(POINTS) == (disc(POINTS)["r"] <= 0.36)).mean() > 0.96


def test_a_heavy_tail_is_no_code_and_a_majority_may_be():
    tail = np.geomspace(1e-3, 1e6, 40)[:, None]
    assert np.isfinite(without_codes(tail, np.zeros(40, dtype=bool))).all()
    excesses = np.r_[-0.3, -0.1, 0.2, 0.5, np.full(30, 99.0)][:, None]
    assert np.isnan(without_codes(excesses, excesses[:, 0] < 0)).sum() == 30


def test_wider_bounds_are_explored_or_not_claimed(tmp_path):
    options = {"specs": DISC, "log": tmp_path / "log.csv"} | QUICK
    simulate = lambda x: {"r": x[0] + (4 * max(0, x[1] - 1)) ** 2}  # noqa: E731
    learn_region(simulate, SQUARE, n_calls=24, **options)
    wider = SQUARE | {"b": (-1, 5)}
    with pytest.warns(UserWarning, match="reach only .*b from .* kept to that"):
        region = learn_region(simulate, wider, n_calls=24, **options).region
    assert region.contains([[0, 0], [0, 1.5]]).tolist() == [True, False]
    with pytest.warns(UserWarning, match="explore the rest"):
        learned = learn_region(simulate, wider, n_calls=50, **options)
    assert (learned.X[:, 1] > 2).sum() >= 6
    assert not learned.region.contains([0, 3]).any()


def test_an_error_gets_one_more_try_that_does_not_raise(tmp_path):
    tries = Counter()

    def flaky(x):
        tries[tuple(x)] += 1
        if x[0] > 0.8 or (len(tries) == 2 and tries[tuple(x)] == 1):
            raise OSError("the licence server is busy")
        return True

    options = {"n_calls": 20, "log": tmp_path / "log.csv"} | QUICK
    first = learn_region(flaky, SQUARE, on_error="reject", **options)
    second, third = (learn_region(flaky, SQUARE, **options) for _ in range(2))
    assert (second.X == first.X).all()
    assert second.y.sum() == third.y.sum() == first.y.sum() + 1
    assert max(tries.values()) == 2


def test_a_point_that_ends_the_process_is_named_and_gets_two_tries(tmp_path):
    """The files as they stand during a call are what a crash would leave."""
    tries = []

    def crashes(x):
        if x[0] > 0.8 and tuple(x) in (tries or [tuple(x)]):
            tries.append(tuple(x))
            shutil.copytree(tmp_path / str(len(tries) - 1), tmp_path / str(len(tries)))
            raise KeyboardInterrupt
        return bool(x[0] < 0)

    (tmp_path / "0").mkdir()
    for run in "01":
        with pytest.raises(KeyboardInterrupt):
            learn_region(crashes, SQUARE, n_calls=40, log=tmp_path / run / "log.csv", **QUICK)
    with pytest.warns(UserWarning, match=f"ended during the call at .*{tries[0][0]}"):
        assert len(learn_region(crashes, SQUARE, n_calls=40, log=tmp_path / "2/log.csv", **QUICK).y) == 40
    assert len(tries) == 2
    assert os.listdir(tmp_path / "2") == ["log.csv"]


def test_a_worker_that_hangs_or_dies_costs_only_its_own_call(tmp_path):
    def unruly(x):
        if x[0] == 0.5:
            time.sleep(600)
        return os._exit(3) if x[0] == 0.75 else bool(x[1] < 0)

    log = tmp_path / "log.csv"
    start = [[0.5, -0.5], [0.75, -0.5]]
    learned = learn_region(
        unruly, SQUARE, n_calls=12, start=start, n_jobs=2, timeout=2, on_error="reject", log=log, **QUICK
    )
    assert learned.y.tolist() == [False, False, *(learned.X[2:, 1] < 0)]
    assert log.read_text().count("TimeoutError") == log.read_text().count("process died") == 1
