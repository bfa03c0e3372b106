"""Keeping optima to the range of the training rows. A learned region runs on beyond it, where no row has tested it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from cutplane.arrays import Bools
from cutplane.messages import Message, Setting
from cutplane.region.form import Form, Parts, Scores
from cutplane.region.geometry import shape
from cutplane.region.optimize import levels, ranges
from cutplane.region.optimize.optimum import EmptyError
from cutplane.region.optimize.ranges import Ranges

WITHIN_RANGE = Message(
    " Only the range of the training rows was searched. To look beyond it, pass ", Setting("extrapolate", True), "."
)


def trusted_box(parts: Parts, exempt: Bools | bool = False) -> Ranges:
    """The training range, on each side that no hard limit bounds. A feature that is bounded beyond it has none."""
    features = parts.features
    if features.extent is None:
        return Ranges.unbounded(features.size)
    limits = parts.without_gaps().form.facets.take(parts.held)
    lower, upper = stated_box(limits, features.size)
    lows, highs = features.extent
    exempt = exempt | features.indicators | (lower > highs) | (upper < lows)
    lows = np.where(exempt | np.isfinite(lower), -np.inf, lows)
    highs = np.where(exempt | np.isfinite(upper), np.inf, highs)
    return Ranges(lows, highs)


def stated_box(facets: Scores, size: int) -> Ranges:
    """The bounds that inequalities in one feature alone put on each of so many."""
    lower, upper = shape.box(facets.weights, -facets.biases)
    return Ranges(lower[:size], upper[:size])


def for_optima(parts: Parts, extrapolate: bool, exempt: Bools | bool = False) -> Parts:
    """The region that an optimiser searches. It never chooses a gap."""
    parts = parts.without_gaps()
    return parts if extrapolate else parts.limited(trusted_box(parts, exempt).facets())


@contextmanager
def naming_the_range(whole: Parts, searched: Parts) -> Iterator[None]:
    """If the search finds no point, say that the range may be why."""
    try:
        yield
    except EmptyError as error:
        if searched.form.facets.size == whole.form.facets.size:
            raise
        raise EmptyError(Message(str(error), WITHIN_RANGE)) from None


def largest_box(form: Form, trusted: Ranges | None) -> Ranges:
    """The largest in the region. A feature that had one value in training keeps it, and counts for no volume."""
    if trusted is None or not (trusted.low == trusted.high).any():
        return ranges.largest_box(form)
    constant = trusted.low == trusted.high
    point = np.where(constant, trusted.low, 0.0)
    if constant.all():
        raise ValueError(ranges.FLAT)
    others = ranges.largest_box(levels.holding(form, point, constant))
    box = Ranges(point, point.copy())
    box.low[~constant] = others.low
    box.high[~constant] = others.high
    return box
