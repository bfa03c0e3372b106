"""Where to call: first evenly, and then where the region so far is most likely to be wrong."""

import contextlib
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import qmc
from sklearn.utils import check_random_state

from cutplane.arrays import Bools, Floats
from cutplane.estimators.base.inputs import MOST_ENTRIES, MOST_ROWS
from cutplane.estimators.base.parameters import COUNT, NONE, check_parameters, number
from cutplane.estimators.base.tuning import TunedClassifier
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.files import Where
from cutplane.folding.regions import WithRegions
from cutplane.folding.trace import steps_of
from cutplane.probing.box import Box
from cutplane.probing.calling import Check, call_all
from cutplane.probing.log import Calls
from cutplane.progress import counting_bar
from cutplane.region.base import Region
from cutplane.solver.core.hard_margin import NotSeparableError

EXPLORING_SHARE = 0.2  # of the calls, which go to a Sobol sample
ROUNDS = 8  # of fitting and probing that follow it
POOL = 40  # random points for each one that is probed: the nearest to the boundary
LARGEST_POOL = 10**6
CORNER_SHARE = 0.25  # of a round's calls, which go to optima in random directions
MOST_CORNERS = 100  # in a round; each takes an LP
FEWEST_ANSWERS = 3  # of each kind, below which a solver that cross-validates could not run
DEFAULT_SOLVER = PolytopeSolver(1000.0, n_facets=24)


@dataclass(frozen=True, eq=False)
class LearnedRegion:
    """What :func:`learn_region` found.

    Attributes
    ----------
    region : region or None
        In raw units, and clipped to the bounds. None if every call gave the same answer.
    X : ndarray of shape (n_calls, n_features)
    y : ndarray of bool
        Every call, and whether the check accepted it.
    """

    region: Any
    X: Floats
    y: Bools


def learn_region(
    check: Check,
    bounds: Mapping[str, tuple[float, float]],
    *,
    n_calls: int = 1000,
    solver: Any = None,
    log: Where | None = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> LearnedRegion:
    """Learn where a simulator's answer is True, choosing where to call it.

    The calls crowd around the boundary, so they are no fair sample for ``calibrate``.

    Parameters
    ----------
    check : callable
        Takes a 1-D array in the order of ``bounds``, and returns True or False. An exception in it reaches the caller,
        once the other calls under way are in the log.
    bounds : dict
        Each feature's name, and its ``(low, high)``.
    n_calls : int, default=1000
        How many calls to have in the end, counting those in the log that lie within the bounds.
    solver : estimator, optional
        Any of cutplane's that has a region. It sees each feature from -1 to 1, and True is put inside. The default is
        ``PolytopeSolver(1000, n_facets=24)``.
    log : str or path, optional
        A CSV file to which each result is appended at once. A later run resumes from it.
    n_jobs : int, optional
        Calls to run at once, through joblib.
    random_state : int, RandomState or None, default=0
    """
    if not callable(check):
        raise TypeError(f"check must be a function of one point; got {check!r}.")
    jobs = NONE | number("a whole number other than 0", lambda value: value != 0, int)
    check_parameters({"n_calls": n_calls, "n_jobs": n_jobs}, {"n_calls": COUNT, "n_jobs": jobs})
    box = Box.of(bounds)
    most_calls = min(MOST_ROWS, MOST_ENTRIES // len(box.names))
    if n_calls > most_calls:
        raise ValueError(f"n_calls is {n_calls:,}, and the limit for {len(box.names):,} features is {most_calls:,}.")
    seed = int(check_random_state(random_state).randint(2**31))
    solver = DEFAULT_SOLVER if solver is None else _tried(solver, box)
    calls = Calls(box.names, log)
    beyond = calls.keep_within(box.lower, box.upper)
    if beyond:
        warnings.warn(f"{beyond:,} calls in the log lie outside the bounds. They stay in it, unused.", stacklevel=2)

    ends = np.linspace(math.ceil(EXPLORING_SHARE * n_calls), n_calls, ROUNDS + 1).round().astype(int).tolist()
    with counting_bar(max(0, n_calls - len(calls)), True, "calling") as count:
        for turn, end in enumerate(ends):
            wanted = end - len(calls)
            if wanted <= 0:
                continue
            points = _even_sample(box, seed, end + len(calls))
            if turn and calls.has_both_answers:
                with warnings.catch_warnings(action="ignore"):  # the last fit gives those that matter
                    region = _learned(box, solver, calls)
                rng = np.random.default_rng([seed, turn])
                points = np.r_[_probes(region, box, wanted, rng), points]
            call_all(check, calls.new_among(points)[:wanted], calls, n_jobs, count)

    if not calls.has_both_answers:
        message = (
            f"The check returned {calls.y[0]} for all {len(calls):,} calls, so there is no boundary to learn, and the "
            "region is None. Change the bounds, or raise n_calls."
        )
        warnings.warn(message, stacklevel=2)
        return LearnedRegion(None, calls.X, calls.y)
    return LearnedRegion(_learned(box, solver, calls).clip(box.lower, box.upper), calls.X, calls.y)


def _tried(solver: Any, box: Box) -> Any:
    """Calls are costly, so find out first whether the solver can give a region at all."""
    shares = np.linspace(0, 1, 4 * FEWEST_ANSWERS)[:, None] + np.zeros(len(box.names))
    _, last = steps_of("", solver)[-1]
    if not isinstance(last, WithRegions | TunedClassifier):
        raise TypeError(f"solver must be one of cutplane's estimators that has a region; got {type(last).__name__}.")
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(NotSeparableError):
        box.fit(solver, box.at(shares), shares[:, 0] < 0.5)
    return solver


def _learned(box: Box, solver: Any, calls: Calls) -> Region:
    _, last = steps_of("", solver)[-1]
    if isinstance(last, TunedClassifier) and np.bincount(calls.y).min() < FEWEST_ANSWERS:
        solver = DEFAULT_SOLVER
    return box.fit(solver, calls.X, calls.y)


def _even_sample(box: Box, seed: int, count: int) -> Floats:
    """At least so many of one Sobol sequence's first points."""
    return box.at(qmc.Sobol(len(box.names), rng=seed).random_base2(math.ceil(math.log2(count))))


def _probes(region: Region, box: Box, count: int, rng: np.random.Generator) -> Floats:
    """Corners, which an optimiser would go to, and then random points by their nearness to the boundary."""
    corners = []
    clipped = region.clip(box.lower, box.upper)
    with contextlib.suppress(ValueError):  # the region so far may be empty
        for direction in rng.normal(size=(min(MOST_CORNERS, int(CORNER_SHARE * count)), len(box.names))):
            corners.append(clipped.minimize(direction / (box.upper - box.lower)))
    pool_size = max(count, min(POOL * count, LARGEST_POOL))
    pool = box.at(rng.random((pool_size, len(box.names))))
    nearest = pool[np.argsort(np.abs(region.violation(pool)), kind="stable")[:count]]
    return np.r_[np.reshape(corners, (-1, len(box.names))), nearest]
