"""Polytopes as rules for a person: rounded as far as their rows allow, with the busiest facet first."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.region.classes import class_scores
from cutplane.region.form import Form, Parts, Scores
from cutplane.region.text import annotated, effects

EXACT_DIGITS = 17  # which give back any float
PLAIN_DIGITS = 6  # a rounded number is written with room for these, so that 200 is not 2e+02
CLOSEST_ROWS = 2000  # to a boundary; they nearly always settle the digits, and the others only confirm them


class Counted(NamedTuple):
    """Raw rows."""

    X: Any
    y: Any  # or None


OverRows = Callable[[Callable[[Counted], Any]], list[Any]]  # the result for each chunk of a function that pickles


def rules(regions: Sequence[Parts], over_rows: OverRows) -> list[str]:
    """Each one's text. Rounded, the regions give every row the same verdicts and the same class."""
    features = regions[0].features
    found = over_rows(partial(_survey, regions, 1))
    while len({each.digits for each in found}) > 1:  # what suits one chunk may not suit another that needed fewer
        found = over_rows(partial(_survey, regions, max(each.digits for each in found)))
    digits = found[0].digits
    weights = np.concatenate([parts.form.facets.weights for parts in regions])
    column_effects = effects(np.abs(weights).sum(axis=0), features)
    order = np.argsort(-column_effects, kind="stable")
    texts = []
    for place, parts in enumerate(regions):
        kept_out, own, alone = np.sum([each.counts[place] for each in found], axis=0)
        busiest_first = np.lexsort([-alone, -kept_out])
        of_class = [f" ({count:,} of class {parts.features.label})" if found[0].has_labels else "" for count in own]
        notes = [f"keeps out {kept_out[k]:,}{of_class[k]}, {alone[k]:,} alone" for k in busiest_first]
        facets = _rounded(parts.form.facets, digits).take(busiest_first)
        texts.append(annotated(facets, parts.features, order, notes, max(digits, PLAIN_DIGITS)))
    return texts


class _Found(NamedTuple):
    digits: int
    counts: list[Ints]  # for each region's facets: the rows that they keep out, those of its class, and those alone
    has_labels: bool


def _survey(regions: Sequence[Parts], least: int, rows: Counted) -> _Found:
    points = regions[0].features.points(rows.X)
    known = np.flatnonzero(points.is_known)
    X = points.values if len(known) == len(points.lacking) else points.values[known]
    counts = []
    for parts in regions:
        is_own = np.zeros(len(known))
        if rows.y is not None:
            is_own = np.asarray(rows.y == parts.features.label)[known]
        counts.append(_counts(parts.form.facets, X, is_own))
    digits = _fewest_digits([parts.form.facets for parts in regions], X, least)
    return _Found(digits, counts, rows.y is not None)


def _counts(facets: Scores, X: Floats, is_own: Any) -> Ints:
    counts = np.zeros((3, facets.size))
    for rows in chunks(X.shape[0], facets.size):
        broken = X[rows] @ facets.weights.T + facets.biases > 0
        breaks_one = broken.sum(axis=1) == 1
        counts += np.array([np.ones(len(broken)), is_own[rows], breaks_one]) @ broken
    return counts.astype(np.int64)


def _fewest_digits(polytopes: list[Scores], X: Floats, least: int) -> int:
    scores = class_scores(list(map(Form.polytope, polytopes)), X)
    closest = np.argsort(np.abs(scores).min(axis=1))[:CLOSEST_ROWS]
    tests = [(X[closest], _verdicts(scores[closest])), (X, _verdicts(scores))]
    for digits in range(least, EXACT_DIGITS):
        forms = [Form.polytope(_rounded(facets, digits)) for facets in polytopes]
        if all(np.array_equal(_verdicts(class_scores(forms, rows)), verdicts) for rows, verdicts in tests):
            return digits
    return EXACT_DIGITS


def _verdicts(scores: Floats) -> Ints:
    """Whether each row is in each polytope, and then the class that it is given."""
    return np.c_[scores >= 0, scores.argmax(axis=1)]


def _rounded(facets: Scores, digits: int) -> Scores:
    """Through text, so that these are the numbers that a reader sees."""
    return Scores(*(np.char.mod(f"%.{digits}g", values).astype(np.float64) for values in facets))
