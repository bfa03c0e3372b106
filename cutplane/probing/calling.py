"""Calling the check through joblib, so that no result is lost."""

import copy
import itertools
import os
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import joblib

from cutplane.arrays import Floats
from cutplane.probing.calls import Calls
from cutplane.probing.outputs import Outputs
from cutplane.probing.specs import Call, judged, reason_of, unpacked
from cutplane.probing.workers import Workers
from cutplane.threads import joblib_streams

Check = Callable[[Floats], Any]
Answer = Outputs | bool | BaseException


class Caller:
    """The check, and how to call it. Use it in a ``with`` block, whose end also ends its processes."""

    def __init__(self, check: Check, calls: Calls, n_jobs: int | None, on_error: str, timeout: float | None) -> None:
        self._check = check
        self._calls = calls
        self._on_error = on_error
        self._n_jobs = joblib.effective_n_jobs(n_jobs)
        backend, _ = joblib.parallel.get_active_backend()
        has_processes = self._n_jobs > 1 and isinstance(backend, joblib.parallel.LokyBackend)
        self._workers = Workers(self._n_jobs, timeout) if has_processes or timeout is not None else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._calls.finish()
        if self._workers is not None:
            self._workers.close()

    def call_all(self, points: Floats, count: Callable[[Any], Any]) -> None:
        """Keep each result as it comes. After an error no call starts, and it is raised once the others are kept."""
        errors: list[BaseException] = []
        for point, answer in self._answers(itertools.takewhile(lambda _: not errors, points)):
            error = self._keep(point, count(answer))
            if error is not None:
                errors.append(error)
        if errors:
            raise errors[0]
        self._calls.order_latest(points)

    def try_again(self) -> None:
        """Each call that has failed only once. They run one at a time, so that a crash has one suspect."""
        for point in self._calls.failed_once():
            for _, answer in self._answers(iter([point])):
                self._keep(point, answer)
                if isinstance(answer, KeyboardInterrupt | SystemExit):
                    raise answer

    def _answers(self, points: Iterator[Floats]) -> Iterator[tuple[Floats, Answer]]:
        """As they come. A point is taken only when its call is about to start."""
        attempt: Any = _attempt if self._workers is None else partial(_in_worker, self._workers)
        task = joblib.delayed(attempt)
        tasks = (task(self._check, self._calls.started(point), os.getpid()) for point in points)
        options = {"batch_size": 1, "pre_dispatch": "n_jobs", "backend": self._workers and "threading"}
        if self._workers is not None or joblib_streams():
            yield from joblib.Parallel(self._n_jobs, return_as="generator_unordered", **options)(tasks)
            return
        while some := list(itertools.islice(tasks, self._n_jobs)):  # results come only when all are done
            yield from joblib.Parallel(self._n_jobs, **options)(some)

    def _keep(self, point: Floats, answer: Answer) -> BaseException | None:
        """Record a call, and return the error that ends the run, if any."""
        calls = self._calls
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
        if self._on_error == "reject" and not doubts_specs:
            return None
        if not doubts_specs:
            failure.add_note('With on_error="reject", a call that fails counts as infeasible, and the run goes on.')
        where = calls.box.described(point)
        failure.add_note(f"check was called at {where}. A run that resumes from a log tries this point once more.")
        return failure


def _attempt(check: Check, point: Floats, caller: int) -> tuple[Floats, Answer]:
    """An error comes back as a result. If it were raised, joblib would drop the other calls that are under way."""
    try:
        return point, unpacked(check(point.copy()))
    except BaseException as error:
        return point, error if os.getpid() == caller else _for_another_process(error)


def _in_worker(workers: Workers, check: Check, point: Floats, caller: int) -> tuple[Floats, Answer]:
    try:
        return workers.call(_attempt, check, point, caller)
    except (TimeoutError, ChildProcessError) as error:
        return point, error


def _for_another_process(error: BaseException) -> BaseException:
    """Pickling drops the traceback, and an error that cannot be rebuilt would break the whole pool."""
    trace = "".join(traceback.format_exception(error))
    try:
        copy.deepcopy(error)
    except Exception:
        error = RuntimeError(f"check raised {type(error).__name__}: {error}")
    error.add_note(f"In the worker:\n{trace}")
    return error
