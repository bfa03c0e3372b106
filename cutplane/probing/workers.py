"""Calls in other processes, one to each, so that a call that hangs or dies takes no other with it."""

import os
import queue
from collections.abc import Callable
from typing import Any

import joblib
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"


class Workers:
    """Each process starts when it is first needed. Any thread may call."""

    def __init__(self, count: int, timeout: float | None) -> None:
        self._timeout = timeout
        self._threads = str(max(1, joblib.cpu_count() // count))
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._all: list[Any] = []

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Raises a ``TimeoutError`` if it takes too long, and a ``ChildProcessError`` if its process dies."""
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = self._started((function, arguments))
        try:
            result = worker.submit(function, *arguments).result(self._timeout)
        except TimeoutError:
            worker.shutdown(kill_workers=True)
            raise TimeoutError(f"check did not end within the timeout of {self._timeout:g} s") from None
        except BrokenProcessPool as error:
            worker.shutdown(kill_workers=True)
            raise ChildProcessError("the worker's process died during the call") from error
        self._idle.put(worker)
        return result

    def close(self) -> None:
        """End every process, and any call in it."""
        for worker in self._all:
            worker.shutdown(kill_workers=True)

    def _started(self, task: Any) -> Any:
        """The task is sent once without being run, so that its imports do not count towards the timeout."""
        worker = ProcessPoolExecutor(1, env={name: os.environ.get(name, self._threads) for name in THREAD_VARIABLES})
        self._all.append(worker)
        worker.submit(len, task).result()
        return worker
