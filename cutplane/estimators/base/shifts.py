"""Among more than two classes, each one's scores are shifted for accuracy on the training rows.

A margin is no measure of that where classes overlap: there, the QP's optimum can lose to a constant guess.
"""

import numpy as np

from cutplane.arrays import Floats
from cutplane.estimators.base.labelled import Labelled
from cutplane.region.classes import best_shifts, class_scores, common_shift
from cutplane.region.form import Form
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule

HURRIED_ROWS = 2000  # once time is up, a sample must do
CLEARLY = 2.0  # standard errors
NEGLIGIBLE = 1e-4  # of accuracy
MOST_SCORES = 4 * 10**6  # rows times classes; more would place a shift no better


def judging_rows(data: Labelled, stop: StopRule) -> Rows:
    """The rows that a model's training accuracy is measured on."""
    size = HURRIED_ROWS if stop.expired else max(HURRIED_ROWS, MOST_SCORES // len(data.classes))
    return data.rows.sample(size, np.random.default_rng(0))


def class_shifts(scores: Floats, rows: Rows) -> Floats:
    """What to add to each class's scores. Nothing, if chance explains the gain and a guess is beaten anyway."""
    shifts = best_shifts(scores, rows.labels, rows.costs)
    was_right = scores.argmax(axis=1) == rows.labels
    is_right = (scores + shifts).argmax(axis=1) == rows.labels
    gains = rows.costs * (is_right.astype(float) - was_right)
    noise = np.sqrt(gains**2 @ (1 / np.maximum(rows.copies, 1.0)))
    noise *= CLEARLY + np.sqrt(len(shifts)) / 2  # each shift can fit some noise of its own
    is_clear = gains.sum() > max(noise, NEGLIGIBLE * rows.costs.sum())
    right_cost = np.bincount(rows.labels, rows.costs * was_right).sum()
    beats_guess = right_cost >= np.bincount(rows.labels, rows.costs).max()
    return shifts if is_clear or not beats_guess else np.zeros(len(shifts))


def region_shifts(forms: list[Form], data: Labelled, stop: StopRule) -> Floats:
    """What to take from each region's violation. What they all share makes each region best hold its own class."""
    rows = judging_rows(data, stop)
    scores = class_scores(forms, data.points(rows))
    shifts = class_shifts(scores, rows)
    return shifts + common_shift(scores + shifts, rows.labels, rows.costs)
