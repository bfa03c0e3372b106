"""Calling the check through joblib, so that no result is lost."""

import copy
import os
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import joblib

from cutplane.arrays import Floats
from cutplane.probing.log import Calls
from cutplane.region.optimize.checked import verdict
from cutplane.threads import joblib_streams

Check = Callable[[Floats], Any]


def call_all(check: Check, points: Floats, calls: Calls, n_jobs: int | None, count: Callable[[Any], Any]) -> None:
    """Keep each result as it comes. After an error no call starts, and it is raised once those under way are kept."""
    errors: list[BaseException] = []
    first = len(calls)

    def tasks(some: Floats) -> Iterator[Any]:
        for point in some:
            if not errors:
                yield joblib.delayed(_attempt)(check, point, os.getpid())

    if joblib_streams():
        return_as, at_once = "generator_unordered", max(1, len(points))
    else:  # results come only when all are done
        return_as, at_once = "list", joblib.effective_n_jobs(n_jobs)
    for start in range(0, len(points), at_once):
        parallel = joblib.Parallel(n_jobs, return_as=return_as, batch_size=1, pre_dispatch="n_jobs")
        for point, result in parallel(tasks(points[start : start + at_once])):
            if isinstance(result, BaseException):
                errors.append(result)
            else:
                calls.add(point, count(result))
        if errors:
            raise errors[0]
    calls.sort_from(first)


def _attempt(check: Check, point: Floats, caller: int) -> tuple[Floats, bool | BaseException]:
    """An error comes back as a result. If it were raised, joblib would drop the other calls that are under way."""
    try:
        return point, verdict(check(point.copy()))
    except BaseException as error:
        return point, error if os.getpid() == caller else _for_another_process(error)


def _for_another_process(error: BaseException) -> BaseException:
    """Pickling drops the traceback, and an error that cannot be rebuilt would break the whole pool."""
    trace = "".join(traceback.format_exception(error))
    try:
        copy.deepcopy(error)
    except Exception:
        error = RuntimeError(f"check raised {type(error).__name__}: {error}")
    error.add_note(f"In the worker:\n{trace}")
    return error
