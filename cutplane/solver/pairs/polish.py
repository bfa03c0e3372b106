"""A tighter upper bound. With ``w_0`` and the inner slacks fixed, each facet is a QP of its own: solve those."""

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.solver.certificate import Primal
from cutplane.solver.loop import Iterate
from cutplane.solver.pairs.bounds import primal_point
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.pricing import Pricer
from cutplane.solver.reduced.sweeps import FacetSweeps
from cutplane.solver.stopping import StopRule
from cutplane.solver.working_set import WorkingSet

PASSES = 3  # each pass leaves a small part of what the last one left
LEFT_ALONE = 0.15  # the share of the tolerance that may stay in facets which are not worth a visit


def polish(
    data: PairData, iterate: Iterate, keys: Ints, margins: Floats, pricer: Pricer, sweeps: FacetSweeps, stop: StopRule
) -> Primal:
    """Re-solve and re-price the facets that hold the gap."""
    pairs, slacks = iterate.pairs.add(keys), iterate.prices
    weights, margins = iterate.weights.copy(), margins.copy()
    allowance = LEFT_ALONE * stop.tol * float(iterate.pairs.multipliers.sum())
    facets, part = np.arange(len(margins)), data
    for _ in range(PASSES):
        own = np.r_[weights[:1], weights[1 + facets]]
        worst = _holders(_facet_gaps(part, pairs, own, slacks, margins[facets]), allowance)
        if not len(worst) or stop.expired:
            break
        facets, part, own = facets[worst], part.facets(worst), own[np.r_[0, 1 + worst]]
        pairs = sweeps.apart(part, Iterate(pairs.take_rows(worst), own, slacks), stop)
        keys, margins[facets] = pricer.price(part, pairs.drop_idle(), own, slacks, stop)
        weights[1 + facets] = own[1:]
        pairs = pairs.add(keys)
    weights += -(weights[0] + data.copies @ weights[1:]) / (1 + data.copies.sum())  # the same normals, least norm
    return primal_point(data, weights, slacks, margins)


def _facet_gaps(data: PairData, pairs: WorkingSet, weights: Floats, slacks: Floats, margins: Floats) -> Floats:
    """The duality gap of each facet's own QP."""
    normals, pairs = weights[1:] - weights[0], pairs.drop_idle()
    earned = pairs.reduce_rows(np.add, pairs.multipliers * data.scores(pairs, normals, slacks), 0.0)
    earned += pairs.row_sums * (2 - row_dots(normals, data.outer))
    return data.outer_capacity * np.maximum(0.0, 2 - margins) - earned


def _holders(gaps: Floats, allowance: float) -> Ints:
    """All but the smallest gaps, which together stay within the allowance."""
    rising = np.sort(gaps)
    spared = np.searchsorted(np.maximum(rising, 0.0).cumsum(), allowance, side="right")
    return np.flatnonzero(gaps >= rising[spared]) if spared < len(gaps) else np.zeros(0, dtype=np.int64)
