"""One fold's walk along a grid of C."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.estimators.path import next_step
from cutplane.estimators.polytope_solver import PolytopeSolver

DECADES = 3  # that the default grid spans
LOWEST_C = {"paper": 1.0, "budget": 0.1}  # the paper's model has a norm for every outer row to outweigh


class Trial(NamedTuple):
    """How one setting did on one fold."""

    score: float
    error: float
    facets: int
    optimal: bool


def default_grid(count: int, n_facets: int | None, outer_per_inner: float) -> list[float]:
    """Giving up the inner class costs in proportion to its size, so the grid rises as that class gets rarer."""
    lowest = LOWEST_C["paper"] * max(1.0, outer_per_inner) if n_facets is None else LOWEST_C["budget"]
    return (lowest * np.logspace(0, DECADES, count) if count > 1 else np.array([lowest * 100])).tolist()


def extension(Cs: Sequence[float], scores: Floats) -> list[float]:
    """Further values of C, if the best of these rising ones is at an end or none is better than another."""
    if scores[0] > scores[1:].max(initial=-np.inf):
        return [Cs[0] / 10, Cs[0] / 10**0.5]
    # Scores on few rows often tie, so one tie at the top does not show that they have stopped rising.
    rising = scores[-1] == scores.max() > scores[:-2].max(initial=-np.inf)
    if rising or np.ptp(scores) == 0:
        return [Cs[-1] * 10**0.5, Cs[-1] * 10]
    return []


def walk(
    solver: PolytopeSolver, Cs: Sequence[float], data: tuple[Floats, Any, Floats], fold: tuple[Ints, Ints], scorer: Any
) -> list[Trial]:
    """Fit a warm-started path on the fold's training rows, and judge each step on its other rows."""
    train, (X, y, weights) = ([part[rows] for part in data] for rows in fold)
    weighting = {} if np.ptp(data[2]) == 0 else {"sample_weight": weights}
    trials = []
    for C in Cs:
        solver, _ = next_step(solver, C, *train)
        error = float(np.average(solver.predict(X) != y, weights=weights))
        score = 1 - error if scorer is None else float(scorer(solver, X, y, **weighting))
        trials.append(
            Trial(score, error, sum(region.n_facets for region in solver._regions()), solver.status_ == "optimal")
        )
    return trials
