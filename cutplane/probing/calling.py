"""Calling the check through joblib, so that no result is lost."""

import copy
import os
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import joblib

from cutplane.arrays import Floats
from cutplane.probing.calls import Calls
from cutplane.probing.outputs import Outputs
from cutplane.probing.specs import Call, judged, reason_of, unpacked
from cutplane.threads import joblib_streams

Check = Callable[[Floats], Any]
Answer = Outputs | bool | BaseException


class Caller(NamedTuple):
    """The check, and how to call it."""

    check: Check
    names: tuple[str, ...]
    n_jobs: int | None
    on_error: str

    def call_all(self, points: Floats, calls: Calls, count: Callable[[Any], Any]) -> None:
        """Keep each result as it comes. After an error no call starts, and it is raised once the others are kept."""
        errors: list[BaseException] = []

        def tasks(some: Floats) -> Iterator[Any]:
            for point in some:
                if not errors:
                    yield joblib.delayed(_attempt)(self.check, point, os.getpid())

        if joblib_streams():
            return_as, at_once = "generator_unordered", max(1, len(points))
        else:  # results come only when all are done
            return_as, at_once = "list", joblib.effective_n_jobs(self.n_jobs)
        for start in range(0, len(points), at_once):
            parallel = joblib.Parallel(self.n_jobs, return_as=return_as, batch_size=1, pre_dispatch="n_jobs")
            for point, answer in parallel(tasks(points[start : start + at_once])):
                error = self._keep(point, count(answer), calls)
                if error is not None:
                    errors.append(error)
            if errors:
                raise errors[0]
        calls.order_latest(points)

    def _keep(self, point: Floats, answer: Answer, calls: Calls) -> BaseException | None:
        """Record a call, and return the error that ends the run, if any."""
        outputs = answer if isinstance(answer, dict) else {}
        if isinstance(answer, KeyboardInterrupt | SystemExit):  # no fault of the point's
            return answer
        if isinstance(answer, BaseException):
            failure = answer
        else:
            try:
                accepted = judged(answer, calls.specs)
            except (TypeError, ValueError) as error:
                failure = error
            else:
                calls.add(Call(point, accepted, outputs))
                return None
        calls.add(Call(point, False, outputs, reason_of(failure)))
        # While no answer has fitted the specs, they are the likelier fault, and going on would waste every call.
        doubts_specs = failure is not answer and all(call.failure for call in calls.made)
        if self.on_error == "reject" and not doubts_specs:
            return None
        if not doubts_specs:
            failure.add_note('With on_error="reject", a call that fails counts as infeasible, and the run goes on.')
        failure.add_note(
            f"check was called at {dict(zip(self.names, point.tolist(), strict=True))}. A run that resumes from a log "
            "counts this point as infeasible."
        )
        return failure


def _attempt(check: Check, point: Floats, caller: int) -> tuple[Floats, Answer]:
    """An error comes back as a result. If it were raised, joblib would drop the other calls that are under way."""
    try:
        return point, unpacked(check(point.copy()))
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
