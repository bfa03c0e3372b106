"""One facet's QP by a warm-started active-set method, compiled. ``sweeps`` states the QP.

The facet's unused capacity is one more variable, with no span and no gradient, so that the variables always sum to
the capacity. A Newton step then trades each free variable against the first free one. A free variable is *flat*
while its row's price is negative and *priced* while it is positive; a step ends where one changes state.
"""

import threading
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.jit import kernel, step
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.pairs.sweeps import Sweep

ZERO, FLAT, PRICED = range(3)
TOLERANCE = 1e-11  # on the gradient, whose unit is the margin
PIVOT_FLOOR = 1e-12  # a dependent pair gets this share of its curvature: a long step, which the ratio test ends
FEWEST_BLOCK_PAIRS = 48  # a facet with more pairs is solved a part at a time
MOST_BLOCK_PAIRS = 512
LEAST_PIVOT = 1e-60  # keeps the reciprocal of a zero pivot finite
FULL = 1e-13  # of a capacity; this little left unused is rounding
STEPS_PER_PAIR = 8  # a solve that needs more is cycling
CALL_WORK = 2**21  # pairs times features in one compiled call, between which Ctrl-C is heard


class FacetScratch(NamedTuple):
    """Scratch space for one QP. The first six have an entry per variable, the next four per free variable."""

    spans: Floats  # p - n_i
    values: Floats
    prices: Floats
    penalties: Floats
    gradient: Floats
    states: Ints
    free: Ints
    direction: Floats
    edges: Floats  # its span less the first one's
    factor: Floats  # Cholesky's, with reciprocals on the diagonal
    normal: Floats
    normal_change: Floats  # the direction's sum of spans


class CompiledFacets:
    """Visits facets in compiled code."""

    name = "compiled"

    def __init__(self) -> None:
        self._own = threading.local()

    def visit(self, sweep: Sweep, facets: Ints, stop: StopRule) -> None:
        """Solve each of these facets in turn, until time is up."""
        features = sweep.weights.shape[1]
        if not hasattr(self._own, "block"):
            self._own.block = _scratch(features)
        pairs = 1 + len(sweep.columns) // len(sweep.gains)
        per_call = 1 + CALL_WORK // (pairs * (features + pairs))
        for first in range(0, len(facets), per_call):
            if stop.expired:
                return
            _visit(sweep, facets[first : first + per_call], self._own.block)


def _scratch(features: int) -> FacetScratch:
    size = 1 + min(max(FEWEST_BLOCK_PAIRS, 2 * features), MOST_BLOCK_PAIRS)
    return FacetScratch(
        spans=np.empty((size, features)),
        values=np.empty(size),
        prices=np.empty(size),
        penalties=np.empty(size),
        gradient=np.empty(size),
        states=np.empty(size, dtype=np.int64),
        free=np.empty(size, dtype=np.int64),
        direction=np.empty(size),
        edges=np.empty((size, features)),
        factor=np.empty((size, size)),
        normal=np.empty(features),
        normal_change=np.empty(features),
    )


@step
def _update_gradient(block: FacetScratch, pairs: int, free: int, everywhere: bool) -> None:
    for place in range(pairs if everywhere else free):
        i = place if everywhere else block.free[place]
        total = max(block.prices[i], 0.0) - 2.0
        for axis in range(len(block.normal)):
            total += block.spans[i, axis] * block.normal[axis]
        block.gradient[i] = total if i < pairs else 0.0


@step
def _curvature(block: FacetScratch, i: int) -> float:
    return block.penalties[i] if block.states[i] == PRICED else 0.0


