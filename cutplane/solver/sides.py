"""Choosing which class to put inside a region."""

from collections.abc import Callable

import numpy as np

from cutplane.arrays import Floats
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


def side_scores(
    rows: Rows, learn: Callable[[Rows, Settings, StopRule], Form], settings: Settings, stop: StopRule
) -> Floats:
    """With each of the two labels inside, the weighted accuracy of a rough fit on rows that it has not seen."""
    trial, judged = _split(rows, np.random.default_rng(settings.seed))
    C = settings.C if np.isfinite(settings.C) else TRIAL_HARD_C
    rough = settings._replace(C=C, qp_solver="auto", working_set=True)
    scores = np.empty(2)
    for inner in range(2):
        rule = stop.share(2 - inner).rough(TRIAL_TOL, TRIAL_ROUNDS)
        form = learn(trial.one_against_rest(inner), rough.with_inside(inner), rule)
        violations = form.violation(judged.X + judged.centre)
        right = (violations <= 0) == (judged.labels == inner)
        scores[inner] = np.average(right, weights=judged.costs)
    return scores


def _split(rows: Rows, rng: np.random.Generator) -> tuple[Rows, Rows]:
    held = np.zeros(len(rows.X), dtype=bool)
    for label in range(2):
        shuffled = rng.permutation(np.flatnonzero(rows.labels == label))
        held[shuffled[HELD_OUT - 1 :: HELD_OUT]] = True
    trial = rows.take(np.flatnonzero(~held)).sample(TRIAL_ROWS, rng)
    both_held = len(np.unique(rows.labels[held])) == 2
    judged = rows.take(np.flatnonzero(held)) if both_held else rows
    return trial, judged.sample(JUDGING_ROWS, rng)
