"""A cheap, inexact search, in which each query sees only one random share of the points."""

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.solver.search import PIECE_PRODUCTS, Search
from cutplane.solver.threads import in_parallel

SMALL_SHARD = 4096  # points times features, up to which one compiled loop beats arranging each shard for a search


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
) -> Ints:
    """Each query's ``count`` best points above its floor, padded with -1."""
    point_order, query_order = rng.permutation(len(points)), rng.permutation(len(queries))
    points, offsets = points.take(point_order, axis=0), offsets[point_order]
    queries, floors = queries.take(query_order, axis=0), floors[query_order]
    point_ends, query_ends = (np.arange(shards + 1) * len(each) // shards for each in (points, queries))
    found = np.full((len(queries), count), -1)

    def search(shard: int) -> None:
        mine, theirs = slice(*query_ends[shard : shard + 2]), slice(*point_ends[shard : shard + 2])
        part = Search(points[theirs], compiled=compiled)
        part.set_offsets(offsets[theirs])
        best = part.top(queries[mine], count, floors[mine])[1]
        found[mine] = np.where(best >= 0, best + theirs.start, -1)

    if compiled and points.size <= SMALL_SHARD * shards:
        ranges = np.column_stack([point_ends[:-1], point_ends[1:]]).repeat(np.diff(query_ends), axis=0)
        _scan(np.ascontiguousarray(points.T), offsets, queries, floors, ranges, found)
    else:
        in_parallel(search, range(shards))
    result = np.empty_like(found)
    result[query_order] = np.append(point_order, -1)[found]
    return result


def _scan(coordinates: Floats, offsets: Floats, queries: Floats, floors: Floats, ranges: Ints, found: Ints) -> None:
    from cutplane.solver.search.kernels import scan_shards

    scores = floors[:, None].repeat(found.shape[1], axis=1)

    def scan(part: slice) -> None:
        row = np.empty(SMALL_SHARD + 1)
        scan_shards(queries[part], coordinates, offsets, ranges[part], scores[part], found[part], row)

    in_parallel(scan, chunks(len(queries), 4 * SMALL_SHARD, PIECE_PRODUCTS))
