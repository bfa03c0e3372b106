"""Rows that Dask holds. The chunks are X's, and the labels and weights are cut to match."""

import math
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.task_spec import DataNode, List, Task, TaskRef

from cutplane.sources import dask_graphs, rows
from cutplane.sources.dask_graphs import Graph, Partitions, new_name
from cutplane.sources.source import FAN_IN, Chunk, T, is_lazy
from cutplane.threads import cores


class DaskSource:
    """A source that is read by whichever Dask scheduler is active."""

    def __init__(self, X: Any, y: Any, weights: Any, groups: Any) -> None:
        columns = {name: values for name, values in (("y", y), ("groups", groups)) if values is not None}
        self._constant = weights if rows.is_constant(weights) else None
        if not rows.is_constant(weights):
            columns["sample_weight"] = weights
        self.template, table = _table(X)
        lazy = {name: _column(values, name) for name, values in columns.items() if is_lazy(values)}
        paired = [name for name, blocks in lazy.items() if _pairs_uncounted(table, blocks)]
        if len(paired) < len(columns):
            to_cut = {name: blocks for name, blocks in lazy.items() if name not in paired}
            lazy |= dask_graphs.counted({"X": table, **to_cut})
            table = lazy.pop("X")
        self.sizes = table.sizes
        self.n_chunks = len(table.keys)
        self._graph = dict(table.graph)
        self._names = list(columns)
        self._keys = [table.keys]
        for name, values in columns.items():
            blocks = lazy[name] if name in paired else _cut_to(table.sizes or [], lazy.get(name, values), name)
            self._graph.update(blocks.graph)
            self._keys.append(blocks.keys)

    def reduce(self, task: Callable[[Chunk], T], combine: Callable[[list[T]], T]) -> T:
        """See :meth:`Source.reduce`."""
        graph, keys = self._applying(task)
        shared = new_name("combiner")
        if len(keys) > 1:
            graph[shared] = DataNode(shared, combine)
        while len(keys) > 1:
            name = new_name("combine")
            groups = [keys[start : start + FAN_IN] for start in range(0, len(keys), FAN_IN)]
            keys = []
            for number, group in enumerate(groups):
                if len(group) == 1:
                    keys.append(group[0])
                    continue
                results = List(*map(TaskRef, group))
                graph[name, number] = Task((name, number), _combine, TaskRef(shared), results)
                keys.append((name, number))
        return dask_graphs.run(graph, keys)[0]

    def _applying(self, task: Callable[[Chunk], Any]) -> tuple[Graph, list[Any]]:
        """A graph that holds ``task`` once, and the key of its result for each chunk."""
        shared = new_name("task")
        name = new_name("chunk")
        graph = {**self._graph, shared: DataNode(shared, task)}
        for number, keys in enumerate(zip(*self._keys, strict=True)):
            size = None if self.sizes is None else self.sizes[number]
            expected = _Expected(size, getattr(self.template, "columns", None), self._names, self._constant)
            arguments = (TaskRef(shared), number, partial(_chunk, expected), *map(TaskRef, keys))
            graph[name, number] = Task((name, number), _apply, *arguments)
        return graph, [(name, number) for number in range(self.n_chunks)]


def _table(X: Any) -> tuple[Any, Partitions]:
    """X's template and blocks."""
    if not is_lazy(X):
        X = rows.as_table(X)
        sizes = rows.chunk_sizes(X.shape[0], rows.rows_per_chunk(X))
        return rows.cut(X, 0, 0), dask_graphs.blocks_in_memory(X, sizes)
    rows.check_table(X)
    if not dask_graphs.is_array(X):
        return X._meta, dask_graphs.blocks_of(X)  # noqa: SLF001 (Dask documents it, and has no other name for it)
    if math.isnan(X.shape[1]):
        raise ValueError("The number of columns of X is unknown. Call X.compute_chunk_sizes() first.")
    return np.empty((0, X.shape[1]), X.dtype), dask_graphs.blocks_of(X)


def _column(values: Any, name: str) -> Partitions:
    rows.check_column(values, name)
    return dask_graphs.blocks_of(values)


def _pairs_uncounted(table: Partitions, column: Partitions) -> bool:
    """Whether to pair block with block. This only saves a read: each pair is checked when it is used."""
    if table.sizes is not None and column.sizes is not None:
        return table.sizes == column.sizes
    return dask_graphs.same_partitions(table, column)


