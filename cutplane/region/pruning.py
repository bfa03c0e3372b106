"""The ways to shed facets that a fitted polytope does not need."""

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.region.cover import covering_facets
from cutplane.region.polytope import Polytope, largest_excess
from cutplane.region.redundancy import bounding_facets

MODES = (None, "inactive", "redundant", "cover")
COVER_CANDIDATES = 2000  # up to this many facets, a cover may also use those that decide no training row


def prune(polytope: Polytope, mode: str | None, X: Floats, deciding: Ints) -> Polytope:
    """Apply a pruning mode. ``deciding`` lists the facets that score highest at some training row of ``X``."""
    if mode is None:
        return polytope
    if mode == "redundant":
        return _keep(polytope, bounding_facets(polytope.A, polytope.b))
    active = _keep(polytope, deciding)
    if mode == "inactive":
        return active
    candidates = polytope if polytope.n_facets <= COVER_CANDIDATES else active
    return _keep(candidates, covering_facets(candidates.A, candidates.b, X[largest_excess(active, X) > 0]))


def keep_winners(covers: list[Polytope], active: list[Polytope], X: Floats) -> list[Polytope]:
    """Add facets to each class's cover until the least violated class is, for every row, what it was before."""
    winners = np.argmin([largest_excess(region, X) for region in active], axis=0)
    while True:
        now = np.argmin([largest_excess(region, X) for region in covers], axis=0)
        if not len(wrong := np.flatnonzero(now != winners)):
            break
        covers, row = covers.copy(), wrong[0]
        usurper, whole = covers[now[row]], active[now[row]]
        facet = [(whole.A @ X[row] - whole.b).argmax()]
        if ((whole.A[facet] == usurper.A).all(axis=1) & (usurper.b == whole.b[facet])).any():  # a tie, within rounding
            winners[row] = now[row]
            continue
        covers[now[row]] = Polytope(
            np.r_[usurper.A, whole.A[facet]], np.r_[usurper.b, whole.b[facet]], whole.feature_names
        )
    return covers


def _keep(polytope: Polytope, facets: Ints) -> Polytope:
    if not len(facets):  # the whole space: one inequality that always holds keeps every score finite
        return Polytope(np.zeros((1, polytope.A.shape[1])), [1.0], polytope.feature_names)
    return polytope._subset(facets)
