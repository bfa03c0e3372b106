"""The first working set. It changes the route to the optimum, not the optimum."""

from collections.abc import Callable

import numpy as np

from cutplane.arrays import Ints, row_dots
from cutplane.clock import Deadline, OutOfTimeError
from cutplane.solver import clusters
from cutplane.solver.loop import Iterate
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.problem import PairProblem
from cutplane.solver.working_set import WorkingSet

CLUSTERS = 64  # enough to outline the region, and few enough to solve in no time
PAIRS_PER_MEMBER = 4


def cold(data: PairData, keys: Ints) -> Iterate:
    """These pairs, with everything at zero."""
    weights = np.zeros((len(data.outer) + 1, data.outer.shape[1]))
    return Iterate(WorkingSet.of(data.shape, keys), weights, np.zeros(len(data.inner)))


def rescaled(data: PairData, earlier: Iterate, ratio: float) -> Iterate:
    """An earlier iterate, for capacities that are ``ratio`` times as large. Full rows stay full."""
    pairs = earlier.pairs.with_multipliers(earlier.pairs.multipliers * ratio)
    weights = data.weights(pairs)
    weights[0] = earlier.weights[0] * ratio**0.5  # about how fast the weights grow with C
    return Iterate(pairs, weights, earlier.prices)


def nearest(problem: PairProblem, rng: np.random.Generator, deadline: Deadline) -> Iterate:
    """Pair each outer row with the nearest inner rows of its shard."""
    data = problem.data
    problem.start_sampling()
    offsets, floors = row_dots(data.inner, data.inner) / 2, np.full(len(data.outer), -np.inf)
    try:
        return cold(data, problem.pricer.best_in_shards(data.outer, offsets, floors, problem.shards, rng, deadline))
    except OutOfTimeError:
        return cold(data, np.zeros(0, dtype=np.int64))


def from_clusters(
    problem: PairProblem, init: str, solve: Callable[[PairData], Iterate], rng: np.random.Generator, deadline: Deadline
) -> Iterate:
    """Solve with one facet a cluster, and deal each cluster's pairs out to its members."""
    data = problem.data
    count = min(CLUSTERS, 1 + len(data.outer) // PAIRS_PER_MEMBER)
    if init == "kmeans":
        groups = clusters.kmeans(data.outer, data.copies, count, rng, deadline)
    else:
        groups = clusters.greedy_cuts(data.outer, data.inner, count, rng, deadline)
    centres = clusters.means(data.outer, data.copies, groups)
    copies, capacity = clusters.sums(data.copies, groups), clusters.sums(data.outer_capacity, groups)
    pairs = solve(PairData(centres, data.inner, copies, capacity, data.inner_capacity)).pairs

    held = np.diff(pairs.starts)[groups]
    members = np.repeat(np.flatnonzero(held), PAIRS_PER_MEMBER)
    dealt = pairs.columns[pairs.starts[groups[members]] + rng.integers(held[members])]
    problem.start_sampling()
    return cold(data, members * len(data.inner) + dealt)
