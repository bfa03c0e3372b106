"""Choosing which class to put inside a region."""

from collections.abc import Callable

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.region.form import Form
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule

TRIAL_ROWS = 3000  # to fit each side on
JUDGING_ROWS = 10_000  # and to score it on
TRIAL_TOL = 0.02  # a trial only has to rank the two sides
TRIAL_ROUNDS = 30
TRIAL_HARD_C = 1e4  # stands in for an infinite C, which the worse side may not allow
HELD_OUT = 4  # one row in this many, of each class that has as many
CLEAR_GAIN = 0.05  # in mean recall; less is not worth advising a change of side for

Learn = Callable[[Rows, Settings, StopRule], Form]


def side_scores(rows: Rows, learn: Learn, settings: Settings, stop: StopRule) -> Floats:
    """With each of the two labels inside, the weighted accuracy of a rough fit on rows that it has not seen."""
    trial, judged = _split(rows, np.random.default_rng(settings.seed))
    scores = np.empty(2)
    for inner in range(2):
        right = _tried(trial, judged, inner, learn, settings, stop.share(2 - inner))
        scores[inner] = np.average(right, weights=judged.costs)
    return scores


def does_better_inside(rows: Rows, label: int, rival: Form, learn: Learn, settings: Settings, stop: StopRule) -> bool:
    """Whether a rough fit with this label inside clearly beats ``rival``, a region of the other, in mean recall.

    The rough fit has not seen the rows that judge them, and the rival has, so any bias is against a change.
    """
    trial, judged = _split(rows, np.random.default_rng(settings.seed))
    right = _tried(trial, judged, label, learn, settings, stop)
    gains = right.astype(float) - _is_right(rival, judged, 1 - label)
    shares = judged.copies / np.bincount(judged.labels, judged.copies)[judged.labels]
    by_label = np.bincount(judged.labels, shares * gains)
    standard_error = np.linalg.norm(shares * (gains - by_label[judged.labels])) / 2
    return bool(by_label.mean() > CLEAR_GAIN + standard_error)  # a rare class leaves few rows to judge by


def _tried(trial: Rows, judged: Rows, inner: int, learn: Learn, settings: Settings, stop: StopRule) -> Bools:
    """Whether a rough fit gets each judged row right."""
    C = settings.C if np.isfinite(settings.C) else TRIAL_HARD_C
    rough = settings._replace(C=C, qp_solver="auto", working_set=True)
    form = learn(trial.one_against_rest(inner), rough.with_inside(inner), stop.rough(TRIAL_TOL, TRIAL_ROUNDS))
    return _is_right(form, judged, inner)


def _is_right(form: Form, judged: Rows, inner: int) -> Bools:
    violations = form.violation(judged.X + judged.centre)
    return (violations <= 0) == (judged.labels == inner)


def _split(rows: Rows, rng: np.random.Generator) -> tuple[Rows, Rows]:
    held = np.zeros(len(rows.X), dtype=bool)
    for label in range(2):
        shuffled = rng.permutation(np.flatnonzero(rows.labels == label))
        held[shuffled[HELD_OUT - 1 :: HELD_OUT]] = True
    trial = rows.take(np.flatnonzero(~held)).sample(TRIAL_ROWS, rng)
    both_held = len(np.unique(rows.labels[held])) == 2
    judged = rows.take(np.flatnonzero(held)) if both_held else rows
    return trial, judged.sample(JUDGING_ROWS, rng)
