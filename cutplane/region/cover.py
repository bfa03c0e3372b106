"""The fewest facets that cut off the same points."""

import highspy
import numpy as np

from cutplane.arrays import Bools, Floats, Ints, chunks, highest_scores
from cutplane.region.lp import LinearProgram, checked

SAMPLE = 2000  # points that join the cover problem at a time; the rest are mostly cut off along with them
MILP_ENTRIES = 60_000  # beyond this many (point, facet) incidences the root node alone takes seconds
MILP_NODES = 200  # a limit on nodes, unlike one on time, gives the same answer on every machine


def covering_facets(A: Floats, b: Floats, outside: Floats) -> Ints:
    """Indices of few facets such that each of the points ``outside`` violates at least one."""
    cuts = np.zeros((0, len(A)), dtype=bool)
    chosen = np.zeros(0, dtype=np.int64)
    waiting = np.ones(len(outside), dtype=bool)
    missed = np.flatnonzero(waiting)
    while len(missed):
        sample = missed[:: -(-len(missed) // SAMPLE)]
        waiting[sample] = False
        cuts = np.r_[cuts, _incidence(outside[sample], A, b)]
        chosen = _improve(cuts, _greedy(cuts))
        missed = np.flatnonzero(waiting & (highest_scores(outside, A[chosen], -b[chosen])[0] <= 0))
    return chosen


def _incidence(points: Floats, A: Floats, b: Floats) -> Bools:
    cuts = np.empty((len(points), len(A)), dtype=bool)
    for rows in chunks(len(points), len(A)):
        excess = points[rows] @ A.T - b
        cuts[rows] = (excess > 0) | (excess == excess.max(axis=1, keepdims=True))  # rounding leaves no point out
    return cuts


def _greedy(cuts: Bools) -> Ints:
    """Take the facet that cuts off most of what is left, then drop those that later ones made needless."""
    gains, left, chosen = cuts.sum(axis=0), np.ones(len(cuts), dtype=bool), []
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


def _improve(cuts: Bools, chosen: Ints) -> Ints:
    """Solve the set cover as a MILP, starting from ``chosen``, where it is small enough."""
    if cuts.sum() > MILP_ENTRIES or len(chosen) == 1:
        return chosen
    facets = cuts.shape[1]
    program = LinearProgram(facets, 0.0, 1.0)
    program.configure(mip_max_nodes=MILP_NODES, presolve="on")
    program.add_rows(cuts, lower=1.0)
    checked(program.highs.changeColsIntegrality(facets, program.columns, np.ones(facets, dtype=np.uint8)))
    checked(program.highs.setSolution(facets, program.columns, np.isin(program.columns, chosen).astype(float)))
    program.run(1.0)
    if program.highs.getInfo().primal_solution_status != highspy.kSolutionStatusFeasible:
        return chosen
    found = np.flatnonzero(program.point > 0.5)
    return found if len(found) < len(chosen) else chosen
