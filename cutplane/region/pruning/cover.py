"""The fewest facets that cut off the same points."""

import math

import numpy as np

from cutplane.arrays import Bools, Floats, Ints, chunks, highest_scores
from cutplane.backends.highs import LinearProgram
from cutplane.clock import Deadline

SAMPLE = 2000  # points that join the cover problem at a time; the rest are mostly cut off along with them
MILP_ENTRIES = 60_000  # beyond this many (point, facet) incidences the root node alone takes seconds
MILP_NODES = 200  # a limit on nodes, unlike one on time, gives the same answer on every machine


def covering_facets(A: Floats, b: Floats, outside: Floats, deadline: Deadline) -> Ints | None:
    """Indices of few facets such that each of the points ``outside`` violates at least one. None if time runs out."""
    cuts = np.zeros((0, len(A)), dtype=bool)
    chosen = np.zeros(0, dtype=np.int64)
    waiting = np.ones(len(outside), dtype=bool)
    missed = np.flatnonzero(waiting)
    while len(missed):
        if not deadline.seconds_left:
            return None
        sample = missed[:: math.ceil(len(missed) / SAMPLE)]
        waiting[sample] = False
        cuts = np.r_[cuts, _incidence(outside[sample], A, b)]
        chosen = _improve(cuts, _greedy(cuts), deadline)
        excess, _ = highest_scores(outside, A[chosen], -b[chosen])
        missed = np.flatnonzero(waiting & (excess <= 0))
    return chosen


def _incidence(points: Floats, A: Floats, b: Floats) -> Bools:
    cuts = np.empty((len(points), len(A)), dtype=bool)
    for rows in chunks(len(points), len(A)):
        excess = points[rows] @ A.T - b
        cuts[rows] = (excess > 0) | (excess == excess.max(axis=1, keepdims=True))  # rounding leaves no point out
    return cuts


def _greedy(cuts: Bools) -> Ints:
    """Take the facet that cuts off most of what is left, then drop those that later ones made needless."""
    gains = cuts.sum(axis=0)
    left = np.ones(len(cuts), dtype=bool)
    chosen = []
    while left.any():
        chosen.append(int(gains.argmax()))
        newly = left & cuts[:, chosen[-1]]
        gains -= cuts[newly].sum(axis=0)
        left &= ~newly
    times_cut = cuts[:, chosen].sum(axis=1)
    for facet in chosen.copy():
        if times_cut[cuts[:, facet]].min() > 1:
            chosen.remove(facet)
            times_cut -= cuts[:, facet]
    return np.sort(chosen)


def _improve(cuts: Bools, chosen: Ints, deadline: Deadline) -> Ints:
    """Solve the set cover as a MILP, starting from ``chosen``, where it is small enough."""
    if cuts.sum() > MILP_ENTRIES or len(chosen) == 1:
        return chosen
    facets = cuts.shape[1]
    program = LinearProgram(facets, 0.0, 1.0)
    program.configure(mip_max_nodes=MILP_NODES, presolve="on")
    program.add_rows(cuts, lower=1.0)
    program.make_integer(program.columns)
    program.start_from(np.isin(program.columns, chosen).astype(float))
    program.limit_time(deadline.seconds_left)
    program.run(1.0)
    if not program.has_point:
        return chosen
    found = np.flatnonzero(program.point > 0.5)
    return found if len(found) < len(chosen) else chosen
