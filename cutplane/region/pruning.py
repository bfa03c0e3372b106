"""The ways to shed facets that a fitted polytope does not need."""

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.clock import Deadline
from cutplane.region.classes import class_scores, winners
from cutplane.region.cover import covering_facets
from cutplane.region.polytope import Polytope
from cutplane.region.redundancy import Selection, bounding_facets

MODES = (None, "inactive", "redundant", "cover")
COVER_CANDIDATES = 2000  # up to this many facets, a cover may also use those that decide no training row
PASS_ENTRIES = 2**24  # scores between two looks at the clock


def needed_facets(
    polytope: Polytope, mode: str | None, X: Floats, deciding: Selection, deadline: Deadline
) -> Selection:
    """Apply a pruning mode. ``deciding`` lists the facets that score highest at some training row of ``X``."""
    everything = np.arange(polytope.n_facets)
    if mode is None:
        return Selection(everything)
    if mode == "redundant":
        return bounding_facets(polytope.A, polytope.b, deadline)
    if mode == "inactive" or not deciding.finished:
        return deciding
    outside = []
    active = keep(polytope, deciding.facets)
    for rows in chunks(len(X), active.n_facets, PASS_ENTRIES):
        if not deadline.seconds_left:
            return deciding._replace(finished=False)
        outside.append(X[rows][active._violation(X[rows]) > 0])
    candidates = everything if polytope.n_facets <= COVER_CANDIDATES else deciding.facets
    cover = covering_facets(polytope.A[candidates], polytope.b[candidates], np.concatenate(outside), deadline)
    if cover is None:
        return deciding._replace(finished=False)
    return Selection(candidates[cover], finished=deadline.seconds_left > 0)


def keep_winners(
    covers: list[Polytope], active: list[Polytope], X: Floats, deadline: Deadline
) -> list[Polytope] | None:
    """Add facets to each class's cover until every row's least violated class is as before. None if time runs out."""
    if not deadline.seconds_left:
        return None
    covers = covers.copy()
    before = winners(active, X)
    scores = class_scores(covers, X)
    while len(wrong := np.flatnonzero(scores.argmax(axis=1) != before)):
        if not deadline.seconds_left:
            return None
        row = wrong[0]
        label = scores[row].argmax()
        cover = covers[label]
        whole = active[label]
        facet = [(whole.A @ X[row] - whole.b).argmax()]
        if ((whole.A[facet] == cover.A).all(axis=1) & (cover.b == whole.b[facet])).any():  # a tie, within rounding
            before[row] = label
            continue
        covers[label] = cover._within(whole._subset(np.array(facet)))
        scores[:, [label]] = class_scores([covers[label]], X)
    return covers


def keep(polytope: Polytope, facets: Ints) -> Polytope:
    """Only these facets."""
    if not len(facets):  # the whole space: one inequality that always holds keeps every score finite
        return Polytope(np.zeros((1, polytope.A.shape[1])), [1.0], polytope.feature_names)
    return polytope._subset(facets)
