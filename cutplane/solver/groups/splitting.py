"""The reduced group QP by ADMM, for more weights than one factorisation takes.

The problem is split at the scores. An *entry* is a row's score in its own group or in one of its working rivals. Each
step fits every group by itself to its entries' targets, which is least squares with a matrix that is inverted once a
round, and then moves each row's targets to where its slack and its multipliers agree. An entry that is far from
changing state only holds its group back, so its penalty is low.
"""

from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.coded import dense
from cutplane.solver.core.interior import DIAGONAL_SHIFT
from cutplane.solver.core.jit import kernel, step
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.groups.data import GroupData, GroupIterate
from cutplane.threads import in_parallel

FIRST_STEPS = 30  # in a round; the first working sets are not worth more
MOST_STEPS = 150
CALL_STEPS = 15  # in one compiled call, on a problem too small for two threads
RELAXATION = 1.7
PENALTY = 3.0  # of an entry on its kink, in typical multipliers for each margin
KINK_WIDTH = 0.03  # in margins: this far from its kink, an entry's penalty has halved
PROXIMAL = 1e-6  # of the least penalty: holds the bias of a group that has no entry


class SplitState(NamedTuple):
    """A row's entries are ``starts[i]`` up to ``starts[i + 1]``, its own group first. The last three change."""

    lifted: Floats  # the rows that have entries, with a last coordinate of 1
    capacity: Floats
    starts: Ints
    groups: Ints
    penalties: Floats
    targets: Floats
    multipliers: Floats  # for the own group, minus the sum of the others
    shifted: Floats  # scratch


