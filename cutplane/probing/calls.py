"""The calls so far: those of the log, judged by today's specs, and the new ones."""

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.files import Where
from cutplane.probing.box import Box
from cutplane.probing.log import Log
from cutplane.probing.specs import Call, Specs, reason_of


class Calls:
    """Calls within the bounds, in the order in which they were made."""

    def __init__(self, box: Box, specs: Specs | None, path: Where | None) -> None:
        self.specs = specs
        self._size = len(box.names)
        self._log = None if path is None else Log(box.names, path)
        logged = [] if self._log is None else self._resumed(self._log)
        self.made = [call for call in logged if ((box.lower <= call.point) & (call.point <= box.upper)).all()]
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
        self.made.append(call)

    def new_among(self, points: Floats) -> Floats:
        """Those that have not been called, each once, in their order."""
        seen = {call.point.tobytes() for call in self.made}
        fresh = {point.tobytes(): point for point in points if point.tobytes() not in seen}
        return np.reshape(list(fresh.values()), (-1, self._size))

    def order_latest(self, points: Floats) -> None:
        """Calls that ran at once end in any order, so put those at these points back in the order of their starts."""
        places = {point.tobytes(): place for place, point in enumerate(points)}
        first = len(self) - len(points)
        self.made[first:] = sorted(self.made[first:], key=lambda call: places[call.point.tobytes()])

    def _resumed(self, log: Log) -> list[Call]:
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
