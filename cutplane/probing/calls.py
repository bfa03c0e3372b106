"""The calls so far: those of the log, judged by today's specs, and the new ones."""

from collections import Counter

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.files import Where
from cutplane.probing.box import Box
from cutplane.probing.log import Log
from cutplane.probing.specs import Call, Specs, reason_of
from cutplane.probing.starts import Starts

CRASH = "the process ended during this call"


class Calls:
    """Calls within the bounds, in the order in which they were made."""

    def __init__(self, box: Box, specs: Specs | None, path: Where | None) -> None:
        self.box = box
        self.specs = specs
        self._size = len(box.names)
        self._log = None if path is None else Log(box.names, path)
        self._starts = None if self._log is None else Starts(self._log.path, box.names)
        self._lines: Counter[bytes] = Counter()  # of each point
        self._failed: set[bytes] = set()  # the points whose last call gave no answer
        self.crashed: list[Floats] = []  # the points during whose calls the last run died
        self.made: list[Call] = []
        if self._log is not None:
            self._resume(self._log)
        logged = self.made
        self.made = [call for call in logged if box.holds(call.point)]
        self.n_beyond_bounds = len(logged) - len(self.made)

    def __len__(self) -> int:
        return len(self.made)

    @property
    def X(self) -> Floats:
        """The points."""
        return np.reshape([call.point for call in self.made], (-1, self._size))

    @property
    def y(self) -> Bools:
        """The verdicts."""
        return np.array([call.accepted for call in self.made], dtype=bool)

    def add(self, call: Call) -> None:
        """Keep one call, on disk before anything else happens."""
        if self._log is not None:
            self._log.add(call)
        self._note(call)

    def started(self, point: Floats) -> Floats:
        """Note on disk that its call is about to start, and return it."""
        if self._starts is not None:
            self._starts.add(point, self._lines[point.tobytes()])
        return point

    def finish(self) -> None:
        """No call is under way any more."""
        if self._starts is not None:
            self._starts.clear()

    def failed_once(self) -> list[Floats]:
        """The points that gave no answer, and have not had a second try."""
        keys = {key for key in self._failed if self._lines[key] == 1}
        return [call.point for call in self.made if call.point.tobytes() in keys]

    def _note(self, call: Call) -> None:
        """A second try takes the place of the first."""
        key = call.point.tobytes()
        self._lines[key] += 1
        if key in self._failed:
            self.made = [call if each.point.tobytes() == key else each for each in self.made]
            self._failed.remove(key)
        else:
            self.made.append(call)
        if call.failure and not call.outputs:
            self._failed.add(key)

    def _resume(self, log: Log) -> None:
        assert self._starts is not None
        for call in self._judged(log):
            self._note(call)
        if log.was_there:  # or else its user has deleted it, to start afresh
            self.crashed = self._starts.unfinished(self._lines)
        for point in self.crashed:
            self.add(Call(point, False, {}, CRASH))
        self._starts.clear()

    def new_among(self, points: Floats) -> Floats:
        """Those that have not been called, each once, in their order."""
        seen = {call.point.tobytes() for call in self.made}
        fresh = {point.tobytes(): point for point in points if point.tobytes() not in seen}
        return np.reshape(list(fresh.values()), (-1, self._size))

    def order_latest(self, points: Floats) -> None:
        """Calls that ran at once end in any order, so put those at these points back in the order of their starts."""
        places = {point.tobytes(): place for place, point in enumerate(points)}
        first = len(self) - len(points)
        latest = self.made[first:]
        latest.sort(key=lambda call: places[call.point.tobytes()])
        self.made[first:] = latest

    def _judged(self, log: Log) -> list[Call]:
        calls = log.read()
        answered = [call for call in calls if not call.failure]
        if self.specs is None:
            if any(call.outputs for call in answered):
                raise ValueError(f"{log.path} holds outputs, which need limits. Give specs, or another log.")
            return calls
        if not all(call.outputs for call in answered):
            raise ValueError(
                f"{log.path} holds only yes or no for its calls, and no outputs for specs to judge. "
                "Give another log, or resume it without specs."
            )
        calls = [_judged_again(call, self.specs) for call in calls]
        if answered and all(call.failure for call in calls):
            reason = next(call.failure for call in calls if call.outputs)
            raise ValueError(f"No call in {log.path} can be judged by these specs. {reason} Or give another log.")
        return calls


def _judged_again(call: Call, specs: Specs) -> Call:
    """A call that failed only through a mistake in the specs counts again once they are corrected."""
    if not call.outputs:
        return call
    try:
        return Call(call.point, specs.are_met(call.outputs), call.outputs)
    except (TypeError, ValueError) as error:
        return Call(call.point, False, call.outputs, reason_of(error))
