"""Dask collections as plain graphs, with a key for each block of rows."""

import math
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import uuid4

import dask.threaded
from dask.base import get_scheduler
from dask.core import toposort
from dask.optimization import cull
from dask.task_spec import DataNode, List, Task, TaskRef

from cutplane.sources import rows

Graph = dict[Any, Any]


class Partitions(NamedTuple):
    """A collection's blocks of rows, from top to bottom."""

    graph: Graph
    keys: list[Any]
    sizes: list[int] | None


def new_name(what: str) -> str:
    """A name that no cluster has a result for."""
    return f"cutplane-{what}-{uuid4().hex}"


def run(graph: Graph, keys: list[Any]) -> list[Any]:
    """Compute these keys on the active scheduler. A cluster's ``get`` releases its work however the call ends."""
    get = get_scheduler() or dask.threaded.get
    return list(get(graph, keys))


def is_array(collection: Any) -> bool:
    return hasattr(collection, "numblocks") and not hasattr(collection, "divisions")


def blocks_of(collection: Any) -> Partitions:
    """The graph is not optimised: that would give X and y each a read of their own from a chunk that they share."""
    delayed = collection.to_delayed(optimize_graph=False)
    if not is_array(collection):
        keys = [block.key for block in delayed]
        return Partitions(cull(dict(delayed[0].dask), keys)[0], keys, None)
    graph = dict(delayed.flat[0].dask)
    grid = delayed.reshape(len(delayed), -1)
    keys = [block.key for block in grid[:, 0]]
    if grid.shape[1] > 1:
        name = new_name("join")
        keys = [(name, number) for number in range(len(grid))]
        for key, row in zip(keys, grid, strict=True):
            blocks = List(*(TaskRef(block.key) for block in row))
            graph[key] = Task(key, rows.side_by_side, blocks)
    is_unknown = math.isnan(collection.shape[0])
    sizes = None if is_unknown else [int(size) for size in collection.chunks[0]]
    return Partitions(cull(graph, keys)[0], keys, sizes)


def blocks_in_memory(values: Any, sizes: list[int]) -> Partitions:
    """Views of an array or a frame."""
    name = new_name("rows")
    graph = {}
    for number, stop in enumerate(accumulate(sizes)):
        block = rows.cut(values, stop - sizes[number], stop)
        graph[name, number] = DataNode((name, number), block)
    return Partitions(graph, list(graph), sizes)


def map_blocks(function: Callable[[int, Any], Any], graph: Graph, keys: list[Any]) -> list[Any]:
    """``function`` of each block's number and rows."""
    shared = new_name("function")
    name = new_name("map")
    tasks = {
        (name, number): Task((name, number), _call, TaskRef(shared), number, TaskRef(key))
        for number, key in enumerate(keys)
    }
    return run({**graph, **tasks, shared: DataNode(shared, function)}, list(tasks))


def _call(function: Callable[[int, Any], Any], number: int, block: Any) -> Any:
    return function(number, block)


def counted(collections: dict[str, Partitions]) -> dict[str, Partitions]:
    """The same with every size known, for one read of those that were not."""
    unknown = {name: blocks for name, blocks in collections.items() if blocks.sizes is None}
    if not unknown:
        return collections
    graph = {key: task for blocks in unknown.values() for key, task in blocks.graph.items()}
    keys = [key for blocks in unknown.values() for key in blocks.keys]
    sizes = dict(zip(keys, map_blocks(_length, graph, keys), strict=True))
    known = {}
    for name, blocks in unknown.items():
        known[name] = blocks._replace(sizes=[sizes[key] for key in blocks.keys])
    return collections | known


def _length(number: int, block: Any) -> int:
    return int(block.shape[0])


def same_partitions(first: Partitions, second: Partitions) -> bool:
    """Whether the blocks of each pair are made from the same inputs, and no two pairs are."""
    if len(first.keys) != len(second.keys):
        return False
    origins = _origins(first)
    return len(set(origins)) == len(origins) and origins == _origins(second)


def _origins(blocks: Partitions) -> list[frozenset[Any]]:
    """For each block, the tasks without inputs that it depends on."""
    _, needs = cull(blocks.graph, blocks.keys)
    inputs = {key: set(others) - {key} for key, others in needs.items()}  # a persisted block names itself
    origins: dict[Any, frozenset[Any]] = {}
    for key in toposort(blocks.graph, dependencies=inputs):
        distinct = {origins[other] for other in inputs[key]} or {frozenset([key])}
        origins[key] = distinct.pop() if len(distinct) == 1 else frozenset().union(*distinct)
    return [origins[key] for key in blocks.keys]
