"""Finding each facet's most violated pairs without storing a table of all of them."""

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.clock import Deadline
from cutplane.solver.core.working_set import found_keys
from cutplane.solver.pairs.data import PairData, PairIterate
from cutplane.solver.search import Searches
from cutplane.solver.search.shards import ShardedSearch

GROWTH = 4  # a facet that fills many inner rows is offered up to this many times as many


class Pricer:
    """Searches the inner rows for the facets."""

    def __init__(self, inner: Floats, searches: Searches, new_pairs: int, rng: np.random.Generator) -> None:
        """A facet is offered up to so many pairs a round."""
        self.searches = searches
        self.search = searches.over(inner)
        self._inner = inner
        self._rng = rng
        self._count = new_pairs

    def price(self, data: PairData, iterate: PairIterate, deadline: Deadline) -> tuple[Ints, Floats]:
        """The keys of violated pairs, and each facet's margin ``min_i u_j·(p_j - n_i) + ξ_i``."""
        pairs = iterate.pairs
        normals = iterate.normals
        own, floors = _levels(data, iterate, normals)
        holding = np.diff(pairs.starts) > 0
        idle = ~holding & ~iterate.weights[1:].any(axis=1)
        highest = np.empty(len(own))
        keys = []
        self.search.set_offsets(iterate.slacks)

        if idle.any():  # facets without weights share one normal
            scores, found = self.search.top(-iterate.weights[:1], self._count)
            highest[idle] = scores[0, 0]
            violated = np.flatnonzero(idle & (floors < scores[0, 0]))
            above_floor = np.where(scores > floors[violated, None], found, -1)
            keys.append(found_keys(data.shape, violated, above_floor))

        shares = np.minimum(1.0, pairs.multipliers / data.inner_capacity[pairs.columns])
        filled = pairs.reduce_rows(np.add, shares, 0.0)  # how many inner rows' capacities each facet takes up
        floors = np.where(holding, floors, -np.inf)
        waiting = np.flatnonzero(~idle)
        count = self._count
        while len(waiting):
            served = (filled[waiting] < count / 2) | (count >= len(self._inner))
            facets = waiting[served]
            waiting = waiting[~served]
            scores, found = self.search.top(normals[facets], count, floors[facets], deadline)
            highest[facets] = scores[:, 0]
            keys.append(found_keys(data.shape, facets, found))
            count = min(GROWTH * count, len(self._inner))
        return np.concatenate(keys), own - highest

    def price_sample(self, data: PairData, iterate: PairIterate, shards: int, deadline: Deadline) -> Ints:
        """The keys of violated pairs, where each facet sees only one random shard of the inner rows."""
        normals = iterate.normals
        _, floors = _levels(data, iterate, normals)
        highest_if_idle = (self._inner @ -iterate.weights[0] - iterate.slacks).max()
        safe = ~iterate.weights[1:].any(axis=1) & (floors >= highest_if_idle)
        facets = np.flatnonzero(~safe)  # with heavy tails, most facets are idle and violate nothing
        found = self.best_in_shards(normals[facets], iterate.slacks, floors[facets], shards, deadline)
        return found_keys(data.shape, facets, found)

    def best_in_shards(self, queries: Floats, offsets: Floats, floors: Floats, shards: int, deadline: Deadline) -> Ints:
        """Each query's best inner rows above its floor, within one of ``shards`` random parts of them."""
        search = ShardedSearch(self._inner, self.searches, shards, self._rng)
        return search.top(offsets, queries, self._count, floors, deadline)


def _levels(data: PairData, iterate: PairIterate, normals: Floats) -> tuple[Floats, Floats]:
    """Each ``u_j·p_j``, and the score above which a pair is worth having: that of the weakest pair in use."""
    own = row_dots(normals, data.outer)
    scores = data.scores(iterate.pairs, normals, iterate.slacks)
    weakest = iterate.pairs.reduce_rows(np.minimum, scores, np.inf)
    return own, np.where(weakest < np.inf, weakest, own - 2)
