"""The reduced lifted QP by ADMM, split at the scores.

Each step fits every score to its targets by least squares, with one matrix for ``s_0`` and one for all the terms. It
then moves each row's targets to where its slack and its multipliers agree, which takes one root for an inner row. A
row's *flows* are ``y (α, μ)``.
"""

from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, chunks
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.jit import kernel, step
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.lifted.data import LiftedData, LiftedIterate
from cutplane.threads import in_parallel

FIRST_STEPS = 20  # in a round; the first working sets are not worth more
MOST_STEPS = 100
RELAXATION = 1.7
PENALTY = 16.0  # on the terms of a row at the margin, in typical multipliers for each margin; on s_0, a T-th of it
KINK_WIDTH = 0.1  # in margins: this far from the margin, a row's penalty has halved
INNER_FLOOR = 0.25  # of that penalty: an inner row with slack still has its terms' kinks
OUTER_SHARE = 0.3  # of it, for an outer row, which has no such kinks
ROUNDING = 1e-14  # added to the diagonal, as a share of it, so that no matrix is singular
PIECE_SCORES = 2**15


class State(NamedTuple):
    """For some rows. The last two change."""

    sides: Floats
    capacity: Floats
    signs: Any
    penalties: Floats
    targets: Floats
    flows: Floats


class LiftedSplitting:
    """Many cheap steps a round."""

    name = "ADMM (compiled)"

    def __init__(self, data: LiftedData) -> None:
        self._data = data
        self._rounds = 0

    def solve(self, iterate: LiftedIterate, best: Certificate, stop: StopRule) -> LiftedIterate:
        """Move towards the optimum over the working set."""
        if stop.expired:
            return iterate
        self._rounds += 1
        rows = iterate.pairs.keys
        data = self._data.take(rows)
        table = iterate.weights
        flows = data.sides[:, None] * np.column_stack([iterate.pairs.multipliers, iterate.terms_of(rows)])
        penalties = _penalties(data, table, best)
        state = State(data.sides, data.capacity, data.signs, penalties, data.lifted @ table.T, flows)
        pieces = [(data.lifted[part], State(*(array[part] for array in state))) for part in _pieces(flows)]
        first_inverse, inverse = _inverses(data, penalties)

        def right_side(piece: tuple[Floats, State]) -> Floats:
            lifted, part = piece
            scores = lifted @ table.T
            _move_targets(part, scores)
            return scores.T @ lifted

        for _ in range(min(MOST_STEPS, FIRST_STEPS * self._rounds)):
            if stop.expired:
                break
            sides = np.sum(in_parallel(right_side, pieces), axis=0)
            table = np.vstack([sides[0] @ first_inverse, sides[1:] @ inverse])
        flows *= data.sides[:, None]
        return LiftedIterate(iterate.pairs.with_multipliers(flows[:, 0].copy()), table, rows, flows[:, 1:])


def _pieces(flows: Floats) -> list[slice]:
    return list(chunks(len(flows), flows.shape[1], PIECE_SCORES))


def _penalties(data: LiftedData, table: Floats, best: Certificate) -> Floats:
    """A row that is far from changing state only holds the others back, so its penalty is low."""
    shortfalls = 1 - data.margins(table)
    binding = data.capacity[shortfalls > -KINK_WIDTH].sum() or data.capacity.sum()
    fullness = min(1.0, (best.primal.value + best.primal.norms) / binding)  # the multipliers add up to those two
    nearness = 1 / (1 + np.abs(shortfalls) / KINK_WIDTH)
    nearness = np.where((data.sides < 0) & (shortfalls > 0), np.maximum(nearness, INNER_FLOOR), nearness)
    return PENALTY * fullness * data.capacity * nearness * np.where(data.sides > 0, OUTER_SHARE, 1.0)


def _inverses(data: LiftedData, penalties: Floats) -> Floats:
    """Of the matrices for least squares: that of ``s_0``, and that of the terms."""
    scaled = data.lifted * np.sqrt(penalties)[:, None]
    gram = scaled.T @ scaled
    matrices = np.array([gram / data.signs.shape[1], gram])
    diagonals = np.einsum("gii->gi", matrices)
    diagonals += data.curvature[:2] + ROUNDING * diagonals
    return np.linalg.inv(matrices)


@step
def _inner_multiplier(shifted: Floats, start: float, capacity: float) -> float:
    """In units of the penalty, the root of ``1 + v_0 - T a + Σ (|v_t| - a)₊``: Newton's method on a convex sum."""
    terms = len(shifted) - 1
    multiplier = start
    last_count = -1.0
    for _ in range(terms + 3):
        total = count = 0.0
        for term in range(1, len(shifted)):
            size = abs(shifted[term])
            total += size if size > multiplier else 0.0
            count += 1.0 if size > multiplier else 0.0
        better = min(capacity, max(0.0, (1 + shifted[0] + total) / (terms + count)))
        if count == last_count or better == multiplier:
            return better
        multiplier = better
        last_count = count
    return multiplier


@kernel
def _move_targets(state: State, scores: Floats) -> None:
    """Update the targets and the flows. The scores give way to the rows' parts of the right-hand side."""
    terms = scores.shape[1] - 1
    for row in range(len(scores)):
        shifted, targets, flows, signs = scores[row], state.targets[row], state.flows[row], state.signs[row]
        penalty = state.penalties[row]
        rate = 1 / penalty
        for term in range(len(shifted)):
            shifted[term] = RELAXATION * shifted[term] + (1 - RELAXATION) * targets[term] - rate * flows[term]
        shifted[0] -= (terms - 1) * rate * flows[0]
        if state.sides[row] > 0:
            level = shifted[0]
            for term in range(terms):
                level += signs[term] * shifted[term + 1]
            alpha = min(state.capacity[row], max(0.0, penalty * (1 - level) / (2 * terms)))
            for term in range(terms):
                flows[term + 1] = alpha * signs[term]
        else:
            alpha = penalty * _inner_multiplier(shifted, -rate * flows[0], rate * state.capacity[row])
            for term in range(1, len(shifted)):
                flow = -penalty * shifted[term]
                flow = flow if flow < alpha else alpha
                flows[term] = flow if flow > -alpha else -alpha
        flows[0] = state.sides[row] * alpha
        targets[0] = shifted[0] + terms * rate * flows[0]
        shifted[0] = penalty / terms * targets[0] + flows[0]
        for term in range(1, len(shifted)):
            targets[term] = shifted[term] + rate * flows[term]
            shifted[term] = penalty * targets[term] + flows[term]
