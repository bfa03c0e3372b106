"""The softened slacks and their gradient, compiled. Rows go by in blocks, so that every loop runs along a vector.

All scores are in units of the temperature.
"""

from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.anneal.lbfgs import Walk, advance_step
from cutplane.solver.core.jit import kernel, step
from cutplane.solver.core.lanes import add_scaled

BLOCK = 128  # rows
Singles = Any  # an array of float32

# Python's own numbers would turn the arithmetic into float64.
ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
FIRST: Any = np.int64(0)  # numba would compile a step anew for each of Python's literals
SECOND: Any = np.int64(1)
NEXT: Any = np.uint32(1)
FAINTEST = np.float32(-24)  # lower exponents count as this one
SQUARINGS = 5
EXP_TERMS = tuple(np.float32(2.0 ** (-SQUARINGS * k) / factorial) for k, factorial in enumerate((1, 1, 2, 6, 24)))
LOG_TERMS = tuple(np.float32(8 / power) for power in (1, 3, 5, 7, 9))


class Blocks(NamedTuple):
    """Each block holds rows of one label. It is scored by ``groups[starts[k] : starts[k + 1]]``, its own first."""

    columns: Singles  # (blocks, features, BLOCK)
    codes: Any  # (blocks, slots, BLOCK), as in a ``Store``
    fractions: Singles  # (blocks, curves, BLOCK)
    shares: Singles  # (blocks, BLOCK); zero where a block is padded
    starts: Ints
    own_counts: Ints
    groups: Ints


class Cooled(NamedTuple):
    """A model, or its gradient. Codes are looked up with the groups along the vector."""

    table: Any  # a line for each group, with an entry for each of the blocks' columns
    by_code: Singles  # a line for each code, with a lane for each group but the first


class Scratch(NamedTuple):
    """For one block: a row of scores for each group, and then an entry for each row."""

    scores: Singles
    level: Singles  # a rival that scores this much is just on the margin
    own_total: Singles
    peak: Singles
    rival_total: Singles
    lanes: Singles  # a line for each row, as in ``Cooled.by_code``


@step
def _exp(x: Any) -> Any:
    """For ``x <= 0``. Unlike the library's, it can be vectorised."""
    x = x if x > FAINTEST else FAINTEST
    result = ONE + x * (EXP_TERMS[1] + x * (EXP_TERMS[2] + x * (EXP_TERMS[3] + x * EXP_TERMS[4])))
    for _ in range(SQUARINGS):
        result *= result
    return result


@step
def _log1p(x: Any) -> Any:
    """For ``x >= 0``, by two square roots and the series of artanh."""
    x = x / (ONE + np.sqrt(ONE + x))
    x = x / (ONE + np.sqrt(ONE + x))
    z = x / (TWO + x)
    s = z * z
    return z * (LOG_TERMS[0] + s * (LOG_TERMS[1] + s * (LOG_TERMS[2] + s * (LOG_TERMS[3] + s * LOG_TERMS[4]))))


@step
def _four_axes(columns: Singles, axis: int) -> tuple[Singles, Singles, Singles, Singles]:
    return columns[axis], columns[axis + 1], columns[axis + 2], columns[axis + 3]


@step
def _score(table: Singles, groups: Ints, columns: Singles, space: Scratch) -> None:
    """Four axes at a time, and then the rest. On matrices this small, BLAS spends most of its time packing them."""
    rest = len(columns) - len(columns) % 4
    for k in range(len(groups)):
        weights = table[groups[k]]
        line = space.scores[k]
        for row in range(BLOCK):
            line[row] = ZERO
        for axis in range(0, rest, 4):
            a, b, c, d = weights[axis], weights[axis + 1], weights[axis + 2], weights[axis + 3]
            w, x, y, z = _four_axes(columns, axis)
            for row in range(BLOCK):
                line[row] += a * w[row] + b * x[row] + c * y[row] + d * z[row]
        for axis in range(rest, len(columns)):
            a = weights[axis]
            w = columns[axis]
            for row in range(BLOCK):
                line[row] += a * w[row]


