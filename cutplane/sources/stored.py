"""Batches of rows that are put away once, and read in many passes."""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, Protocol

from cutplane.extras import needs
from cutplane.sources.in_memory import reduce_in_order
from cutplane.sources.source import T


class Store(Protocol):
    """Holds any number of batches outside this process's memory."""

    n_chunks: int

    def add(self, batch: Any) -> None:
        """Put one away, after those before it."""

    def reduce(self, task: Callable[[Any], T], combine: Callable[[list[T]], T]) -> T:
        """As :meth:`Source.reduce`, for the batches."""


@contextmanager
def new_store(scheduler: str | None) -> Iterator[Store]:
    """On the workers of the Dask scheduler at this address, or else in a temporary file. It is emptied at the end."""
    if scheduler is None:
        with tempfile.TemporaryFile(prefix="cutplane-") as file:
            yield _FileStore(file)
        return
    with needs("distributed", "dask"):
        from cutplane.sources.cluster import on_cluster
    with on_cluster(scheduler) as store:
        yield store


class _FileStore:
    """The file has no name, so it is gone however the process ends, and nobody can swap its pickles for others."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._ends = [0]
        self.n_chunks = 0
        self._lock = threading.Lock()

    def add(self, batch: Any) -> None:
        try:
            self._file.seek(self._ends[-1])
            pickle.dump(batch, self._file)
            self._file.flush()
        except OSError as error:
            raise OSError(
                f"Cannot keep a copy of the rows in {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to a folder "
                "with room for them."
            ) from error
        self._ends.append(self._file.tell())
        self.n_chunks += 1

    def reduce(self, task: Callable[[Any], T], combine: Callable[[list[T]], T]) -> T:
        return reduce_in_order(self.n_chunks, lambda number: task(self._batch(number)), combine)

    def _batch(self, number: int) -> Any:
        with self._lock:
            self._file.seek(self._ends[number])
            content = self._file.read(self._ends[number + 1] - self._ends[number])
        return pickle.loads(content)
