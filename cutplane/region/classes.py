"""A region for each class: a point takes the label of the one that it violates least."""

from collections.abc import Sequence

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.region.form import Form

SWEEPS = 10  # over the classes; two or three are usual
NARROWEST = 1e-9  # in margins: between closer scores, rounding would decide which side a row is on
ROUNDING = 1e-12  # of a sum of weights


def class_scores(forms: Sequence[Form], X: Floats) -> Floats:
    """A column for each class, in which higher is better: its violation, negated."""
    return -np.column_stack([form.violation(X) for form in forms])


def winners(forms: Sequence[Form], X: Floats) -> Ints:
    """Each row's class. A tie goes to the first."""
    return class_scores(forms, X).argmax(axis=1)


def best_shifts(scores: Floats, labels: Ints, weights: Floats) -> Floats:
    """An amount to add to each class's scores, such that no one of them could change to get more weight right.

    One move would give every row to the commonest class, so the result is never worse than that constant guess.
    """
    scores = scores.copy()
    shifts = np.zeros(scores.shape[1])
    leaders = _two_best(scores)
    rows = np.arange(len(scores))
    for _ in range(SWEEPS):
        before = shifts.copy()
        for label in range(len(shifts)):
            rivals = np.where(leaders[:, 0] == label, leaders[:, 1], leaders[:, 0])
            gains = weights * (1.0 * (labels == label) - (labels == rivals))
            shift = _best_cut(scores[rows, rivals] - scores[:, label], gains)
            if shift:
                shifts[label] += shift
                scores[:, label] += shift
                was_leading = (leaders == label).any(axis=1)
                runner_up = scores[rows, leaders[:, 1]]
                changed = was_leading | (scores[:, label] >= runner_up)
                leaders[changed] = _two_best(scores[changed])
        if (shifts == before).all():
            break
    return shifts


def common_shift(scores: Floats, labels: Ints, weights: Floats) -> float:
    """The amount to add to all scores at which their signs best say which rows each class holds. No winner changes."""
    is_own = labels[:, None] == np.arange(scores.shape[1])
    gains = np.where(is_own, weights[:, None], -weights[:, None])
    return _best_cut(-scores.ravel(), gains.ravel())


def _two_best(scores: Floats) -> Ints:
    """The highest column of each row, and then the next."""
    first = scores.argmax(axis=1)
    is_first = np.arange(scores.shape[1]) == first[:, None]
    others = np.where(is_first, -np.inf, scores)
    return np.column_stack([first, others.argmax(axis=1)])


def _best_cut(thresholds: Floats, gains: Floats) -> float:
    """A value midway between two thresholds, below which the gains add up to most; or 0, unless that does worse."""
    order = np.flatnonzero(gains)
    if not len(order):
        return 0.0
    order = order[np.argsort(thresholds[order])]
    rising = thresholds[order]
    edges = np.r_[rising[0] - 1, rising, rising[-1] + 1]
    totals = np.r_[0.0, gains[order].cumsum()]
    totals[np.diff(edges) < NARROWEST] = -np.inf
    rounding = ROUNDING * np.abs(gains).sum()
    if totals[np.searchsorted(thresholds[order], 0.0)] >= totals.max() - rounding:
        return 0.0
    is_best = totals >= totals.max() - rounding
    middles = ((edges[:-1] + edges[1:]) / 2)[is_best]
    return float(middles[np.abs(middles).argmin()])
