"""Choosing which class to put inside a polytope."""

from collections.abc import Callable

import numpy as np

from cutplane.arrays import Floats
from cutplane.solver.models import facet_scores
from cutplane.solver.rows import Rows
from cutplane.solver.settings import Settings
from cutplane.solver.solution import Fit
from cutplane.solver.stopping import StopRule

TRIAL_ROWS, JUDGING_ROWS = 3000, 10_000  # to fit each side on, and to score it on
TRIAL_TOL, TRIAL_ROUNDS = 0.02, 30
TRIAL_HARD_C = 1e4  # stands in for an infinite C, which the worse side may not allow
HELD_OUT = 4  # one row in this many, of each class that has as many


def side_scores(
    rows: Rows, solve: Callable[[Rows, Settings, StopRule], Fit], settings: Settings, stop: StopRule
) -> Floats:
    """With each of the two labels inside, the weighted accuracy of a rough fit on rows that it has not seen."""
    rng, held = np.random.default_rng(settings.seed), np.zeros(len(rows.X), dtype=bool)
    for label in range(2):
        held[rng.permutation(np.flatnonzero(rows.labels == label))[HELD_OUT - 1 :: HELD_OUT]] = True
    trial = rows.take(np.flatnonzero(~held)).sample(TRIAL_ROWS, rng)
    judged = rows.take(np.flatnonzero(held)) if len(np.unique(rows.labels[held])) == 2 else rows
    judged, scores = judged.sample(JUDGING_ROWS, rng), np.empty(2)
    rough = Settings(settings.C if np.isfinite(settings.C) else TRIAL_HARD_C, settings.init, seed=settings.seed)
    for inner in range(2):
        fit = solve(trial.one_against_rest(inner), rough, stop.share(2 - inner).rough(TRIAL_TOL, TRIAL_ROUNDS))
        inside = facet_scores(fit.outcome.certificate.primal, judged.X)[0] <= 0
        scores[inner] = np.average(inside == (judged.labels == inner), weights=judged.costs)
    return scores
