"""Rows that this process can reach: arrays, memory maps and pandas frames."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cutplane.sources import rows
from cutplane.sources.source import FAN_IN, Chunk, T
from cutplane.threads import cores, in_parallel

CHUNKS_PER_THREAD = 16  # in one batch: threads seldom wait for its last chunk, and few results are held


class ArraySource:
    """A source that is cut by size alone, and read on cutplane's threads.

    With ``order``, the rows are ``X[order]``. The other arguments are already in that order.
    """

    def __init__(self, X: Any, y: Any, weights: Any = None, origins: Any = None, order: Any = None) -> None:
        self._X = rows.as_table(X)
        self._order = order
        n_rows = self._X.shape[0] if order is None else len(order)
        if weights is not None and rows.is_constant(weights):
            weights = np.broadcast_to(weights, n_rows)
        self._columns: list[Any] = []
        for name, values in (("y", y), ("sample_weight", weights), ("groups", origins)):
            self._columns.append(None if values is None else rows.as_column(values, name))
            if values is not None:
                rows.check_length(len(self._columns[-1]), n_rows, name)
        self._step = rows.rows_per_chunk(self._X)
        self.template = rows.cut(self._X, 0, 0)
        self.sizes = rows.chunk_sizes(n_rows, self._step)
        self.n_chunks = len(self.sizes)

    def reduce(self, task: Callable[[Chunk], T], combine: Callable[[list[T]], T]) -> T:
        """See :meth:`Source.reduce`."""
        return reduce_in_order(self.n_chunks, lambda number: task(self._chunk(number)), combine)

    def chunks(self) -> Iterator[Chunk]:
        """One after another."""
        return map(self._chunk, range(self.n_chunks))

    def _rows_between(self, start: int, stop: int) -> Any:
        if self._order is None:
            return rows.cut(self._X, start, stop)
        return rows.picked(self._X, self._order[start:stop])

    def _chunk(self, number: int) -> Chunk:
        start = number * self._step
        stop = start + self.sizes[number]
        X = self._rows_between(start, stop)
        columns = (None if values is None else rows.flat(rows.cut(values, start, stop)) for values in self._columns)
        return Chunk(number, X, *columns)


def reduce_in_order(count: int, task: Callable[[int], T], combine: Callable[[list[T]], T]) -> T:
    """As :meth:`Source.reduce`, on cutplane's threads, for a task that takes each chunk's number."""
    levels: list[list[T]] = [[]]
    batch = CHUNKS_PER_THREAD * cores.count
    for first in range(0, count, batch):
        numbers = range(first, min(first + batch, count))
        for result in in_parallel(task, numbers):
            _carry(levels, result, combine)
    rest: list[T] = []
    for level in levels:
        group = level + rest
        rest = [combine(group)] if len(group) > 1 else group
    return rest[0]


def _carry(levels: list[list[T]], result: T, combine: Callable[[list[T]], T]) -> None:
    """Add a result to the lowest level. A full level becomes one result of the next, as in counting."""
    for level in levels:
        level.append(result)
        if len(level) < FAN_IN:
            return
        result = combine(level.copy())
        level.clear()
    levels.append([result])
