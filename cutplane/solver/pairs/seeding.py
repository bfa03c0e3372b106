"""The first working set. It changes the route to the optimum, not the optimum."""

from collections.abc import Callable

import numpy as np

from cutplane.arrays import row_dots
from cutplane.clock import Deadline, OutOfTimeError
from cutplane.solver.core import clusters
from cutplane.solver.core.working_set import WorkingSet, found_keys, keys_of
from cutplane.solver.pairs.data import PairData, PairIterate
from cutplane.solver.pairs.pricing import Pricer

CLUSTERS = 64  # enough to outline the region, and few enough to solve in no time
PAIRS_PER_MEMBER = 4


def rescaled(data: PairData, earlier: PairIterate, ratio: float) -> PairIterate:
    """An earlier iterate, for capacities that are ``ratio`` times as large. Full rows stay full."""
    pairs = earlier.pairs.with_multipliers(earlier.pairs.multipliers * ratio)
    weights = data.weights(pairs)
    weights[0] = earlier.weights[0] * ratio**0.5  # about how fast the weights grow with C
    return PairIterate(pairs, weights, earlier.slacks)


def nearest(data: PairData, pricer: Pricer, shards: int, deadline: Deadline) -> PairIterate:
    """Pair each outer row with the nearest inner rows of its shard."""
    offsets = row_dots(data.inner, data.inner) / 2
    floors = np.full(len(data.outer), -np.inf)
    try:
        found = pricer.best_in_shards(data.outer, offsets, floors, shards, deadline)
    except OutOfTimeError:
        return data.cold_start()
    return data.cold_start(found_keys(data.shape, np.arange(len(found)), found))


def from_clusters(
    data: PairData, init: str, solve: Callable[[PairData], WorkingSet], rng: np.random.Generator, deadline: Deadline
) -> PairIterate:
    """Solve with one facet a cluster, and deal each cluster's pairs out to its members."""
    count = min(CLUSTERS, 1 + len(data.outer) // PAIRS_PER_MEMBER)
    if init == "kmeans":
        groups = clusters.kmeans(data.outer, data.copies, count, rng, deadline)
    else:
        groups = clusters.greedy_cuts(data.outer, data.inner, count, rng, deadline)
    centres = clusters.means(data.outer, data.copies, groups)
    copies = clusters.sums(data.copies, groups)
    capacity = clusters.sums(data.outer_capacity, groups)
    pairs = solve(PairData(centres, data.inner, copies, capacity, data.inner_capacity))

    held = np.diff(pairs.starts)[groups]
    members = np.repeat(np.flatnonzero(held), PAIRS_PER_MEMBER)
    dealt = pairs.columns[pairs.starts[groups[members]] + rng.integers(held[members])]
    return data.cold_start(keys_of(data.shape, members, dealt))
