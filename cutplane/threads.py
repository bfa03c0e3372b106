"""Threads that make a fit faster and interruptible without changing its result.

Work is cut into pieces by size alone and each piece runs on one thread, so no sum depends on the thread count.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

WORKER = "cutplane-worker"
POLL_SECONDS = 0.1  # on some systems a wait without a time-out is deaf to Ctrl-C


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _Cores:
    """BLAS's threads, lent to cutplane while any fit runs. BLAS's limit is global, so fits must share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._restore = ExitStack()
        self._fits = 0
        self.count = 1

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Hold BLAS to one thread, and use as many of our own as it had."""
        with self._lock:
            if self._fits == 0:
                self.count = min((pool["num_threads"] for pool in _blas().info()), default=0) or joblib.cpu_count()
                self._restore.enter_context(_blas().limit(limits=1))
            self._fits += 1
        try:
            yield
        finally:
            with self._lock:
                self._fits -= 1
                if self._fits == 0:
                    self._restore.close()


cores = _Cores()


def in_parallel(task: Callable[[T], R], pieces: Iterable[T]) -> list[R]:
    """``task`` of each piece, in order. Ctrl-C waits only for the pieces that have started."""
    pieces = list(pieces)
    if min(len(pieces), cores.count) <= 1 or threading.current_thread().name.startswith(WORKER):
        return [task(piece) for piece in pieces]
    pool = ThreadPoolExecutor(cores.count, WORKER)
    try:
        return list(pool.map(task, pieces))
    finally:
        pool.shutdown(cancel_futures=True)


def watched(task: Callable[[], R], seconds: float) -> R:
    """Run native code that cannot be interrupted, and abandon it on Ctrl-C or with a ``TimeoutError``."""
    result: Future[R] = Future()

    def run() -> None:
        try:
            result.set_result(task())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([result], min(seconds, POLL_SECONDS)).done:
        seconds -= POLL_SECONDS
        if seconds <= 0:
            raise TimeoutError
    return result.result()