@step
def _extend_factor(block: FacetScratch, factored: int, free: int, step_size: float) -> int:
    """Add the rows from ``factored`` on, up to the first dependent one, and return how many there are now.

    Row 0 is unused: that variable is the one traded against.
    """
    first = block.free[0]
    edges = block.edges
    factor = block.factor
    for row in range(factored, free):
        i = block.free[row]
        for axis in range(edges.shape[1]):
            edges[row, axis] = block.spans[i, axis] - block.spans[first, axis]
        for column in range(1, row + 1):
            entry = 0.0
            for axis in range(edges.shape[1]):
                entry += edges[row, axis] * edges[column, axis]
            entry = step_size * entry + _curvature(block, first) + (_curvature(block, i) if column == row else 0.0)
            rest = entry
            for earlier in range(1, column):
                rest -= factor[row, earlier] * factor[column, earlier]
            if column < row:
                factor[row, column] = rest * factor[column, column]
            else:
                factor[row, row] = 1.0 / np.sqrt(max(rest, PIVOT_FLOOR * entry, LEAST_PIVOT))
                if rest <= PIVOT_FLOOR * entry:
                    return row + 1
    return free


@step
def _newton_direction(block: FacetScratch, free: int) -> None:
    direction = block.direction
    factor = block.factor
    for row in range(1, free):
        rest = block.gradient[block.free[0]] - block.gradient[block.free[row]]
        for column in range(1, row):
            rest -= factor[row, column] * direction[column]
        direction[row] = rest * factor[row, row]
    direction[0] = 0.0
    for row in range(free - 1, 0, -1):
        direction[row] *= factor[row, row]
        for column in range(1, row):
            direction[column] -= factor[row, column] * direction[row]
        direction[0] -= direction[row]


@step
def _slope_and_curvature(block: FacetScratch, free: int, step_size: float) -> tuple[float, float]:
    """Of the objective along the direction. They come from the data, so a floored pivot cannot overshoot."""
    first = block.free[0]
    slope = 0.0
    curvature = _curvature(block, first) * block.direction[0] ** 2
    for axis in range(len(block.normal)):
        block.normal_change[axis] = 0.0
    for row in range(1, free):
        i = block.free[row]
        rate = block.direction[row]
        slope += rate * (block.gradient[i] - block.gradient[first])
        curvature += _curvature(block, i) * rate * rate
        for axis in range(len(block.normal)):
            block.normal_change[axis] += rate * block.edges[row, axis]
    for axis in range(len(block.normal)):
        curvature += step_size * block.normal_change[axis] * block.normal_change[axis]
    return slope, curvature


@step
def _longest_step(block: FacetScratch, free: int, length: float) -> tuple[float, int, int]:
    """Shorten the step to the first change of state. Returns that variable's row, or -1, and its new state."""
    blocker = -1
    state = ZERO
    for row in range(free):
        i = block.free[row]
        rate = block.direction[row]
        if rate < 0 and block.values[i] <= -rate * length:
            length = block.values[i] / -rate
            blocker = row
            state = ZERO
        rate *= block.penalties[i]
        if (rate < 0 if block.states[i] == PRICED else rate > 0) and -block.prices[i] / rate < length:
            length = max(0.0, -block.prices[i] / rate)
            blocker = row
            state = FLAT + PRICED - block.states[i]
    return length, blocker, state


@step
def _move(block: FacetScratch, free: int, length: float, step_size: float) -> None:
    for row in range(free):
        i = block.free[row]
        change = length * block.direction[row]
        block.values[i] = max(0.0, block.values[i] + change)
        block.prices[i] += block.penalties[i] * change
    for axis in range(len(block.normal)):
        block.normal[axis] += length * step_size * block.normal_change[axis]


@step
def _release(block: FacetScratch, i: int, free: int) -> int:
    block.free[free] = i
    block.states[i] = PRICED if block.prices[i] > 0 else FLAT
    return free + 1


@step
def _entering(block: FacetScratch, pairs: int) -> int:
    """The zero variable whose gradient is furthest below the free ones', or -1."""
    entering = -1
    lowest = block.gradient[block.free[0]] - TOLERANCE
    for i in range(pairs + 1):
        if block.gradient[i] < lowest and block.states[i] == ZERO:
            entering = i
            lowest = block.gradient[i]
    return entering


