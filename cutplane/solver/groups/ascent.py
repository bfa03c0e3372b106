"""The reduced group QP by ascent on one row's multipliers at a time, for more variables than a factorisation takes.

The groups' balance goes into an augmented Lagrangian whose multipliers are the biases. Each group is measured from
its own rows' mean ``μ_g``, where its score is its *level*, so that a change of slope hardly disturbs the level.
A unit of flow from a row then moves the group's score there by ``‖x - μ_g‖² / t_g + σ_g``.
"""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.solver.core import clusters
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.jit import kernel, step
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.groups.data import GroupData, GroupIterate

PASSES = 30  # over all rows in a late round, each followed by passes over the rows that moved
INNER_PASSES = 8
PENALTY = 0.1  # σ_g, against the mean squared distance of the rows that lean on the group
RELAXATION = 0.4  # the share of the imbalance that goes into the biases after each pass
FADING = 0.7  # zero multipliers mean zero weights, so the start's are added, and fade by this factor a round
CALL_WORK = 2**24  # pairs times features in one compiled call, between which Ctrl-C is heard


class AscentState(NamedTuple):
    """What a pass reads, and from ``multipliers`` on, what it changes."""

    data: GroupData
    starts: Ints
    columns: Ints
    means: Floats  # μ_g
    penalties: Floats  # σ_g
    rates: Floats  # for each pair, how far a unit of flow moves the rival's score
    own_rates: Floats  # the same for each row's own group
    multipliers: Floats
    weights: Floats
    levels: Floats
    imbalance: Floats
    moves: Floats  # how much each row's last visit changed its scores
    shortfalls: Floats  # scratch, one for each pair


class RowAscent:
    """Many cheap passes a round."""

    name = "row by row (compiled)"

    def __init__(self, data: GroupData, rng: np.random.Generator) -> None:
        self._data = data
        self._rng = rng
        self._round = 0
        self._means = clusters.means(data.X, np.ones(len(data.X)), data.groups)
        self._offset = np.zeros(0)
        self._own = self._distances(np.arange(len(data.X)), data.groups)

    def solve(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> GroupIterate:
        """Move towards the optimum over the working set."""
        if stop.expired:
            return iterate
        self._offset = FADING * (self._offset if self._round else iterate.weights)
        self._round += 1
        state = self._start(iterate)
        rows = iterate.pairs.used_rows
        for _ in range(min(PASSES, 1 + self._round // 3)):
            self._passes(state, rows, 1, stop)
            self._passes(state, rows[state.moves[rows] > 0], INNER_PASSES, stop)
        biases = state.levels - row_dots(state.weights, self._means)
        return GroupIterate(iterate.pairs.with_multipliers(state.multipliers), state.weights, biases)

    def _distances(self, rows: Ints, groups: Ints) -> Floats:
        spans = self._data.X[rows] - self._means[groups]
        return row_dots(spans, spans) / self._data.copies[groups]

    def _start(self, iterate: GroupIterate) -> AscentState:
        data = self._data
        pairs = iterate.pairs
        count = len(self._means)
        far = self._distances(pairs.rows, pairs.columns)
        typical = float(far.mean()) if far.any() else 1.0
        penalties = (
            PENALTY
            * (clusters.sums(far, pairs.columns, count) + typical)
            / (np.bincount(pairs.columns, minlength=count) + 1)
        )
        imbalance = clusters.sums(pairs.row_sums, data.groups, count) - pairs.column_sums
        weights = data.weights(pairs) - (imbalance / data.copies)[:, None] * self._means + self._offset
        levels = iterate.biases + row_dots(iterate.weights, self._means)
        rates = far + penalties[pairs.columns], self._own + penalties[data.groups]
        changing = pairs.multipliers.copy(), weights, levels, imbalance, np.zeros(len(data.X)), np.empty(len(pairs))
        return AscentState(data, pairs.starts, pairs.columns, self._means, penalties, *rates, *changing)

    def _passes(self, state: AscentState, rows: Ints, count: int, stop: StopRule) -> None:
        per_call = 1 + CALL_WORK // (self._data.X.shape[1] * (2 + len(state.columns) // len(state.moves)))
        for _ in range(count):
            order = rows[self._rng.permutation(len(rows))]
            for first in range(0, len(order), per_call):
                if stop.expired:
                    return
                _visit(state, order[first : first + per_call])
            state.levels[:] += RELAXATION * state.penalties * state.imbalance


@step
def _score(state: AscentState, row: int, group: int) -> float:
    score = state.levels[group]
    for axis in range(state.weights.shape[1]):
        score += state.weights[group, axis] * (state.data.X[row, axis] - state.means[group, axis])
    return score


@step
def _send(state: AscentState, row: int, group: int, flow: float) -> None:
    state.levels[group] += state.penalties[group] * flow
    state.imbalance[group] += flow
    flow /= state.data.copies[group]
    for axis in range(state.weights.shape[1]):
        state.weights[group, axis] += flow * (state.data.X[row, axis] - state.means[group, axis])


@step
def _threshold(state: AscentState, row: int) -> float:
    """The ``θ`` at which ``λ = [shortfall - θ]₊ / rate`` is optimal, by Newton's method on a convex sum."""
    first = state.starts[row]
    end = state.starts[row + 1]
    threshold = 0.0
    for _ in range(end - first + 1):
        total = slope = 0.0
        for pair in range(first, end):
            if state.shortfalls[pair] > threshold:
                total += state.shortfalls[pair] / state.rates[pair]
                slope += 1 / state.rates[pair]
        if slope == 0:
            break
        better = max(total / (slope + 1 / state.own_rates[row]), (total - state.data.capacity[row]) / slope)
        if better <= threshold:
            break
        threshold = better
    return threshold


@kernel
def _visit(state: AscentState, rows: Ints) -> None:
    for row in rows:
        first = state.starts[row]
        end = state.starts[row + 1]
        own = state.data.groups[row]
        base = 1 - _score(state, row, own)
        for pair in range(first, end):
            base += state.own_rates[row] * state.multipliers[pair]
        for pair in range(first, end):
            state.shortfalls[pair] = (
                base + _score(state, row, state.columns[pair]) + state.rates[pair] * state.multipliers[pair]
            )
        threshold = _threshold(state, row)
        sent = 0.0
        moved = 0.0
        for pair in range(first, end):
            new = max(0.0, state.shortfalls[pair] - threshold) / state.rates[pair]
            change = new - state.multipliers[pair]
            if abs(change) > 1e-12 * new:
                state.multipliers[pair] = new
                _send(state, row, state.columns[pair], -change)
                sent = sent + change
                moved = moved + abs(change)
        if moved > 0:
            _send(state, row, own, sent)
        state.moves[row] = moved
