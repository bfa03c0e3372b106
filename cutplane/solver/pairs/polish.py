"""A tighter upper bound. With ``w_0`` and the inner slacks fixed, each facet is a QP of its own: solve those."""

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.solver.core.certificate import Primal
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.pairs.bounds import primal_point
from cutplane.solver.pairs.data import PairData, PairIterate
from cutplane.solver.pairs.pricing import Pricer
from cutplane.solver.pairs.sweeps import FacetSweeps

PASSES = 3  # each pass leaves a small part of what the last one left
LEFT_ALONE = 0.15  # the share of the tolerance that may stay in facets which are not worth a visit


def polish(
    data: PairData,
    iterate: PairIterate,
    keys: Ints,
    margins: Floats,
    pricer: Pricer,
    sweeps: FacetSweeps,
    stop: StopRule,
) -> Primal:
    """Re-solve and re-price the facets that hold the gap."""
    slacks = iterate.slacks
    weights = iterate.weights.copy()
    margins = margins.copy()
    allowance = LEFT_ALONE * stop.tol * float(iterate.pairs.multipliers.sum())
    facets = np.arange(len(margins))
    part = data
    current = iterate.with_pairs(iterate.pairs.add(keys))
    for _ in range(PASSES):
        worst = _all_but_the_least(_facet_gaps(part, current, margins[facets]), allowance)
        if not len(worst) or stop.expired:
            break
        facets = facets[worst]
        part = part.facets(worst)
        own_weights = weights[np.r_[0, 1 + facets]]
        solved = sweeps.apart(part, PairIterate(current.pairs.take_rows(worst), own_weights, slacks), stop)
        keys, margins[facets] = pricer.price(part, solved.with_pairs(solved.pairs.drop_idle()), stop)
        weights[1 + facets] = solved.weights[1:]
        current = solved.with_pairs(solved.pairs.add(keys))
    mean_weights = (weights[0] + data.copies @ weights[1:]) / (1 + data.copies.sum())
    weights -= mean_weights  # the same normals, least norm
    return primal_point(data, weights, slacks, margins)


def _facet_gaps(data: PairData, iterate: PairIterate, margins: Floats) -> Floats:
    """The duality gap of each facet's own QP."""
    normals = iterate.normals
    pairs = iterate.pairs.drop_idle()
    scores = data.scores(pairs, normals, iterate.slacks)
    earned = pairs.reduce_rows(np.add, pairs.multipliers * scores, 0.0)
    earned += pairs.row_sums * (2 - row_dots(normals, data.outer))
    return data.outer_capacity * np.maximum(0.0, 2 - margins) - earned


def _all_but_the_least(gaps: Floats, allowance: float) -> Ints:
    """Leave out the smallest gaps, for as long as their sum stays within the allowance."""
    rising = np.sort(gaps)
    spared = np.searchsorted(np.maximum(rising, 0.0).cumsum(), allowance, side="right")
    if spared == len(gaps):
        return np.zeros(0, dtype=np.int64)
    return np.flatnonzero(gaps >= rising[spared])
