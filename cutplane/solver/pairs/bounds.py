"""Feasible points of the pair QP and of its dual, made from an iterate that is neither."""

import numpy as np

from cutplane.arrays import Floats, row_dots
from cutplane.solver.core.certificate import Dual, Primal, best_scale
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.pairs.data import PairData


def primal_point(data: PairData, weights: Floats, slacks: Floats, margins: Floats) -> Primal:
    """Give each outer row the slack that its margin calls for, after stretching the model as far as pays."""
    norms = data.norms(weights)
    inner_loss = float(data.inner_capacity @ slacks)
    scale = best_scale(norms, inner_loss, margins / 2, 2 * data.outer_capacity)
    weights = scale * weights
    outer_slacks = np.maximum(0.0, 2 - scale * margins)
    normals = weights[1:] - weights[0]
    biases = np.r_[0.0, 1 - outer_slacks - row_dots(normals, data.outer)]
    value = scale**2 * norms + scale * inner_loss + float(data.outer_capacity @ outer_slacks)
    return Primal(value, scale**2 * norms, weights, biases, np.r_[scale * slacks, outer_slacks])


def dual_point(data: PairData, pairs: WorkingSet, slacks: Floats) -> tuple[Dual, float]:
    """The multipliers, shrunk into their capacities.

    Also estimates the optimum, by charging the overloads at the slacks instead. That proves nothing, but its error
    is of second order, so it tells which bound holds the gap.
    """
    pairs = pairs if pairs.multipliers.min(initial=0.0) >= 0 else pairs.drop_idle()
    weights = data.weights(pairs)
    charge = float(slacks @ (pairs.column_sums - data.inner_capacity))
    estimate = 2 * float(pairs.row_sums.sum()) - data.norms(weights) - charge
    pairs, overloads = within_capacity(data, pairs, pairs.column_sums[pairs.columns])
    weights[1:] /= overloads[:, None]
    weights[0] = -data.copies @ weights[1:]
    return Dual(2 * float(pairs.multipliers.sum()) - data.norms(weights), pairs), estimate


def within_capacity(data: PairData, pairs: WorkingSet, loads: Floats) -> tuple[WorkingSet, Floats]:
    """Shrink each facet's multipliers by its worst overload, and give those. Shrinking singly would turn its normal.

    ``loads`` has, for each pair, the load on its inner row.
    """
    overloads = pairs.reduce_rows(np.maximum, loads / data.inner_capacity[pairs.columns], 1.0)
    overloads = np.maximum(overloads, pairs.row_sums / data.outer_capacity)
    return pairs.with_multipliers(pairs.multipliers / overloads[pairs.rows]), overloads
