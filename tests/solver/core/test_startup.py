"""What a fit loads, and what it must not depend on."""

import subprocess
import sys

import numba
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from cutplane import PolytopeSolver
from cutplane.datasets import make_ball
from cutplane.progress import say_compiling
from cutplane.solver.core import jit
from cutplane.solver.core.jit import kernel


def test_a_small_fit_and_prediction_load_no_numba():
    code = """
import sys, cutplane, cutplane.datasets
X, y = cutplane.datasets.make_ball(24)
cutplane.PolytopeSolver(100).fit(X, y).predict(X)
assert "numba" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_kernel_runs_where_nothing_can_be_cached():
    space = {}
    exec("def double(x): return 2 * x", space)  # without a file, as without a writable folder, numba finds no cache
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(space["double"])
    assert kernel(space["double"])(4) == 8


def test_the_thread_count_changes_no_bit():
    X, y = make_ball(9000, 8, flipped=0.02)
    with threadpool_limits(1):
        serial = PolytopeSolver(30).fit(X, y)
    with threadpool_limits(2):
        assert PolytopeSolver(30).fit(X, y).polytope_ == serial.polytope_


def test_numbas_private_switch_still_turns_reference_counting_off():
    space = {"np": np}
    exec("def allocate(): return len(np.empty(3))", space)
    assert numba.njit(space["allocate"])() == 3
    with pytest.raises(numba.TypingError, match="empty"):
        kernel(space["allocate"])()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_terminal_is_told_of_compiling_once(is_terminal, monkeypatch, capsys):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    say_compiling.cache_clear()
    for factor in (2, 3):
        space = {}
        exec(f"def times(x): return {factor} * x", space)
        kernel(space["times"])(1)
    assert capsys.readouterr().err.count("compiling, once") == is_terminal


def test_a_new_cache_removes_the_older_ones_and_nothing_else(tmp_path, monkeypatch):
    for file in ("0123456789ab/core/kernel.nbi", "ba9876543210/notes.txt", "another_program/kernel.nbi"):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    jit._cached(numba, make_ball)
    assert {each.name for each in tmp_path.iterdir()} == {jit._version(), "ba9876543210", "another_program"}