@step
def _add_gradient(groups: Ints, columns: Singles, space: Scratch, gradient: Floats) -> None:
    """From the slopes that have taken the scores' place."""
    rest = len(columns) - len(columns) % 4
    for k in range(len(groups)):
        slopes = space.scores[k]
        total = gradient[groups[k]]
        for axis in range(0, rest, 4):
            w, x, y, z = _four_axes(columns, axis)
            a = b = c = d = ZERO
            for row in range(BLOCK):
                a += slopes[row] * w[row]
                b += slopes[row] * x[row]
                c += slopes[row] * y[row]
                d += slopes[row] * z[row]
            total[axis] += a
            total[axis + 1] += b
            total[axis + 2] += c
            total[axis + 3] += d
        for axis in range(rest, len(columns)):
            w = columns[axis]
            a = ZERO
            for row in range(BLOCK):
                a += slopes[row] * w[row]
            total[axis] += a


@step
def _score_block(blocks: Blocks, block: int, model: Cooled, groups: Ints, space: Scratch) -> None:
    _score(model.table, groups, blocks.columns[block], space)
    codes = blocks.codes[block]
    fractions = blocks.fractions[block]
    if not len(codes):
        return
    lanes = space.lanes
    for row in range(BLOCK):
        for lane in range(lanes.shape[1]):
            lanes[row, lane] = ZERO
    for slot in range(len(fractions)):
        for row in range(BLOCK):
            add_scaled(lanes[row], ONE - fractions[slot, row], model.by_code[codes[slot, row]])
            add_scaled(lanes[row], fractions[slot, row], model.by_code[codes[slot, row] + NEXT])
    for slot in range(len(fractions), len(codes)):
        for row in range(BLOCK):
            add_scaled(lanes[row], ONE, model.by_code[codes[slot, row]])
    for k in range(len(groups)):
        if groups[k] > 0:
            lane = groups[k] - 1
            for row in range(BLOCK):
                space.scores[k, row] += lanes[row, lane]


@step
def _add_block_gradient(blocks: Blocks, block: int, groups: Ints, space: Scratch, gradient: Cooled) -> None:
    _add_gradient(groups, blocks.columns[block], space, gradient.table)
    codes = blocks.codes[block]
    fractions = blocks.fractions[block]
    if not len(codes):
        return
    lanes = space.lanes
    for row in range(BLOCK):
        for lane in range(lanes.shape[1]):
            lanes[row, lane] = ZERO
    for k in range(len(groups)):
        if groups[k] > 0:
            lane = groups[k] - 1
            for row in range(BLOCK):
                lanes[row, lane] = space.scores[k, row]
    for row in range(BLOCK):
        for slot in range(len(fractions)):
            add_scaled(gradient.by_code[codes[slot, row]], ONE - fractions[slot, row], lanes[row])
            add_scaled(gradient.by_code[codes[slot, row] + NEXT], fractions[slot, row], lanes[row])
        for slot in range(len(fractions), len(codes)):
            add_scaled(gradient.by_code[codes[slot, row]], ONE, lanes[row])


@step
def _highest(scores: Singles, first: int, end: int, start: Singles, highest: Singles) -> None:
    for row in range(BLOCK):
        highest[row] = start[row]
    for k in range(first, end):
        line = scores[k]
        for row in range(BLOCK):
            highest[row] = line[row] if line[row] > highest[row] else highest[row]


@step
def _exponentiate(scores: Singles, first: int, end: int, highest: Singles, totals: Singles) -> None:
    for row in range(BLOCK):
        totals[row] = ZERO
    for k in range(first, end):
        line = scores[k]
        for row in range(BLOCK):
            line[row] = _exp(line[row] - highest[row])
            totals[row] += line[row]


@step
def _slacks(space: Scratch, shares: Singles) -> Any:
    """The block's loss. The two totals give way to the factors that turn each exponential into a slope."""
    _, level, own_total, peak, rival_total, _ = space
    loss = ZERO
    for row in range(BLOCK):
        rivals = rival_total[row]
        none = _exp(level[row] - peak[row])
        loss += shares[row] * ((peak[row] - level[row]) + _log1p(rivals + (none - ONE)))
        rival_total[row] = shares[row] / (rivals + none)
        own_total[row] = -rivals * rival_total[row] / own_total[row]
    return loss


@kernel
def soft_loss(
    blocks: Blocks, first: int, end: int, model: Cooled, margin: Any, space: Scratch, gradient: Cooled
) -> float:
    """The slacks of some blocks. Adds their gradient to ``gradient``."""
    return _soft_loss(blocks, first, end, model, margin, space, gradient)


class Objective(NamedTuple):
    """What a whole leg needs besides the rows. ``table`` and ``gradient`` are the walk's trial and its gradient."""

    temperature: float
    curvature: Floats  # a score's coefficients ``v`` add ``½ v @ curvature @ v``
    table: Floats
    gradient: Floats
    cooled: Cooled  # scratch


