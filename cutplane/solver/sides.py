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
QUICK_SHARE = 1 / 16  # of the rows, for a trial that nobody asked for: it must add little to the fit
FEWEST_QUICK_ROWS = 900  # a fit of so few is over at once
CLEARLY = 2.5  # standard errors by which the other side must win
PROMISING = -0.5  # unless it trails by more, the trial is repeated with other rows held out,
ENOUGH_JUDGED = 900  # until so many have judged

Learn = Callable[[Rows, Settings, StopRule], Form]


def side_scores(rows: Rows, learn: Learn, settings: Settings, stop: StopRule) -> Floats:
    """With each of the two labels inside, the weighted accuracy of a rough fit on rows that it has not seen."""
    trial, judged = _split(rows, TRIAL_ROWS, np.random.default_rng(settings.seed))
    scores = np.empty(2)
    for inner in range(2):
        right = _tried(trial, judged, inner, learn, settings, stop.share(2 - inner))
        scores[inner] = np.average(right, weights=judged.costs)
    return scores


def does_better_inside(rows: Rows, label: int, learn: Learn, settings: Settings, stop: StopRule) -> bool:
    """Whether a quick fit with this label inside beats one with the other, beyond the noise of the rows that judge."""
    size = int(np.clip(QUICK_SHARE * len(rows.X), FEWEST_QUICK_ROWS, TRIAL_ROWS))
    gains = np.zeros(0)
    for turn in range(HELD_OUT):
        trial, judged = _split(rows, size, np.random.default_rng(settings.seed), turn)
        if len(judged.X) == len(rows.X) and turn:  # no rows could be held out, so it would be the same trial
            break
        before = _tried(trial, judged, 1 - label, learn, settings, stop.share(2))
        if not _is_clear(np.tile(judged.costs * ~before, HELD_OUT)):  # not even a perfect fit would win clearly
            return False
        after = _tried(trial, judged, label, learn, settings, stop)
        gains = np.r_[gains, judged.costs * (after.astype(float) - before)]
        is_promising = gains.sum() > PROMISING * np.linalg.norm(gains)
        if _is_clear(gains) or not is_promising or len(gains) >= ENOUGH_JUDGED or stop.expired:
            break
    return _is_clear(gains) and not stop.expired


def _is_clear(gains: Floats) -> bool:
    """A sign test: if neither side were better, each row's gain could as well have been a loss."""
    return bool(gains.sum() > CLEARLY * np.linalg.norm(gains))


def _tried(trial: Rows, judged: Rows, inner: int, learn: Learn, settings: Settings, stop: StopRule) -> Bools:
    """Whether a rough fit gets each judged row right."""
    C = settings.C if np.isfinite(settings.C) else TRIAL_HARD_C
    rough = settings._replace(C=C, qp_solver="auto", working_set=True)
    form = learn(trial.one_against_rest(inner), rough.with_inside(inner), stop.rough(TRIAL_TOL, TRIAL_ROUNDS))
    return _is_right(form, judged, inner)


def _is_right(form: Form, judged: Rows, inner: int) -> Bools:
    violations = form.violation(judged.X + judged.centre)
    return (violations <= 0) == (judged.labels == inner)


def _split(rows: Rows, size: int, rng: np.random.Generator, turn: int = 0) -> tuple[Rows, Rows]:
    held = np.zeros(len(rows.X), dtype=bool)
    for label in range(2):
        shuffled = rng.permutation(np.flatnonzero(rows.labels == label))
        held[shuffled[HELD_OUT - 1 - turn :: HELD_OUT]] = True
    trial = rows.take(np.flatnonzero(~held)).sample(size, rng)
    both_held = len(np.unique(rows.labels[held])) == 2
    judged = rows.take(np.flatnonzero(held)) if both_held else rows
    return trial, judged.sample(JUDGING_ROWS, rng)
