"""The time that counts towards a limit. It stands still while kernels are compiled or loaded."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Deadline(Protocol):
    """What long work consults."""

    @property
    def seconds_left(self) -> float:
        """Time until the limit; zero once it has passed."""


class _Never:
    seconds_left = float("inf")


NEVER: Deadline = _Never()


class OutOfTimeError(Exception):
    """Work that is of no use unfinished was given up at the time limit."""


class _Clock:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._stopped_for = 0.0
        self._stopped_at: float | None = None

    def now(self) -> float:
        """Seconds from an arbitrary start."""
        return self._stopped_at or time.perf_counter() - self._stopped_for

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Leave this block out of the count. One thread at a time may be in it."""
        with self._lock:
            earlier = self._stopped_at
            stopped_at = self._stopped_at = self.now()
            try:
                yield
            finally:
                self._stopped_for = time.perf_counter() - stopped_at
                self._stopped_at = earlier

    def after_fork(self) -> None:
        """The thread that had stopped the clock does not exist in a child."""
        self._lock = threading.RLock()
        self._stopped_at = None


clock = _Clock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=clock.after_fork)
