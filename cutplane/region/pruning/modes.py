"""The ways to shed facets that a fitted polytope does not need."""

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.clock import Deadline
from cutplane.region.classes import class_scores, winners
from cutplane.region.form import Form, Scores
from cutplane.region.pruning.cover import covering_facets
from cutplane.region.pruning.redundancy import Kept, bounding_facets

MODES = (None, "inactive", "redundant", "cover")
COVER_CANDIDATES = 2000  # up to this many facets, a cover may also use those that decide no training row
PASS_ENTRIES = 2**24  # scores between two looks at the clock


def needed_facets(form: Form, mode: str | None, X: Floats, deciding: Kept, deadline: Deadline) -> Kept:
    """Apply a pruning mode. ``deciding`` lists the facets that ``"inactive"`` keeps, or more, for the rows ``X``."""
    A = form.facets.weights
    b = -form.facets.biases
    everything = np.arange(len(b))
    if mode is None:
        return Kept(everything)
    if mode == "redundant":
        return bounding_facets(A, b, deadline)
    if mode == "inactive" or not deciding.finished:
        return deciding
    outside = []
    active = keep(form, deciding.facets)
    for rows in chunks(len(X), active.facets.size, PASS_ENTRIES):
        if not deadline.seconds_left:
            return deciding._replace(finished=False)
        outside.append(X[rows][active.violation(X[rows]) > 0])
    candidates = everything if len(b) <= COVER_CANDIDATES else deciding.facets
    cover = covering_facets(A[candidates], b[candidates], np.concatenate(outside), deadline)
    if cover is None:
        return deciding._replace(finished=False)
    return Kept(candidates[cover], finished=deadline.seconds_left > 0)


def keep_winners(covers: list[Form], active: list[Form], X: Floats, deadline: Deadline) -> list[Form] | None:
    """Add facets to each class's cover until every row's least violated class is as before. None if time runs out."""
    if not len(X):
        return covers
    if not deadline.seconds_left:
        return None
    covers = covers.copy()
    before = winners(active, X)
    scores = class_scores(covers, X)
    while True:
        wrong = np.flatnonzero(scores.argmax(axis=1) != before)
        if not len(wrong):
            return covers
        if not deadline.seconds_left:
            return None
        row = wrong[0]
        label = scores[row].argmax()
        cover = covers[label].facets
        whole = active[label].facets
        facet = whole.take([(whole.weights @ X[row] + whole.biases).argmax()])
        is_same = (cover.weights == facet.weights).all(axis=1) & (cover.biases == facet.biases)
        if is_same.any():  # a tie, within rounding
            before[row] = label
            continue
        covers[label] = covers[label].with_facets(facet)
        scores[:, [label]] = class_scores([covers[label]], X)


def keep(form: Form, facets: Ints) -> Form:
    """Only these facets."""
    if not len(facets):  # the whole space: one inequality that always holds keeps every score finite
        return Form.polytope(Scores.constant(form.features, -1.0))
    return Form.polytope(form.facets.take(facets))
