"""A store on the workers of a Dask cluster, which need not see this machine's files."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import Client, KilledWorker

from cutplane.sources.source import FAN_IN, T
from cutplane.threads import cores

WAIT_SECONDS = 10  # for a scheduler to answer, and for its first worker


class ClusterStore:
    """See :class:`Store`."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._batches: list[Any] = []
        self.n_chunks = 0

    def add(self, batch: Any) -> None:
        """See :meth:`Store.add`."""
        self._batches += self._client.scatter([pickle.dumps(batch)], hash=False)
        self.n_chunks += 1

    def reduce(self, task: Callable[[Any], T], combine: Callable[[list[T]], T]) -> T:
        """See :meth:`Store.reduce`."""
        results = self._client.map(partial(_apply, task), self._batches, pure=False)
        while len(results) > 1:
            groups = [results[start : start + FAN_IN] for start in range(0, len(results), FAN_IN)]
            results = self._client.map(partial(_combine, combine), groups, pure=False)
        return results[0].result()


@contextmanager
def on_cluster(address: str) -> Iterator[ClusterStore]:
    """The cluster forgets the batches when the client leaves."""
    try:
        client = Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(
            f"No Dask scheduler answers at {address!r}. Start one, or check the address, as in tcp://HOST:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError as error:
            raise OSError(f"The Dask scheduler at {address!r} has no workers. Start some.") from error
        try:
            yield ClusterStore(client)
        except (CancelledError, KilledWorker) as error:
            raise RuntimeError(
                f"The cluster at {address!r} lost some of the rows, as when a worker stops or runs out of memory. "
                "See its logs, and fit again."
            ) from error


def _apply(task: Callable[[Any], T], batch: bytes) -> T:
    with cores.borrowed():  # BLAS's sums depend on its thread count, which differs from worker to worker
        return task(pickle.loads(batch))


def _combine(combine: Callable[[list[T]], T], results: list[T]) -> T:
    with cores.borrowed():
        return combine(list(results)) if len(results) > 1 else results[0]
