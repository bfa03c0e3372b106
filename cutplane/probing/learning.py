"""`learn_region`: checking its arguments, running a search round by round, and saying what happened."""

import contextlib
import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from cutplane.arrays import MOST_ENTRIES, MOST_ROWS, Bools, Floats
from cutplane.estimators.base.parameters import COUNT, FLAG, NONE, RULES, check_parameters, number, one_of
from cutplane.estimators.base.tuning import TunedClassifier
from cutplane.files import Where
from cutplane.folding.regions import HasRegions
from cutplane.folding.trace import steps_of
from cutplane.probing.box import FEWEST_ANSWERS, Box
from cutplane.probing.calling import Caller, Check
from cutplane.probing.calls import Calls
from cutplane.probing.classified import VerdictSearch
from cutplane.probing.explored import exploration
from cutplane.probing.modelled import OutputSearch
from cutplane.probing.outputs import stacked
from cutplane.probing.specs import Specs, judged, unpacked
from cutplane.probing.start import points_of, start_points
from cutplane.progress import counting_bar
from cutplane.solver.core.hard_margin import NotSeparableError

MOST_MODELLED_CALLS = 10_000  # with specs: every output of every call is held in memory, and modelled in each round
ARGUMENTS = {
    "n_calls": COUNT,
    "n_jobs": NONE | number("a whole number other than 0", lambda value: value != 0, int),
    "on_error": one_of("raise", "reject"),
    "conservative": FLAG,
    "timeout": RULES["time_limit"],
    "verbose": NONE | RULES["verbose"],
}


@dataclass(frozen=True, eq=False)
class LearnedRegion:
    """What :func:`learn_region` found. It pickles without its check.

    Attributes
    ----------
    region : region or None
        In raw units, and clipped to the bounds. None if the calls showed no region; a warning says why.
    X : ndarray of shape (n_calls, n_features)
    y : ndarray of bool
        Every call in the order in which it was made, and whether it was accepted.
    outputs : dict or None
        With ``specs``, an array for each output, with a row for each call and NaN where the call gave none. An output
        that is text, or that changes its shape, is an array of objects.
    held_out_error : float
        The share of the calls that were misjudged by a fit that had not seen them. The calls crowd around the boundary,
        so random points are misjudged far less often.
    """

    region: Any
    X: Floats
    y: Bools
    outputs: dict[str, Any] | None = field(default=None, repr=False)
    held_out_error: float = math.nan
    _judge: Callable[[Any], bool] | None = field(default=None, repr=False)

    def accepts(self, x: Any) -> bool:
        """Make one new call at ``x``, and judge it as the others were: a ``check`` for ``minimize`` and ``retreat``.

        ``x`` is an array, a dict or a Series. The call is not logged.
        """
        if self._judge is None:
            raise ValueError(
                "This result has no check, since a pickle or a copy leaves it out. "
                "Call learn_region again with the same log, which needs no new calls."
            )
        return self._judge(x)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_judge": None}


def learn_region(
    check: Check,
    bounds: Mapping[str, tuple[float, float]],
    *,
    n_calls: int = 1000,
    solver: Any = None,
    log: Where | None = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    specs: Mapping[str, tuple[Any, Any]] | None = None,
    start: Any = None,
    on_error: str = "raise",
    conservative: bool = True,
    timeout: float | None = None,
    verbose: bool | None = None,
) -> LearnedRegion:
    """Learn where a simulator's answer is acceptable, choosing where to call it.

    The calls crowd around the boundary, so they are no fair sample for ``calibrate``.

    Parameters
    ----------
    check : callable
        Takes a 1-D array in the order of ``bounds``. It returns True or False or, with ``specs``, a dict of numbers or
        arrays, with up to 16,000 values in all.
    bounds : dict
        Each feature's name, and its ``(low, high)``.
    n_calls : int, default=1000
        How many calls to have in the end, counting those in the log that lie within the bounds. With ``specs``, at
        most 10,000.
    solver : estimator, optional
        Any of cutplane's that has a region. It sees each feature from -1 to 1, and True is put inside. The default
        gives a polytope.
    log : str or path, optional
        A CSV file to which each result is appended at once, with all its outputs. A later run resumes from it, and
        judges the outputs by its own ``specs``. It tries each point that raised, hung or crashed once more.
    n_jobs : int, optional
        Calls to run at once, through joblib.
    random_state : int, RandomState or None, default=0
    specs : dict, optional
        An output's name, and its ``(low, high)``. None is no limit, and a limit may be an array. A call is accepted if
        every named output is finite and within its limits.
    start : dicts, frame or array, optional
        Known points, which are called first. If the box is almost all infeasible, the search grows outwards from them.
    on_error : {"raise", "reject"}, default="raise"
        What an exception in ``check``, or an answer of the wrong type, does. Either way the point is logged as
        infeasible, with the reason. "raise" then stops the run, once the other calls under way are in the log.
        So does "reject" if an answer does not fit ``specs`` before any has, since they may be misspelt.
    conservative : bool, default=True
        Give up some of the feasible set, so that few of the region's corners, where optima lie, are infeasible. No call
        that failed lies inside. False gives the closest outline, most of whose corners stick out.
    timeout : float, optional
        Seconds after which a call is ended, and counts as an error. Calls then run in other processes.
    verbose : bool, optional
        Whether to show a progress bar. By default it shows only on a terminal.
    """
    if not callable(check):
        raise TypeError(f"check must be a function of one point; got {check!r}.")
    given = {"n_calls": n_calls, "n_jobs": n_jobs, "on_error": on_error, "conservative": conservative}
    check_parameters(given | {"verbose": verbose, "timeout": timeout}, ARGUMENTS)
    box = Box.of(bounds)
    limits = None if specs is None else Specs(specs)
    _check_size(n_calls, box, limits)
    known = start_points(start, box, n_calls)
    seed = int(check_random_state(random_state).randint(2**31))
    if solver is not None:
        _try_solver(solver, box)
    calls = Calls(box, limits, log)
    box, unexplored, about_bounds = exploration(calls, known, n_calls, seed)
    _warn([*_on_resuming(calls), *about_bounds])

    search: VerdictSearch | OutputSearch
    if limits is None:
        search = VerdictSearch(box, solver, conservative, n_calls, known, seed)
    else:
        search = OutputSearch(box, solver, conservative, n_calls, known, limits)
    resumed = len(calls)
    left = max(0, n_calls - resumed)
    is_shown = verbose is None or bool(verbose)
    with Caller(check, calls, n_jobs, on_error, timeout) as caller, counting_bar(left, is_shown, "calling") as count:
        caller.try_again()
        call_at = partial(caller.call_all, count=count)
        call_at(calls.new_among(np.r_[known, unexplored])[:left])
        _run_rounds(search, box, calls, call_at, n_calls, seed)

    _warn(_on_finishing(calls, resumed, known))
    result = search.result(calls.made, np.random.default_rng(seed))
    _warn(result.notices)
    outputs = None if limits is None else stacked([call.outputs for call in calls.made])
    judge = partial(_accepts, check, box, limits, on_error)
    return LearnedRegion(result.region, calls.X, calls.y, outputs, result.held_out_error, judge)