class ScoreSplitting:
    """Many cheap steps a round."""

    name = "ADMM (compiled)"

    def __init__(self, data: GroupData, threaded_products: float) -> None:
        """From so many multiplications, a step takes two threads."""
        self._threaded_products = threaded_products
        self._data = data
        self._rounds = 0

    def solve(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> GroupIterate:
        """Move towards the optimum over the working set."""
        if stop.expired or not len(iterate.pairs):
            return iterate
        self._rounds += 1
        model = np.column_stack([iterate.weights, iterate.biases])
        model[:, :-1] -= np.average(iterate.weights, axis=0, weights=self._data.copies)  # the same scores, least norm
        state = self._start(iterate, model, best)
        proximal = PROXIMAL * state.penalties.min()
        inverses = self._inverses(state, proximal)
        halves = 1 + ((len(state.groups) + model.size) * model.shape[1] >= self._threaded_products)
        ends = np.searchsorted(state.starts, np.linspace(0, len(state.groups), halves + 1)).tolist()
        sides = np.empty((halves, *model.shape))
        for _ in range(0, min(MOST_STEPS, FIRST_STEPS * self._rounds), 1 if halves > 1 else CALL_STEPS):
            if stop.expired:
                break
            if halves == 1:
                _steps(state, inverses, sides, proximal, model)
                continue
            in_parallel(lambda k: _move_half(state, ends[k], ends[k + 1], model, sides[k]), range(halves))
            _fit_halves(inverses, sides, proximal, model)
        rivals = np.ones(len(state.groups), dtype=bool)
        rivals[state.starts[:-1]] = False
        return GroupIterate.from_variables(iterate.pairs.with_multipliers(state.multipliers[rivals]), model)

    def _start(self, iterate: GroupIterate, model: Floats, best: Certificate) -> SplitState:
        data = self._data
        used = iterate.pairs.used_rows
        pairs = iterate.pairs.take_rows(used)
        lifted = np.column_stack([dense(data.X[used]), np.ones(len(used))])
        capacity = data.capacity[used]
        own = row_dots(lifted, model[data.groups[used]])
        rivals = row_dots(lifted[pairs.rows], model[pairs.columns])

        shortfalls = 1 + rivals - own[pairs.rows]
        slacks = pairs.reduce_rows(np.maximum, shortfalls, 0.0)
        behind = slacks[pairs.rows] - shortfalls  # the row's worst constraint, or its slack's bound
        next_worst = pairs.reduce_rows(np.minimum, np.where(behind > 0, behind, np.inf), np.inf)
        distances = np.where(behind > 0, behind, np.minimum(slacks, next_worst)[pairs.rows])
        own_distances = np.abs(pairs.reduce_rows(np.maximum, shortfalls, -np.inf))
        binding = capacity[own_distances - slacks < KINK_WIDTH].sum()
        # At the optimum the multipliers add up to the objective and its norms.
        fullness = min(1.0, (best.primal.value + best.primal.norms) / (binding or capacity.sum()))
        highest = PENALTY * fullness * capacity
        own_penalties = highest / (1 + own_distances / KINK_WIDTH)
        penalties = highest[pairs.rows] / (1 + distances / KINK_WIDTH)

        def entries(of_own: Any, of_rivals: Any) -> Any:
            return np.insert(of_rivals, pairs.starts[:-1], of_own)

        return SplitState(
            lifted=lifted,
            capacity=capacity,
            starts=pairs.starts + np.arange(len(used) + 1),
            groups=entries(data.groups[used], pairs.columns),
            penalties=entries(own_penalties, penalties),
            targets=entries(own, rivals),
            multipliers=entries(-pairs.row_sums, pairs.multipliers),
            shifted=np.empty(len(used) + len(pairs)),
        )

    def _inverses(self, state: SplitState, proximal: float) -> Floats:
        """Of each group's matrix for least squares."""
        count = len(self._data.labels)
        width = state.lifted.shape[1]
        order = np.argsort(state.groups, kind="stable")
        rows = np.repeat(np.arange(len(state.lifted)), np.diff(state.starts))[order]
        roots = np.sqrt(state.penalties[order])
        ends = np.r_[0, np.bincount(state.groups, minlength=count).cumsum()].tolist()
        matrices = np.empty((count, width, width))
        for group in range(count):
            mine = slice(ends[group], ends[group + 1])
            scaled = state.lifted[rows[mine]] * roots[mine, None]
            np.dot(scaled.T, scaled, out=matrices[group])
        diagonals = np.einsum("gii->gi", matrices)
        diagonals += self._data.curvature().reshape(count, width) + DIAGONAL_SHIFT * diagonals
        diagonals[:, -1] += proximal
        return np.concatenate(in_parallel(np.linalg.inv, np.array_split(matrices, 2)))


@step
def _threshold(state: SplitState, first: int, end: int, capacity: float) -> float:
    """The ``θ`` at which the multipliers ``ρ [shortfall - θ]₊`` are optimal, by Newton's method on a convex sum."""
    threshold = 0.0
    for _ in range(end - first):
        total = slope = 0.0
        for entry in range(first + 1, end):
            shortfall = 1 + state.shifted[entry] - state.shifted[first]
            if shortfall > threshold:
                total += state.penalties[entry] * shortfall
                slope += state.penalties[entry]
        if slope == 0:
            break
        better = max(total / (slope + state.penalties[first]), (total - capacity) / slope)
        if better <= threshold:
            break
        threshold = better
    return threshold


@step
def _move_targets(state: SplitState, first_row: int, end_row: int, model: Floats, sides: Floats) -> None:
    """Update some rows' targets and multipliers, and sum their part of each group's right-hand side."""
    for group in range(len(sides)):
        for axis in range(sides.shape[1]):
            sides[group, axis] = 0.0
    for row in range(first_row, end_row):
        first, end = state.starts[row], state.starts[row + 1]
        x = state.lifted[row]
        for entry in range(first, end):
            weights = model[state.groups[entry]]
            score = 0.0
            for axis in range(len(x)):
                score += weights[axis] * x[axis]
            relaxed = RELAXATION * score + (1 - RELAXATION) * state.targets[entry]
            state.shifted[entry] = relaxed + state.multipliers[entry] / state.penalties[entry]
        level = state.shifted[first] - 1 + _threshold(state, first, end, state.capacity[row])
        total = 0.0
        for entry in range(first + 1, end):
            state.multipliers[entry] = state.penalties[entry] * max(0.0, state.shifted[entry] - level)
            total += state.multipliers[entry]
        state.multipliers[first] = -total
        for entry in range(first, end):
            state.targets[entry] = state.shifted[entry] - state.multipliers[entry] / state.penalties[entry]
            factor = state.penalties[entry] * state.targets[entry] - state.multipliers[entry]
            side = sides[state.groups[entry]]
            for axis in range(len(x)):
                side[axis] += factor * x[axis]


@step
def _fit_groups(inverses: Floats, sides: Floats, proximal: float, model: Floats) -> None:
    width = model.shape[1]
    for group in range(len(model)):
        side = sides[0, group]
        for part in range(1, len(sides)):
            for axis in range(width):
                side[axis] += sides[part, group, axis]
        side[width - 1] += proximal * model[group, width - 1]
        for axis in range(width):
            line = inverses[group, axis]
            total = 0.0
            for other in range(width):
                total += line[other] * side[other]
            model[group, axis] = total


@kernel
def _steps(state: SplitState, inverses: Floats, sides: Floats, proximal: float, model: Floats) -> None:
    for _ in range(CALL_STEPS):
        _move_targets(state, 0, len(state.lifted), model, sides[0])
        _fit_groups(inverses, sides, proximal, model)


@kernel
def _move_half(state: SplitState, first_row: int, end_row: int, model: Floats, sides: Floats) -> None:
    _move_targets(state, first_row, end_row, model, sides)


@kernel
def _fit_halves(inverses: Floats, sides: Floats, proximal: float, model: Floats) -> None:
    _fit_groups(inverses, sides, proximal, model)
