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


def _keep(polytope: Polytope, facets: Ints) -> Polytope:
    if not len(facets):  # the whole space: one inequality that always holds keeps every score finite
        return Polytope(np.zeros((1, polytope.A.shape[1])), [1.0], polytope.feature_names)
    return Polytope(polytope.A[facets], polytope.b[facets], polytope.feature_names)
