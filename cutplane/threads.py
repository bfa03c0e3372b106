"""Threads that make a fit faster and interruptible without changing its result.

Work is cut into pieces by size alone and each piece runs on one thread, so no sum depends on the thread count.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

WORKER = "cutplane-worker"
POLL_SECONDS = 0.1  # on some systems a wait without a time-out is deaf to Ctrl-C


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _blas_threads() -> list[int]:
    return [library.num_threads for library in _blas().lib_controllers]


class _Cores:
    """BLAS's threads, lent to cutplane while any fit runs.

    OpenBLAS's limit is global, and threadpoolctl lets only the thread that set it lift it. The last fit to end need
    not run on the thread of the first, so a thread of our own sets the limit and lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._restore = ExitStack()
        self._limit: Any = None
        self._fits = 0
        self.count = 1
        self.workers: ThreadPoolExecutor | None = None

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Hold BLAS to one thread, and use as many of our own as it had."""
        with ExitStack() as stack:
            stack.callback(self._leave)
            self._enter()
            if max(_blas_threads(), default=1) > 1:  # the caller owns the limit, or it is one for each thread
                stack.enter_context(_blas().limit(limits=1))
            yield

    def _enter(self) -> None:
        with self._lock:
            self._fits += 1
            if self._fits > 1:
                return
            self.count = min(_blas_threads(), default=0) or joblib.cpu_count()
            self.workers = self._restore.enter_context(ThreadPoolExecutor(self.count, WORKER))
            keeper = self._restore.enter_context(ThreadPoolExecutor(1))
            limit = self._limit = keeper.submit(_blas().limit, limits=1).result()
            self._restore.callback(lambda: keeper.submit(limit.restore_original_limits).result())

    def _leave(self) -> None:
        with self._lock:
            self._fits -= 1
            if self._fits == 0:
                self._limit = self.workers = None
                self._restore.close()

    def after_fork(self) -> None:
        """A child has none of its parent's threads, and so none of their fits."""
        if self._limit is not None:
            self._limit.restore_original_limits()
        vars(self).update(vars(_Cores()))


class _Piece(threading.local):
    given_up: list[bool] | None = None  # None outside a piece; not empty once its caller has given up


_piece = _Piece()
cores = _Cores()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=cores.after_fork)


def in_parallel(task: Callable[[T], R], pieces: Iterable[T]) -> list[R]:
    """``task`` of each piece, in order. After Ctrl-C or an error, the pieces that have started are ``abandoned``."""
    pieces = list(pieces)
    workers = cores.workers
    if workers is None or min(len(pieces), cores.count) <= 1 or _piece.given_up is not None:
        return [task(piece) for piece in pieces]
    results: dict[int, R] = {}
    waiting = iter(enumerate(pieces))
    given_up: list[bool] = []

    def work() -> None:
        _piece.given_up = given_up
        try:
            for number, piece in waiting:
                if given_up:
                    break
                results[number] = task(piece)
        except BaseException:
            given_up.append(True)
            raise
        finally:
            _piece.given_up = None

    helpers = [workers.submit(work) for _ in range(min(len(pieces), cores.count) - 1)]
    try:
        work()
        for helper in helpers:
            if not helper.cancel():  # one that has not started, behind another fit's, has nothing left to do
                helper.result()
    except BaseException:
        given_up.append(True)
        wait([helper for helper in helpers if not helper.cancel()])
        raise
    return [results[number] for number in range(len(pieces))]


def abandoned() -> bool:
    """Whether this thread is at work on a piece whose result nobody wants any more."""
    return bool(_piece.given_up)


def watched(task: Callable[[], R], seconds: float = float("inf")) -> R:
    """Run native code on a new thread, and abandon it on Ctrl-C or with a ``TimeoutError``."""
    result: Future[R] = Future()

    def run() -> None:
        try:
            result.set_result(task())
        except Exception as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while not wait([result], min(seconds, POLL_SECONDS)).done:
        seconds -= POLL_SECONDS
        if seconds <= 0:
            raise TimeoutError
    thread.join()
    return result.result()


def joblib_streams() -> bool:
    """Whether joblib's backend can hand over each result as it comes. Its multiprocessing one cannot."""
    backend, _ = joblib.parallel.get_active_backend()
    return bool(backend.supports_return_generator)


def through_joblib(calls: list[Any], n_jobs: int | None) -> Iterable[Any]:
    """The results of ``joblib.delayed`` calls, in order: each as it comes, if the backend can do that."""
    return_as = "generator" if joblib_streams() else "list"
    return joblib.Parallel(n_jobs, return_as=return_as)(calls)