def _warn(notices: list[str]) -> None:
    for notice in notices:
        warnings.warn(notice, stacklevel=3)


def _run_rounds(
    search: VerdictSearch | OutputSearch, box: Box, calls: Calls, call_at: Callable[..., None], n_calls: int, seed: int
) -> None:
    """A round that was interrupted is planned again from the calls before it, and so goes on as it would have."""
    turn = 0
    begin = 0
    while begin < n_calls:
        end = next(end for end in search.round_ends(calls.made) if end > begin)
        wanted = end - len(calls)
        if wanted > 0:
            points = box.even_sample(seed, end + len(calls))
            if turn:
                rng = np.random.default_rng([seed, turn])
                points = np.r_[search.next_points(calls.made[:begin], end - begin, rng), points]
            within = np.clip(points, box.lower, box.upper)  # a resumed run would set aside one that rounding put beyond
            call_at(calls.new_among(within)[:wanted])
        turn += 1
        begin = end


def _accepts(check: Check, box: Box, specs: Specs | None, on_error: str, x: Any) -> bool:
    points = points_of(x, box, "x")
    if len(points) != 1:
        raise ValueError(f"x must be one point; got {len(points)}.")
    try:
        return judged(unpacked(check(points[0])), specs)
    except Exception:
        if on_error == "reject":
            return False
        raise


def _on_resuming(calls: Calls) -> list[str]:
    notices = []
    if calls.n_beyond_bounds:
        notices.append(f"{calls.n_beyond_bounds:,} calls in the log lie outside the bounds. They stay in it, unused.")
    for point in calls.crashed:
        notices.append(f"The last run ended during the call at {calls.box.described(point)}. A point gets two tries.")
    return notices


def _on_finishing(calls: Calls, resumed: int, start: Floats) -> list[str]:
    notices = []
    earlier = [call.failure for call in calls.made[:resumed] if call.failure]
    if earlier:
        notices.append(
            f"{len(earlier):,} of the calls in the log failed, and count as infeasible. To try one again, delete its "
            f"lines. The last was {earlier[-1]}"
        )
    failures = [call.failure for call in calls.made[resumed:] if call.failure]
    if failures:
        notices.append(
            f"{len(failures):,} of {len(calls) - resumed:,} calls failed, and count as infeasible. "
            f"The first was {failures[0]}"
        )
    known = {point.tobytes() for point in start}
    verdicts = [call.accepted for call in calls.made if call.point.tobytes() in known]
    if len(verdicts) < len(known):
        notices.append(f"{len(known) - len(verdicts):,} start points were not called: the log is full. Raise n_calls.")
    if verdicts and not any(verdicts):
        notices.append("No start point was accepted. Give one that is known to work.")
    return notices


def _check_size(n_calls: int, box: Box, specs: Specs | None) -> None:
    most_calls = min(MOST_ROWS, MOST_ENTRIES // len(box.names))
    if n_calls > most_calls:
        raise ValueError(f"n_calls is {n_calls:,}, and the limit for {len(box.names):,} features is {most_calls:,}.")
    if specs is not None and n_calls > MOST_MODELLED_CALLS:
        raise ValueError(
            f"n_calls is {n_calls:,}, and the limit with specs is {MOST_MODELLED_CALLS:,}. "
            "Lower it, or return True or False from a check as cheap as that."
        )


def _try_solver(solver: Any, box: Box) -> None:
    """Calls are costly, so find out first whether the solver can give a region at all."""
    along_diagonal = np.linspace(0, 1, 4 * FEWEST_ANSWERS)
    shares = np.outer(along_diagonal, np.ones(len(box.names)))
    _, last = steps_of("", solver)[-1]
    if not isinstance(last, HasRegions | TunedClassifier):
        raise TypeError(f"solver must be one of cutplane's estimators that has a region; got {type(last).__name__}.")
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(NotSeparableError):
        box.fit(solver, box.at(shares), shares[:, 0] < 0.5)