def _cut_to(sizes: list[int], column: Any, name: str) -> Partitions:
    """Blocks of these sizes, from counted blocks or from values in memory."""
    if not isinstance(column, Partitions):
        values = rows.as_column(column, name)
        rows.check_length(len(values), sum(sizes), name)
        column = dask_graphs.blocks_in_memory(values, sizes)
    assert column.sizes is not None
    rows.check_length(sum(column.sizes), sum(sizes), name)
    edges = [0, *accumulate(column.sizes)]
    graph = dict(column.graph)
    cut = new_name("cut")
    for number, (start, stop) in enumerate(pairwise([0, *accumulate(sizes)])):
        first = min(bisect_right(edges, start), len(column.keys)) - 1
        last = max(bisect_right(edges, stop - 1) - 1, first)
        pieces = List(*map(TaskRef, column.keys[first : last + 1]))
        lengths = column.sizes[first : last + 1]
        offset = start - edges[first]
        graph[cut, number] = Task((cut, number), _span, pieces, lengths, offset, stop - start, name)
    return Partitions(graph, [(cut, number) for number in range(len(sizes))], sizes)


def _span(pieces: list[Any], lengths: list[int], start: int, size: int, name: str) -> Any:
    """``size`` values from neighbouring blocks, beginning at ``start`` in the first."""
    parts = []
    for piece, length in zip(pieces, lengths, strict=True):
        _check_unchanged(len(piece), length, f"A chunk of {name}")
        parts.append(rows.cut(piece, max(start, 0), start + size))
        start -= length
    are_indexed = all(isinstance(part, pd.Series) for part in parts)  # the index shows whether they belong to X's rows
    return rows.stacked(parts if are_indexed else [rows.flat(part) for part in parts])


def _check_unchanged(length: int, expected: int, what: str) -> None:
    if length != expected:
        raise ValueError(
            f"{what} has {length:,} rows where {expected:,} were expected. Either the data changed between passes, "
            "or its chunk sizes are declared wrongly. Fit from data that stays the same, such as saved files."
        )


def _is_count(index: pd.Index) -> bool:
    return index.dtype.kind == "i" and bool((np.diff(index) == 1).all())


def _differ(index: pd.Index, other: pd.Index) -> bool:
    """Two that merely count their rows say nothing of them, since each file's count starts again."""
    are_counts = _is_count(index) and _is_count(other)
    return not (are_counts or index.equals(other))


def _paired(X: Any, values: Any, name: str, number: int) -> Any:
    """A chunk's labels or weights, once they are known to belong to its rows."""
    remedy = "Take both from the same frame or array, after any filtering or sorting."
    if len(values) != X.shape[0]:
        raise ValueError(f"Chunk {number} has {X.shape[0]:,} rows of X but {len(values):,} of {name}. {remedy}")
    have_indexes = isinstance(X, rows.PANDAS) and isinstance(values, rows.PANDAS)
    if have_indexes and _differ(X.index, values.index):
        raise ValueError(f"In chunk {number}, X and {name} have different indexes, so their rows may differ. {remedy}")
    return rows.flat(values)


class _Expected(NamedTuple):
    """Of one chunk."""

    size: int | None
    columns: Any  # of a frame, in the order of its template
    names: list[str]  # of the arguments that come with X
    weight: Any  # of every row, if that is one number


def _chunk(expected: _Expected, number: int, X: Any, *values: Any) -> Chunk:
    if expected.size is not None:
        _check_unchanged(X.shape[0], expected.size, f"Chunk {number} of X")
    given = {name: _paired(X, each, name, number) for name, each in zip(expected.names, values, strict=True)}
    weights = given.get("sample_weight", rows.repeated(expected.weight, X.shape[0]))
    X = rows.in_order(X, expected.columns, number)
    return Chunk(number, X, given.get("y"), weights, given.get("groups"))


def _apply(task: Callable[[Chunk], T], number: int, chunk_of: Callable[..., Chunk], *blocks: Any) -> T:
    chunk = chunk_of(number, *blocks)
    with cores.borrowed():  # BLAS's sums depend on its thread count, which differs from worker to worker
        return task(chunk)


def _combine(combine: Callable[[list[T]], T], results: list[T]) -> T:
    with cores.borrowed():
        return combine(list(results))
