"""A cheap, inexact search, in which each query sees only one random share of the points."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.clock import Deadline
from cutplane.solver.search import PIECE_QUERIES, Searches
from cutplane.solver.search.looped import LoopedSearch
from cutplane.solver.search.thresholds import LOOP_FEATURES, LOOP_SHARD_POINTS
from cutplane.threads import in_parallel


class ShardedSearch(NamedTuple):
    """Deals the points and the queries out to ``shards`` parts, anew for each search."""

    points: Floats
    searches: Searches
    shards: int
    rng: np.random.Generator

    def top(self, offsets: Floats, queries: Floats, count: int, floors: Floats, deadline: Deadline) -> Ints:
        """Each query's ``count`` best points above its floor, padded with -1."""
        point_order = self.rng.permutation(len(self.points))
        query_order = self.rng.permutation(len(queries))
        point_ends = np.arange(self.shards + 1) * len(self.points) // self.shards
        query_ends = np.arange(self.shards + 1) * len(queries) // self.shards
        queries = queries.take(query_order, axis=0)
        floors = floors[query_order]
        found = np.full((len(queries), count), -1)

        def search_shard(shard: int) -> None:
            mine = slice(*query_ends[shard : shard + 2])
            theirs = point_order[slice(*point_ends[shard : shard + 2])]
            search = self.searches.over(self.points[theirs])
            search.set_offsets(offsets[theirs])
            _, best = search.top(queries[mine], count, floors[mine], deadline)
            found[mine] = np.where(best >= 0, theirs[best], -1)

        size, features = self.points.shape
        if self.searches.compiled and features <= LOOP_FEATURES and size <= LOOP_SHARD_POINTS * self.shards:
            loop = LoopedSearch(self.points, point_order)
            loop.set_offsets(offsets)
            shard_ranges = np.c_[point_ends[:-1], point_ends[1:]]
            ranges = shard_ranges.repeat(np.diff(query_ends), axis=0)
            scores = floors[:, None].repeat(count, axis=1)
            pieces = chunks(len(queries), 1, PIECE_QUERIES)
            in_parallel(lambda part: loop.fill(queries[part], scores[part], found[part], ranges[part]), pieces)
        else:
            in_parallel(search_shard, range(self.shards))
        result = np.empty_like(found)
        result[query_order] = found
        return result
