"""The reduced lifted QP by ADMM, split at the scores.

Each step fits every score to its targets by least squares, with one matrix for ``s_0`` and one for all the terms. It
then moves each row's targets to where its slack and its multipliers agree, which takes one root for an inner row. A
row's *flows* are ``y (α, μ)``.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, chunks
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.interior import DIAGONAL_SHIFT
from cutplane.solver.core.jit import blas_step, kernel, step
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.lifted.data import LiftedData, LiftedIterate
from cutplane.threads import in_parallel

FIRST_STEPS = 20  # in a round; the first working sets are not worth more
MOST_STEPS = 100
RELAXATION = 1.7
PENALTY = 16.0  # on the terms of a row at the margin, in typical multipliers for each margin; on s_0, a T-th of it
PENALTY_FACTORS = (1.0, 0.25, 4.0, 0.05, 16.0)
STUCK = 0.5  # a gap that keeps this share
STUCK_ROUNDS = 6  # for so long is stuck
KINK_WIDTH = 0.1  # in margins: this far from the margin, a row's penalty has halved
INNER_FLOOR = 0.15  # of that penalty: an inner row with slack still has its terms' kinks
NEWTON_STEPS = 3
BLOCK_SCORES = 2**15  # a block's tables stay in a core's own cache
MOST_LANES = 8  # runs of blocks, each of which a thread takes whole


class ClassRows(NamedTuple):
    """Some rows of one class. A table has a line for each score, so that every loop runs along the rows."""

    side: float
    columns: Floats
    capacity: Floats
    signs: Any
    penalties: Floats
    rates: Floats  # their reciprocals
    targets: Floats  # from here on they change
    flows: Floats
    totals: Floats  # scratch
    counts: Floats


class LiftedSplitting:
    """Many cheap steps a round."""

    name = "ADMM (compiled)"

    def __init__(self, data: LiftedData) -> None:
        self._data = data
        self._rounds = 0
        self._gaps: list[float] = []
        self._factors = itertools.cycle(PENALTY_FACTORS)
        self._factor = next(self._factors)

    def solve(self, iterate: LiftedIterate, best: Certificate, stop: StopRule) -> LiftedIterate:
        """Move towards the optimum over the working set."""
        if stop.expired:
            return iterate
        self._rounds += 1
        rows = iterate.pairs.keys
        data = self._data.take(rows)
        table = iterate.weights
        multipliers = np.column_stack([iterate.pairs.multipliers, iterate.terms_of(rows)])
        penalties = self._adapted(best.gap) * _penalties(data, table, best)
        parts = _parts(data)
        blocks = [_block(data.take(part), penalties[part], table, multipliers[part]) for part in parts]
        count = int(np.clip(multipliers.size // BLOCK_SCORES, 1, MOST_LANES))
        lanes = [blocks[lane::count] for lane in range(count)]
        first_inverse, inverse = _inverses(data, penalties)

        def right_side(lane: list[ClassRows]) -> Floats:
            total = np.zeros(table.shape)
            for block in lane:
                _move_targets(block, table, np.empty(block.flows.shape), np.empty(table.shape), total)
            return total

        for _ in range(min(MOST_STEPS, FIRST_STEPS * self._rounds)):
            if stop.expired:
                break
            sides = np.sum(in_parallel(right_side, lanes), axis=0)
            table = np.vstack([sides[0] @ first_inverse, sides[1:] @ inverse])
        for part, block in zip(parts, blocks, strict=True):
            multipliers[part] = block.side * block.flows.T
        return LiftedIterate(iterate.pairs.with_multipliers(multipliers[:, 0].copy()), table, rows, multipliers[:, 1:])

    def _adapted(self, gap: float) -> float:
        """The best penalty differs between problems, so a fit that is stuck tries others in turn."""
        self._gaps.append(gap)
        if len(self._gaps) > STUCK_ROUNDS and gap > STUCK * self._gaps[-1 - STUCK_ROUNDS]:
            self._gaps = [gap]
            self._factor = next(self._factors)
        return self._factor


def _parts(data: LiftedData) -> list[slice]:
    inner = int((data.sides < 0).sum())
    return [
        slice(first + part.start, first + part.stop)
        for first, count in [(0, inner), (inner, len(data.sides) - inner)]
        for part in chunks(count, len(data.curvature), BLOCK_SCORES)
    ]


def _block(data: LiftedData, penalties: Floats, table: Floats, multipliers: Floats) -> ClassRows:
    side = float(data.sides[0])
    columns, signs, flows = (np.array(each.T, order="C") for each in (data.lifted, data.signs, side * multipliers))
    scratch = np.empty((2, len(penalties)))
    return ClassRows(side, columns, data.capacity, signs, penalties, 1 / penalties, table @ columns, flows, *scratch)


def _penalties(data: LiftedData, table: Floats, best: Certificate) -> Floats:
    """A row that is far from changing state only holds the others back, so its penalty is low."""
    shortfalls = 1 - data.margins(table)
    binding = data.capacity[shortfalls > -KINK_WIDTH].sum() or data.capacity.sum()
    fullness = min(1.0, (best.primal.value + best.primal.norms) / binding)  # the multipliers add up to those two
    nearness = 1 / (1 + np.abs(shortfalls) / KINK_WIDTH)
    nearness = np.where((data.sides < 0) & (shortfalls > 0), np.maximum(nearness, INNER_FLOOR), nearness)
    return PENALTY * fullness * data.capacity * nearness


def _inverses(data: LiftedData, penalties: Floats) -> Floats:
    """Of the matrices for least squares: that of ``s_0``, and that of the terms."""
    scaled = data.lifted * np.sqrt(penalties)[:, None]
    gram = scaled.T @ scaled
    matrices = np.array([gram / data.signs.shape[1], gram])
    diagonals = np.einsum("gii->gi", matrices)
    diagonals += data.curvature[:2] + DIAGONAL_SHIFT * diagonals
    return np.linalg.inv(matrices)


@blas_step
def _multiply(left: Floats, right: Floats, product: Floats) -> None:
    np.dot(left, right, product)


@step
def _shift(block: ClassRows, scores: Floats) -> None:
    """The scores give way to ``v``, the points whose nearest agreeing targets are sought."""
    rates = block.rates
    for score in range(len(scores)):
        line, targets, flows = scores[score], block.targets[score], block.flows[score]
        factor = 1.0 if score else len(scores) - 1.0
        for row in range(len(line)):
            line[row] = RELAXATION * line[row] + (1 - RELAXATION) * targets[row] - factor * rates[row] * flows[row]


@step
def _outer_flows(block: ClassRows, shifted: Floats) -> None:
    terms = len(shifted) - 1
    alpha = block.flows[0]
    for row in range(len(alpha)):
        alpha[row] = 1 - shifted[0, row]
    for term in range(terms):
        line, signs = shifted[term + 1], block.signs[term]
        for row in range(len(alpha)):
            alpha[row] -= signs[row] * line[row]
    for row in range(len(alpha)):
        alpha[row] = min(block.capacity[row], max(0.0, block.penalties[row] * alpha[row] / (2 * terms)))
    for term in range(terms):
        flows, signs = block.flows[term + 1], block.signs[term]
        for row in range(len(alpha)):
            flows[row] = signs[row] * alpha[row]


@step
def _inner_flows(block: ClassRows, shifted: Floats) -> None:
    """``α / ρ`` is the root of ``1 + v_0 - T a + Σ (|v_t| - a)₊``. Newton's method goes on from the last step's."""
    terms = len(shifted) - 1
    roots, totals, counts = block.flows[0], block.totals, block.counts
    for row in range(len(roots)):
        roots[row] *= -block.rates[row]
    for _ in range(NEWTON_STEPS):
        for row in range(len(roots)):
            totals[row] = 1 + shifted[0, row]
            counts[row] = terms
        for term in range(1, len(shifted)):
            line = shifted[term]
            for row in range(len(roots)):
                size = abs(line[row])
                totals[row] += size if size > roots[row] else 0.0
                counts[row] += 1.0 if size > roots[row] else 0.0
        for row in range(len(roots)):
            roots[row] = min(block.capacity[row] * block.rates[row], max(0.0, totals[row] / counts[row]))
    for term in range(1, len(shifted)):
        line, flows = shifted[term], block.flows[term]
        for row in range(len(roots)):
            clipped = line[row] if line[row] < roots[row] else roots[row]
            flows[row] = -block.penalties[row] * (clipped if clipped > -roots[row] else -roots[row])
    for row in range(len(roots)):
        roots[row] *= -block.penalties[row]


@kernel
def _move_targets(block: ClassRows, table: Floats, scores: Floats, product: Floats, right_side: Floats) -> None:
    """Update a block's targets and flows, and add its part of the right-hand side. The other two are scratch."""
    _multiply(table, block.columns, scores)
    _shift(block, scores)
    if block.side > 0:
        _outer_flows(block, scores)
    else:
        _inner_flows(block, scores)
    rates, penalties = block.rates, block.penalties
    for score in range(len(scores)):
        line, targets, flows = scores[score], block.targets[score], block.flows[score]
        factor = 1.0 if score else len(scores) - 1.0
        share = 1 / factor
        for row in range(len(line)):
            targets[row] = line[row] + factor * rates[row] * flows[row]
            line[row] = share * penalties[row] * targets[row] + flows[row]
    _multiply(scores, block.columns.T, product)
    for score in range(len(product)):
        for axis in range(product.shape[1]):
            right_side[score, axis] += product[score, axis]
