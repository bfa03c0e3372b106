"""Dropping dead facets: those that keep no training row out.

Such a facet is usually flat, at a score of -1. It changes no verdict, but it gives every row below -1 the same score.
"""

import numpy as np

from cutplane.arrays import Bools, Floats, Ints, highest_scores
from cutplane.clock import Deadline
from cutplane.region.form import Scores
from cutplane.region.pruning.redundancy import Kept

FIRST_ROWS = 256  # most live facets show on a few rows, so blocks start at this size and double
BLOCK_ENTRIES = 2**22  # scores held at once
QUICK_ENTRIES = 2**24  # so many scores take too little time to be worth stopping for


def live_facets(facets: Scores, deciding: Ints, known: Ints, outside: Floats, deadline: Deadline) -> Kept:
    """Those of ``deciding`` that are ``known`` to be live or that a row of ``outside`` violates. All, if none is."""
    if not len(known):
        return Kept(deciding)
    doubtful = np.setdiff1d(deciding, known)
    if len(doubtful) and len(outside):
        dead = _never_violated(facets.take(doubtful), outside, deadline)
        if dead is None:
            return Kept(deciding, finished=False)
        doubtful = doubtful[dead]
    return Kept(np.setdiff1d(deciding, doubtful))


def without_dead(facets: Scores, X: Floats, deadline: Deadline) -> Kept:
    """The same, for facets that have not yet been scored on their training rows."""
    scores, deciding = highest_scores(X, *facets)
    outside = scores > 0
    return live_facets(facets, np.unique(deciding), np.unique(deciding[outside]), X[outside], deadline)


def _never_violated(facets: Scores, X: Floats, deadline: Deadline) -> Bools | None:
    """None if time runs out."""
    weights, biases = facets
    unsettled = np.arange(len(biases))
    if isinstance(X, np.ndarray):
        from_rising = weights.clip(min=0) @ X.max(axis=0)
        from_falling = weights.clip(max=0) @ X.min(axis=0)
        highest_in_box = from_rising + from_falling + biases
        unsettled = np.flatnonzero(highest_in_box > 0)
    dead = np.ones(len(biases), dtype=bool)
    start = 0
    while start < len(X) and len(unsettled):
        if not deadline.seconds_left and len(X) * len(unsettled) > QUICK_ENTRIES:
            return None
        size = min(start + FIRST_ROWS, max(1, BLOCK_ENTRIES // len(unsettled)))
        highest = (X[start : start + size] @ weights[unsettled].T).max(axis=0)
        violated = highest + biases[unsettled] > 0
        dead[unsettled[violated]] = False
        unsettled = unsettled[~violated]
        start += size
    return dead
