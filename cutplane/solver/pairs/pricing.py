"""Finding each facet's most violated pairs without storing a table of all of them."""

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.clock import Deadline
from cutplane.solver.pairs.data import PairData
from cutplane.solver.search import Search
from cutplane.solver.search.shards import top_in_shards
from cutplane.solver.working_set import WorkingSet

MOST_NEW_PAIRS = 8  # a facet leans on about one pair per feature, but more than this a round only slows its QP
GROWTH = 4  # a facet that fills many inner rows is offered up to this many times as many


class Pricer:
    """Searches the inner rows for the facets."""

    def __init__(self, data: PairData, *, compiled: bool) -> None:
        self._inner, self._compiled = data.inner, compiled
        self._search = Search(data.inner, compiled=compiled)
        self.count = min(data.inner.shape[1] + 2, MOST_NEW_PAIRS)

    def price(
        self, data: PairData, pairs: WorkingSet, weights: Floats, slacks: Floats, deadline: Deadline
    ) -> tuple[Ints, Floats]:
        """The keys of violated pairs, and each facet's margin ``min_i u_j·(p_j - n_i) + ξ_i``."""
        normals = weights[1:] - weights[0]
        own, floors = _levels(data, pairs, normals, slacks)
        held, highest, keys = np.diff(pairs.starts), np.empty(len(own)), []
        idle = (held == 0) & ~weights[1:].any(axis=1)
        self._search.set_offsets(slacks)

        if idle.any():  # facets without weights share one normal
            scores, found = self._search.top(-weights[:1], self.count)
            highest[idle] = scores[0, 0]
            waking = np.flatnonzero(idle & (floors < scores[0, 0]))
            keys.append(self._keys(waking, np.where(scores > floors[waking, None], found, -1)))

        filled = pairs.reduce_rows(np.add, np.minimum(1.0, pairs.multipliers / data.inner_capacity[pairs.columns]), 0.0)
        left, count = np.flatnonzero(~idle), self.count
        while len(left):
            served = (filled[left] < count / 2) | (count >= len(self._inner))
            facets, left = left[served], left[~served]
            scores, found = self._search.top(
                normals[facets], count, np.where(held > 0, floors, -np.inf)[facets], deadline
            )
            highest[facets] = scores[:, 0]
            keys.append(self._keys(facets, found))
            count = min(GROWTH * count, len(self._inner))
        return np.concatenate(keys), own - highest

    def price_sample(
        self,
        data: PairData,
        pairs: WorkingSet,
        weights: Floats,
        slacks: Floats,
        shards: int,
        rng: np.random.Generator,
        deadline: Deadline,
    ) -> Ints:
        """The keys of violated pairs, where each facet sees only one random shard of the inner rows."""
        normals = weights[1:] - weights[0]
        floors = _levels(data, pairs, normals, slacks)[1]
        safe = ~weights[1:].any(axis=1) & (floors >= (self._inner @ -weights[0] - slacks).max())
        facets = np.flatnonzero(~safe)  # with heavy tails, most facets are idle and have nothing to fear
        rows, columns = np.divmod(
            self.best_in_shards(normals[facets], slacks, floors[facets], shards, rng, deadline), len(self._inner)
        )
        return facets[rows] * len(self._inner) + columns

    def best_in_shards(
        self,
        queries: Floats,
        offsets: Floats,
        floors: Floats,
        shards: int,
        rng: np.random.Generator,
        deadline: Deadline,
    ) -> Ints:
        """The keys of each query's best pairs above its floor, within one of ``shards`` random parts of the rows."""
        found = top_in_shards(
            self._inner,
            offsets,
            queries,
            floors,
            count=self.count,
            shards=shards,
            compiled=self._compiled,
            rng=rng,
            deadline=deadline,
        )
        return self._keys(np.arange(len(queries)), found)

    def _keys(self, facets: Ints, found: Ints) -> Ints:
        return (facets[:, None] * len(self._inner) + found)[found >= 0]


def _levels(data: PairData, pairs: WorkingSet, normals: Floats, slacks: Floats) -> tuple[Floats, Floats]:
    """Each ``u_j·p_j``, and the score above which a pair is worth having: that of the weakest pair in use."""
    own = row_dots(normals, data.outer)
    weakest = pairs.reduce_rows(np.minimum, data.scores(pairs, normals, slacks), np.inf)
    return own, np.where(weakest < np.inf, weakest, own - 2)
