"""The process is left as it was found."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import highspy
import joblib
import pytest
import threadpoolctl

from cutplane import Polytope, PolytopeSolverCV
from cutplane.threads import abandoned, cores, in_parallel

TRIANGLE = Polytope([[1, 0], [0, 1], [-1, -1]], [1, 1, 1])


def hosts_highs(threads):
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", threads)
    highs.addVariable(0, 1)
    return highs.run()


def blas_threads():
    return [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_hosts_highs_and_ours_do_not_meet_even_in_a_forked_child():
    def host():
        assert TRIANGLE.is_bounded()
        assert hosts_highs(3) == highspy.HighsStatus.kOk
        assert TRIANGLE.is_bounded()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            return pool.apply_async(TRIANGLE.is_bounded).get(30)

    with ThreadPoolExecutor(1) as fresh:  # HiGHS's pool belongs to the thread
        assert fresh.submit(host).result()


def test_blas_is_restored_when_the_first_fit_to_start_is_not_the_last_to_end():
    before = blas_threads()
    first, second = cores.borrowed(), cores.borrowed()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert set(blas_threads()) == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == before


def test_a_limit_that_the_caller_holds_is_narrowed_and_given_back():
    with threadpoolctl.threadpool_limits(2):
        before, threads = blas_threads(), threading.active_count()
        with cores.borrowed():
            assert set(blas_threads()) == {1}
        assert blas_threads() == before
        assert max(before) == 2
        assert threading.active_count() <= threads


@pytest.mark.filterwarnings("ignore:.*fork")
def test_cross_validation_under_the_multiprocessing_backend(blobs):
    search = PolytopeSolverCV([10], n_facets=2)
    serial = search.fit(*blobs).best_score_
    with joblib.parallel_config(backend="multiprocessing"):
        assert search.set_params(n_jobs=2).fit(*blobs).best_score_ == serial


def test_kernels_are_cached_outside_their_package_and_a_damaged_cache_is_compiled_again(tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "package" / "doubling.py").write_text("def double(x):\n    return 2 * x\n")
    code = """
import pathlib, sys, numba, platformdirs, doubling
from cutplane.solver.core.jit import kernel
platformdirs.user_cache_dir = lambda name: "../cache"
for pattern in ("", "*.nbc", "*.nbi"):
    if pattern:
        (file,) = pathlib.Path("../cache").rglob(pattern)
        file.write_bytes(file.read_bytes()[:30])
    assert kernel(doubling.double)(4) == 8
assert not numba.config.CACHE_DIR
"""
    subprocess.run(
        [sys.executable, "-Bc", code], cwd=tmp_path / "package", env=os.environ | {"NUMBA_CACHE_DIR": ""}, check=True
    )
    assert [file.name for file in (tmp_path / "package").iterdir()] == ["doubling.py"]


def test_an_error_in_one_piece_tells_the_others_to_stop():
    started, seen = threading.Barrier(2, timeout=20), []

    def piece(fails):
        started.wait()
        if fails:
            raise KeyError
        seen.append(any(abandoned() or time.sleep(0.01) for _ in range(2000)))

    with threadpoolctl.threadpool_limits(2), cores.borrowed(), pytest.raises(KeyError):
        in_parallel(piece, [False, True])
    assert seen == [True]
