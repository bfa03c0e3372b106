"""Fitting one polytope, with or without a facet budget, and choosing which class to put inside."""

import numpy as np

from cutplane.arrays import Floats, Ints, highest_scores
from cutplane.solver.certificate import Primal
from cutplane.solver.groups.fit import fit_groups
from cutplane.solver.pairs.fit import UNCOMPILED_ROWS, fit_pairs
from cutplane.solver.rows import Rows
from cutplane.solver.settings import Settings
from cutplane.solver.solution import PolytopeFit
from cutplane.solver.stopping import StopRule
from cutplane.solver.warm import WarmStart

TRIAL_ROWS, JUDGING_ROWS = 3000, 10_000  # to fit each side on, and to score it on
TRIAL_TOL, TRIAL_ROUNDS = 0.02, 30
HELD_OUT = 4  # one row in this many, of each class that has as many


def fit_polytope(
    rows: Rows, n_facets: int | None, settings: Settings, stop: StopRule, warm: WarmStart | None = None
) -> PolytopeFit:
    """Solve for rows labelled 0 (inner, first) and 1 (outer)."""
    if n_facets is None:
        return fit_pairs(rows, settings, stop, warm)
    fit = fit_groups(rows, np.array([1, min(n_facets, len(rows.X))]), settings, stop, warm)
    return PolytopeFit(fit, *_highest(fit.outcome.certificate.primal, rows.X))


def side_scores(rows: Rows, n_facets: int | None, settings: Settings, stop: StopRule) -> Floats:
    """With each of the two labels inside, the weighted accuracy of a rough fit on rows that it has not seen."""
    rng, held = np.random.default_rng(settings.seed), np.zeros(len(rows.X), dtype=bool)
    for label in range(2):
        held[rng.permutation(np.flatnonzero(rows.labels == label))[HELD_OUT - 1 :: HELD_OUT]] = True
    trial = rows.take(np.flatnonzero(~held)).sample(TRIAL_ROWS, rng)
    judged = rows.take(np.flatnonzero(held)) if len(np.unique(rows.labels[held])) == 2 else rows
    judged, scores = judged.sample(JUDGING_ROWS, rng), np.empty(2)
    qp_solver = "auto" if len(rows.X) > UNCOMPILED_ROWS else settings.qp_solver
    rough = settings._replace(working_set=True, qp_solver=qp_solver)
    for inner in range(2):
        fit = fit_polytope(trial.one_against_rest(inner), n_facets, rough, stop.rough(TRIAL_TOL, TRIAL_ROUNDS)).fit
        inside = _highest(fit.outcome.certificate.primal, judged.X)[0] <= 0
        scores[inner] = np.average(inside == (judged.labels == inner), weights=judged.costs)
    return scores


def _highest(primal: Primal, X: Floats) -> tuple[Floats, Ints]:
    return highest_scores(X, primal.weights[1:] - primal.weights[0], primal.biases[1:] - primal.biases[0])
