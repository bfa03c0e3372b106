"""The search when answers are yes or no: first evenly, and then where the region so far is most likely to be wrong.

Each round's points follow from the calls of the earlier rounds alone, whatever their order within a round. So a run
gives the same region with any n_jobs, and after a resume.
"""

import math
import warnings
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.probing import growth
from cutplane.probing.box import Box, too_few_for_folds
from cutplane.probing.caution import drawn_in
from cutplane.probing.corners import corners_of
from cutplane.probing.findings import Findings, if_few_accepted, without_boundary
from cutplane.probing.specs import Call
from cutplane.region.base import Region

EXPLORING_SHARE = 0.2  # of the calls, which go to a Sobol sample
TRIAL_CALLS = 20  # of that sample, enough to tell whether the box is almost all infeasible
RARE = 0.1  # with less of the sample accepted, the search grows from the start points
GROWING_SHARE = 0.45  # of the remaining calls; the others refine the boundary
GROWING_ROUNDS = 24  # many, since each adapts the step and needs no fit
FEWEST_STEPS = 4  # in a round of growth, below which its share of accepted steps says little
ROUNDS = 8  # of fitting and probing
TESTING_SHARE = 0.25  # of a conservative run's calls, which test the corners of the finished region
POOL = 40  # random points for each one that is probed: the nearest to the boundary
LARGEST_POOL = 10**6
CORNER_SHARE = 0.25  # of a round's calls, which go to optima in random directions
FOLDS = 3  # each costs a fit
MOST_MISSED = 0.5  # of the exploring calls that are accepted or predicted to be; beyond it the region is mostly wrong
DEFAULT_SOLVER = PolytopeSolver(1000.0, n_facets=24)


