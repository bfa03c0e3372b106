"""One time limit, shared among the stages of ``fit_table``."""

from typing import Any

from sklearn.base import clone

from cutplane.clock import clock
from cutplane.solver.core.stopping import INSTANT

# Each stage may take this share of the time that is left.
SEARCH_SHARE = 0.3
TRIAL_SHARE = 0.4
FINAL_SHARE = 0.9


class Allowance:
    """The clock starts when it is made."""

    def __init__(self, seconds: float | None) -> None:
        self._end = None if seconds is None else clock.now() + seconds

    def limited(self, estimator: Any, share: float) -> Any:
        """An unfitted copy, with no more than this share of the time."""
        twin = clone(estimator)
        if self._end is None:
            return twin
        seconds = max(share * (self._end - clock.now()), INSTANT)
        return twin.set_params(time_limit=min(seconds, twin.time_limit or seconds))
