"""A cheap, inexact search, in which each query sees only one random share of the points."""

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.clock import Deadline
from cutplane.solver.search import LOOP_FEATURES, PIECE_QUERIES, Search
from cutplane.threads import in_parallel

SMALL_SHARD = 4096  # points, up to which one compiled loop beats arranging each shard for a search


def top_in_shards(
    points: Floats,
    offsets: Floats,
    queries: Floats,
    floors: Floats,
    *,
    count: int,
    shards: int,
    compiled: bool,
    rng: np.random.Generator,
    deadline: Deadline,
) -> Ints:
    """Each query's ``count`` best points above its floor, padded with -1."""
    point_order, query_order = rng.permutation(len(points)), rng.permutation(len(queries))
    queries, floors = queries.take(query_order, axis=0), floors[query_order]
    point_ends, query_ends = (np.arange(shards + 1) * len(each) // shards for each in (points, queries))
    ranges = np.column_stack([point_ends[:-1], point_ends[1:]])
    found = np.full((len(queries), count), -1)

    def search(shard: int) -> None:
        mine, theirs = slice(*query_ends[shard : shard + 2]), point_order[slice(*ranges[shard])]
        part = Search(points[theirs], compiled=compiled)
        part.set_offsets(offsets[theirs])
        best = part.top(queries[mine], count, floors[mine], deadline)[1]
        found[mine] = np.where(best >= 0, theirs[best], -1)

    if compiled and points.shape[1] <= LOOP_FEATURES and len(points) <= SMALL_SHARD * shards:
        from cutplane.solver.search.looped import LoopedSearch

        loop, each = LoopedSearch(points, point_order), ranges.repeat(np.diff(query_ends), axis=0)
        loop.set_offsets(offsets)
        scores = floors[:, None].repeat(count, axis=1)
        pieces = chunks(len(queries), 1, PIECE_QUERIES)
        in_parallel(lambda part: loop.fill(queries[part], scores[part], found[part], each[part]), pieces)
    else:
        in_parallel(search, range(shards))
    result = np.empty_like(found)
    result[query_order] = found
    return result