class VerdictSearch:
    """Chooses the calls by a classifier of their verdicts."""

    def __init__(self, box: Box, solver: Any, conservative: bool, n_calls: int, start: Floats, seed: int) -> None:
        self._box = box
        self._solver = DEFAULT_SOLVER if solver is None else solver
        self._conservative = conservative
        self._n_calls = n_calls
        self._start = {point.tobytes() for point in start}
        self._seed = seed
        self._explored = min(n_calls, len(start) + math.ceil(EXPLORING_SHARE * n_calls))
        self._fitted = n_calls  # the calls after these only test the region
        if conservative:
            self._fitted = max(self._explored, n_calls - int(TESTING_SHARE * n_calls))
        self._tested: Region | None = None

    def round_ends(self, calls: list[Call]) -> list[int]:
        """How many calls have been made by the end of each round. They depend on the first round's answers."""
        growing = self._growth_ends(calls)
        probing = _spaced(growing[-1], self._fitted, ROUNDS)
        testing = _spaced(self._fitted, self._n_calls, ROUNDS)
        return sorted({self._trial_end(calls), *growing, *probing, *testing})

    def next_points(self, calls: list[Call], count: int, rng: np.random.Generator) -> Floats:
        """The points of the round that follows these calls."""
        X, y = _arrays(calls)
        growing = self._growth_ends(calls)
        if y.all() or not y.any() or len(calls) < growing[0]:
            return X[:0]
        if len(calls) < growing[-1]:
            ends = [end for end in growing if end <= len(calls)]
            rates = [fmean(call.accepted for call in calls[first:last]) for first, last in pairwise(ends)]
            return growth.steps_from(X[y], self._box, growth.step_after(rates), count, rng)
        with warnings.catch_warnings(action="ignore"):  # the last fit gives those that matter
            region, box = self._region(calls)
        is_testing = len(calls) >= self._fitted
        n_corners = 2 * count if is_testing else int(CORNER_SHARE * count)
        corners = corners_of(region, box, box.upper - box.lower, n_corners, rng)
        return np.r_[corners, _near_boundary(region, box, count, rng)]

    def result(self, calls: list[Call], rng: np.random.Generator) -> Findings:
        """The region, and how far it can be trusted."""
        X, y = _arrays(calls)
        if y.all() or not y.any():
            return without_boundary(y)
        self._tested = None  # fitted again, so that its warnings are heard
        region, box = self._region(calls)
        predicted = self._held_out(X, y, box, rng)
        is_exploring = _order(calls) < self._growth_ends(calls)[-1]
        notices = if_few_accepted(y) or _doubts(y, predicted, is_exploring)
        last_round = max(_spaced(self._fitted, self._n_calls, ROUNDS)[:-1], default=self._n_calls)
        if self._conservative and not y[_order(calls) >= last_round].all():
            notices.append(
                "The region is not settled: some of its corners still failed in the last round of calls. It was drawn "
                "in again, untested. Raise n_calls, or check each optimum with retreat."
            )
        error = float(np.mean(predicted != y))
        return Findings(region.clip(box.lower, box.upper), error, notices)

    def _trial_end(self, calls: list[Call]) -> int:
        """The end of the first round. It takes in the start points, which a resumed run adds after the logged calls."""
        if not self._start:
            return self._explored
        after_start = [place + 1 for place, call in enumerate(calls) if call.point.tobytes() in self._start]
        planned = min(self._explored, len(self._start) + TRIAL_CALLS)
        return min(self._fitted, max([planned, *after_start]))

    def _growth_ends(self, calls: list[Call]) -> list[int]:
        """The end of the even sample, and of each round of growth if there is to be any."""
        trial_end = self._trial_end(calls)
        trial = calls[:trial_end]
        sampled = [call.accepted for call in trial if call.point.tobytes() not in self._start]
        is_rare = sum(sampled) < RARE * len(sampled)
        if not (self._start and is_rare and any(call.accepted for call in trial)):
            return [max(trial_end, self._explored)]
        steps = int(GROWING_SHARE * (self._fitted - trial_end))
        return _spaced(trial_end, trial_end + steps, min(GROWING_ROUNDS, max(1, steps // FEWEST_STEPS)))

    def _region(self, calls: list[Call]) -> tuple[Region, Box]:
        """The region so far, not yet clipped, and the box that it was fitted in."""
        X, y = _arrays(calls)
        is_test = _order(calls) >= (self._fitted if self._conservative else len(calls))
        is_frozen = is_test.any() and len(set(y[~is_test])) == 2
        if not is_frozen:
            is_test[:] = False
        has_grown = len(self._growth_ends(calls)) > 1
        box = growth.focus_on(X[~is_test], y[~is_test], self._box) if has_grown else self._box
        region = self._tested if is_frozen else None
        if region is None:
            region = self._fit(X[~is_test], y[~is_test], box)
        if is_frozen:
            self._tested = region
        if self._conservative and len(calls) >= self._fitted:
            region = drawn_in(region, box, X, y, is_test)
        return region, box

    def _fit(self, X: Floats, y: Bools, box: Box) -> Region:
        """Calls far beyond a narrowed box would set the solver's scale, and say nothing of the boundary."""
        spans = box.upper - box.lower
        surroundings = Box(box.names, box.lower - spans, box.upper + spans)
        is_near = surroundings.holds(X)
        if len(set(y[is_near])) == 2:
            X, y = X[is_near], y[is_near]
        if too_few_for_folds(self._solver, y):
            return box.fit(DEFAULT_SOLVER, X, y)
        return box.fit(self._solver, X, y)

    def _held_out(self, X: Floats, y: Bools, box: Box, rng: np.random.Generator) -> Bools:
        """Each call's verdict, as predicted by a region that was fitted without it."""
        folds = np.empty(len(y), dtype=int)
        shuffled_by_verdict = np.lexsort((rng.random(len(y)), y))
        folds[shuffled_by_verdict] = np.arange(len(y)) % FOLDS
        predicted = np.empty(len(y), dtype=bool)
        for fold in np.unique(folds):
            held = folds == fold
            if len(set(y[~held])) == 1:
                predicted[held] = y[~held][0]
                continue
            with warnings.catch_warnings(action="ignore"):
                region = self._fit(X[~held], y[~held], box)
            predicted[held] = region.clip(box.lower, box.upper).contains(X[held])
        return predicted


def _doubts(y: Bools, predicted: Bools, is_exploring: Bools) -> list[str]:
    """Calls on the boundary are misjudged even by a good region, so it is judged on those that explored."""
    wrong = (predicted != y)[is_exploring].sum()
    either = (predicted | y)[is_exploring].sum()
    if wrong <= MOST_MISSED * either:
        return []
    return [
        f"The region is not to be trusted: it misjudges {wrong:,} of the {either:,} held-out exploring calls that it "
        "or the check accepts. Raise n_calls, return outputs and give specs, or try solver=PolytopeUnion()."
    ]


def _order(calls: list[Call]) -> Any:
    """The calls' places, sorted by their points."""
    return np.lexsort(np.transpose([call.point for call in calls]))


def _arrays(calls: list[Call]) -> tuple[Floats, Bools]:
    order = _order(calls)
    X = np.array([call.point for call in calls])
    y = np.array([call.accepted for call in calls])
    return X[order], y[order]


def _spaced(first: int, last: int, rounds: int) -> list[int]:
    ends = np.linspace(first, last, rounds + 1).round()
    return np.unique(ends.astype(int)).tolist()


def _near_boundary(region: Region, box: Box, count: int, rng: np.random.Generator) -> Floats:
    """Random points, by their nearness to the boundary."""
    pool_size = max(count, min(POOL * count, LARGEST_POOL))
    pool = box.at(rng.random((pool_size, len(box.names))))
    return pool[np.argsort(np.abs(region.violation(pool)), kind="stable")[:count]]