@step
def _solve(block: FacetScratch, pairs: int, step_size: float) -> float:
    """Minimise, and return the gain."""
    free = 0
    factored = 1
    gain = 0.0
    for i in range(pairs, -1, -1):
        block.states[i] = ZERO
        if block.values[i] > 0:
            free = _release(block, i, free)
    stationary = False
    for _ in range(STEPS_PER_PAIR * (pairs + 1) if free else 0):
        _update_gradient(block, pairs, free, stationary or free == 1)
        if stationary or free == 1:
            entering = _entering(block, pairs)
            if entering < 0:
                break
            free = _release(block, entering, free)
        factored = _extend_factor(block, factored, free, step_size)
        _newton_direction(block, factored)
        slope, curvature = _slope_and_curvature(block, factored, step_size)
        stationary = factored == free
        if not (slope < 0 and curvature < np.inf):
            continue
        length, row, state = _longest_step(block, factored, -slope / curvature)
        _move(block, factored, length, step_size)
        gain -= length * (slope + length * curvature / 2)
        if row >= 0:
            block.states[block.free[row]] = state
            factored = max(row, 1)
            stationary = False
            if state == ZERO:
                block.values[block.free[row]] = 0.0
                free -= 1
                for later in range(row, free):
                    block.free[later] = block.free[later + 1]
    return gain


@step
def _gather(sweep: Sweep, facet: int, first: int, stride: int, block: FacetScratch) -> int:
    """Copy every ``stride``-th pair of the facet into the block, and return how many."""
    data = sweep.data
    pairs = 0
    unused = sweep.data.outer_capacity[facet]
    for pair in range(sweep.starts[facet], sweep.starts[facet + 1]):
        unused -= sweep.multipliers[pair]
    for pair in range(first, sweep.starts[facet + 1], stride):
        row = sweep.columns[pair]
        block.values[pairs] = sweep.multipliers[pair]
        block.prices[pairs] = sweep.prices[row]
        block.penalties[pairs] = sweep.penalties[row]
        for axis in range(len(block.normal)):
            block.spans[pairs, axis] = data.outer[facet, axis] - data.inner[row, axis]
        pairs += 1
    block.values[pairs] = unused if unused > FULL * data.outer_capacity[facet] else 0.0
    block.prices[pairs] = block.penalties[pairs] = block.gradient[pairs] = 0.0
    for axis in range(len(block.normal)):
        block.spans[pairs, axis] = 0.0
        block.normal[axis] = sweep.weights[facet, axis] - sweep.shared[axis]
    return pairs


@step
def _scatter(
    sweep: Sweep, facet: int, first: int, stride: int, block: FacetScratch, pairs: int, step_size: float
) -> None:
    for i in range(pairs):
        pair = first + i * stride
        sweep.multipliers[pair] = block.values[i]
        sweep.prices[sweep.columns[pair]] = block.prices[i]
    share = sweep.coupling / step_size
    for axis in range(len(block.normal)):
        change = block.normal[axis] - (sweep.weights[facet, axis] - sweep.shared[axis])
        sweep.weights[facet, axis] += (1 - share) * change
        sweep.shared[axis] -= share * change


@kernel
def _visit(sweep: Sweep, facets: Ints, block: FacetScratch) -> None:
    room = len(block.values) - 1
    for facet in facets:
        step_size = 1 / sweep.data.copies[facet] + sweep.coupling
        gain = 0.0
        held = sweep.starts[facet + 1] - sweep.starts[facet]
        parts = 1 if held <= room else (held + room - 1) // room + sweep.extra_parts
        for first in range(sweep.starts[facet], sweep.starts[facet] + parts):
            pairs = _gather(sweep, facet, first, parts, block)
            gain += _solve(block, pairs, step_size)
            _scatter(sweep, facet, first, parts, block, pairs, step_size)
        sweep.gains[facet] = gain
