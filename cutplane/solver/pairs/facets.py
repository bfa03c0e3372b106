"""From weights to facets: the rule for the biases, and which facet decides each row."""

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.clock import Deadline
from cutplane.solver.core.certificate import Primal, best_shift
from cutplane.solver.pairs.data import PairData
from cutplane.solver.search import Searches


def highest_facets(primal: Primal, X: Floats, searches: Searches, deadline: Deadline) -> tuple[Floats, Ints]:
    """For each row, the largest ``u_j·x + c_j`` and its ``j``."""
    weights = primal.weights[1:]
    offsets = primal.biases[1:] - primal.biases[0]
    # Facets that hold no pair all have the same weights. They are parallel, so one of them hides the rest.
    _, first, counts = np.unique(row_dots(weights, weights), return_index=True, return_counts=True)
    parallel = (weights == weights[first[counts.argmax()]]).all(axis=1)
    innermost = np.where(parallel, offsets, -np.inf).argmax()
    facets = np.sort(np.append(np.flatnonzero(~parallel), innermost))
    search = searches.over(weights[facets] - primal.weights[0])
    search.set_offsets(-offsets[facets])
    scores, found = search.top(X, deadline=deadline)
    return scores[:, 0], facets[found[:, 0]]


def settle_biases(data: PairData, primal: Primal, inner_scores: Floats) -> tuple[Primal, float]:
    """Give every row its least slack, after shifting all facets to the middle of their best positions."""
    inner_loss = 1 + inner_scores
    normals = primal.weights[1:] - primal.weights[0]
    outer_loss = 1 - row_dots(normals, data.outer) - primal.biases[1:]
    shift = best_shift(inner_loss, data.inner_capacity, outer_loss, data.outer_capacity)
    slacks = np.maximum(0.0, np.r_[inner_loss + shift, outer_loss - shift])
    value = primal.norms + float(np.r_[data.inner_capacity, data.outer_capacity] @ slacks)
    biases = np.r_[0.0, primal.biases[1:] + shift]
    return Primal(value, primal.norms, primal.weights, biases, slacks), shift
