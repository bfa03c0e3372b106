"""A log that was made within narrower bounds says nothing of the rest of today's."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.probing.box import Box
from cutplane.probing.calls import Calls

EXPLORING_SHARE = 0.3  # of the calls: so many points of the even sample are what new space must get its part of
LEAST_GAP = 0.05  # of a feature's bounds; no more than this beyond the last call is near enough,
GAP_CALLS = 1.5  # nor than this, divided by the number of calls


class Exploration(NamedTuple):
    """What a run does first."""

    box: Box  # in which it goes on
    points: Floats  # to call
    notices: list[str]


def exploration(calls: Calls, start: Floats, n_calls: int, seed: int) -> Exploration:
    """Spend calls on the new space if enough are left, and else keep to the old."""
    box = calls.box
    even = box.even_sample(seed, math.ceil(EXPLORING_SHARE * n_calls))
    todays = {point.tobytes() for point in box.even_sample(seed, n_calls + len(calls))}
    known = {point.tobytes() for point in start}
    others = (point for point in calls.X if point.tobytes() not in known)
    earlier = np.array(list(itertools.takewhile(lambda point: point.tobytes() not in todays, others)))
    if not len(earlier):
        return Exploration(box, even[:0], [])
    old = _reached(box, earlier)
    is_new = ((even < old.lower) | (even > old.upper)).any(axis=1)
    is_narrower = (old.lower > box.lower) | (old.upper < box.upper)
    points = calls.new_among(even[is_new])
    if not is_narrower.any() or (is_new.any() and not len(points)):
        return Exploration(box, even[:0], [])
    ranges = [f"{old.names[k]} from {old.lower[k]:.4g} to {old.upper[k]:.4g}" for k in np.flatnonzero(is_narrower)]
    cause = f"The log's calls reach only {', '.join(ranges)}"
    if 0 < len(points) <= n_calls - len(calls):
        return Exploration(box, points, [f"{cause}, so the next {len(points):,} explore the rest of the bounds."])
    return Exploration(old, even[:0], [f"{cause}, so the region is kept to that. To explore the rest, raise n_calls."])


def _reached(box: Box, X: Floats) -> Box:
    """The bounds, drawn in to the calls wherever those stay well short of them."""
    allowed = max(LEAST_GAP, GAP_CALLS / len(X)) * (box.upper - box.lower)
    lowest, highest = X.min(axis=0), X.max(axis=0)
    varies = lowest < highest
    lower = np.where(varies & (lowest - box.lower > allowed), lowest, box.lower)
    upper = np.where(varies & (box.upper - highest > allowed), highest, box.upper)
    return Box(box.names, lower, upper)