@kernel
def run_leg(blocks: Blocks, objective: Objective, space: Scratch, walk: Walk) -> None:
    """Take the walk to its end. On few rows, Python would cost as much as the loss, and hold other threads up."""
    margin = np.float32(1 / objective.temperature)
    gradient = Cooled(objective.gradient, objective.cooled.by_code)
    while True:
        norms = _prepare(objective)
        slacks = _soft_loss(blocks, FIRST, len(blocks.shares), objective.cooled, margin, space, gradient)
        if not advance_step(walk, norms + objective.temperature * slacks):
            return


@step
def _prepare(objective: Objective) -> float:
    """Cool the table, and start the gradient with that of the norms, which are returned."""
    temperature, curvature, table, gradient, cooled = objective
    norms = 0.0
    for group in range(len(table)):
        for axis in range(len(curvature)):
            slope = 0.0
            for other in range(len(curvature)):
                slope += curvature[axis, other] * table[group, other]
            coefficient = table[group, axis]
            gradient[group, axis] = slope
            cooled.table[group, axis] = coefficient / temperature
            norms += slope * coefficient / 2
    return norms


@step
def _soft_loss(
    blocks: Blocks, first: int, end: int, model: Cooled, margin: Any, space: Scratch, gradient: Cooled
) -> float:
    scores, level, own_total, peak, rival_total, _ = space
    loss = 0.0
    for block in range(first, end):
        groups = blocks.groups[blocks.starts[block] : blocks.starts[block + 1]]
        own = blocks.own_counts[block]
        _score_block(blocks, block, model, groups, space)
        _highest(scores, SECOND, own, scores[0], level)
        _exponentiate(scores, FIRST, own, level, own_total)
        for row in range(BLOCK):
            level[row] += _log1p(own_total[row] - ONE) - margin
        _highest(scores, own, len(groups), level, peak)
        _exponentiate(scores, own, len(groups), peak, rival_total)
        loss += _slacks(space, blocks.shares[block])
        for k in range(len(groups)):
            slopes = scores[k]
            factors = own_total if k < own else rival_total
            for row in range(BLOCK):
                slopes[row] *= factors[row]
        _add_block_gradient(blocks, block, groups, space, gradient)
    return loss


class Leads(NamedTuple):
    """How a table stands on each row, and what each block needs."""

    leads: Singles  # (blocks, BLOCK): the best own score less the best rival's
    closest: Singles  # (2, blocks, BLOCK): the own and the rival group that give those
    lags: Singles  # one for each of ``Blocks.groups``: how far below mattering it stays throughout its block


@step
def _name_highest(scores: Singles, groups: Ints, first: int, end: int, highest: Singles, names: Singles) -> None:
    for k in range(first, end):
        line = scores[k]
        name = np.float32(groups[k])
        for row in range(BLOCK):
            names[row] = name if line[row] == highest[row] else names[row]


@kernel
def survey(blocks: Blocks, first: int, end: int, model: Cooled, margin: Any, space: Scratch, found: Leads) -> None:
    """Fill in ``found`` for some blocks."""
    scores, own_best, lag, rival_best, _, _ = space
    for block in range(first, end):
        start = blocks.starts[block]
        groups = blocks.groups[start : blocks.starts[block + 1]]
        own = blocks.own_counts[block]
        _score_block(blocks, block, model, groups, space)
        _highest(scores, SECOND, own, scores[0], own_best)
        _highest(scores, own + 1, len(groups), scores[own], rival_best)
        _name_highest(scores, groups, FIRST, own, own_best, found.closest[0, block])
        _name_highest(scores, groups, own, len(groups), rival_best, found.closest[1, block])
        for row in range(BLOCK):
            found.leads[block, row] = own_best[row] - rival_best[row]
            rival_best[row] = max(rival_best[row], own_best[row] - margin)
        for k in range(len(groups)):
            line = scores[k]
            best = own_best if k < own else rival_best
            for row in range(BLOCK):
                lag[row] = best[row] - line[row]
            found.lags[start + k] = _least(lag)


@step
def _least(values: Singles) -> Any:
    """Folds the values in half over and over, which can be vectorised."""
    half = len(values) // 2
    while half:
        lower, upper = values[:half], values[half : 2 * half]
        for k in range(half):
            lower[k] = upper[k] if upper[k] < lower[k] else lower[k]
        half //= 2
    return values[0]
