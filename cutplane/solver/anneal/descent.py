"""Descent on a softened objective. It works in whitened coordinates and in float32, since it only proposes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.clock import Deadline
from cutplane.solver.anneal.recursion import two_loops
from cutplane.solver.anneal.whitening import Whitening
from cutplane.solver.core.rows import Rows

MEMORY = 10  # steps that L-BFGS remembers
LEG = 15  # steps between two choices of the rows that matter
SETTLED = 2e-3  # a leg that gains less than this share ends the descent
SUSPECT = 0.05  # a change of this share is more than the noise of sampling the rows
SUFFICIENT = 1e-4  # the share of the promised decrease that a step must deliver
FLATTER = 0.9  # and the share of the slope that may be left after it
TRIALS = 12  # of a step's length
SURE_DEPTH = 3.0  # in temperatures: a row that is less than this clear of the margin is always scored
FADING_DEPTH = 1.5  # beyond that, its chance falls by e for each this many
LEAST_CHANCE = 1 / 32

Loss = Callable[[Any], tuple[float, Floats]]  # the mean slack and its gradient, for a table of scores' coefficients


class Annealing(NamedTuple):
    """How much of it a fit gets, which ``plan`` sets."""

    rows: int  # it runs on a sample of at most this many
    starts: int


class Stage(NamedTuple):
    """One descent."""

    temperature: float  # in margins
    steps: int  # at the most
    norm_factor: float = 1.0  # above 1, it asks for a wider margin than the QP will


class WhitenedRows:
    """Rows with a last coordinate of 1. A *table* has, for each score, its whitened weights and then its bias."""

    def __init__(self, rows: Rows, C: float, rng: np.random.Generator) -> None:
        self.total_cost = C * float(rows.costs.sum())
        self.shares = rows.costs / rows.costs.sum()
        self.labels = rows.labels
        self.whitening = Whitening.of(rows.X, self.shares, self.total_cost)
        self.lifted = np.ones((len(rows.X), rows.X.shape[1] + 1), dtype=np.float32)
        self.lifted[:, :-1] = self.whitening.apply(rows.X - self.whitening.mean)
        self._draws = rng.random(len(rows.X))

    def table(self, weights: Floats, biases: Floats) -> Floats:
        """For plain weights and biases."""
        return np.column_stack([self.whitening.undo(weights), biases + weights @ self.whitening.mean])

    def plain(self, table: Floats) -> tuple[Floats, Floats]:
        """The weights and the biases."""
        weights = self.whitening.apply(table[:, :-1])
        return weights, table[:, -1] - weights @ self.whitening.mean

    def sample(self, depths: Floats) -> tuple[Any, Floats]:
        """The rows worth scoring, and the shares that they stand for. Most are too far beyond the margin to count."""
        chances = np.exp(np.clip((SURE_DEPTH - depths) / FADING_DEPTH, math.log(LEAST_CHANCE), 0.0))
        chosen = np.flatnonzero(self._draws < chances)
        if not len(chosen):
            return np.arange(len(chances)), self.shares
        return chosen, self.shares[chosen] / chances[chosen]


class Losses(NamedTuple):
    """Each makes, for a table, the loss to use on the leg that starts there."""

    near: Callable[[Floats], Loss]  # cheap, but right only near the table
    whole: Callable[[Floats], Loss]


def descend(table: Floats, losses: Losses, norms: Loss, steps: int, stop: Deadline) -> tuple[Floats, float]:
    """A table with a lower sum of the norms and the loss, and that sum.

    A leg can seem to gain by neglecting what its loss leaves out. It is then run again on the whole loss.
    """

    def start(point: Floats, loss_at: Callable[[Floats], Loss]) -> _Start:
        objective = _logarithm(loss_at(point.reshape(table.shape)), norms, table.shape)
        return _Start(objective, point, *objective(point))

    if not stop.seconds_left:
        return table, math.inf
    memory = _Memory(table.size)
    here = start(table.ravel(), losses.near)
    for first in range(0, steps, LEG):
        length = min(LEG, steps - first)
        is_last = first + LEG >= steps
        point, value = _leg(here, memory, length, stop)
        gain = here.value - value
        if gain < SETTLED or not stop.seconds_left or (is_last and gain < SUSPECT):
            break
        before = here
        here = start(point, losses.near)
        if here.value > before.value + SUSPECT:
            memory = _Memory(table.size)
            before = start(before.point, losses.whole)
            point, value = _leg(before, memory, length, stop)
            if before.value - value < SETTLED:
                break
            here = start(point, losses.near)
        value = here.value
    return point.reshape(table.shape), float(np.exp(value))


class _Start(NamedTuple):
    """Of a leg."""

    objective: Loss
    point: Floats
    value: float
    gradient: Floats


def _logarithm(loss: Loss, norms: Loss, shape: tuple[int, ...]) -> Loss:
    """The logarithm has the same minimum, and its gains are shares, whatever the scale of the objective."""

    def objective(point: Floats) -> tuple[float, Floats]:
        table = point.reshape(shape)
        slack, slack_gradient = loss(table)
        norm, norm_gradient = norms(table)
        value = slack + norm
        if not 0 < value < math.inf:
            return math.inf, np.zeros(len(point))
        return math.log(value), (slack_gradient + norm_gradient).ravel() / value

    return objective


class _Memory:
    """The last steps and the changes of the gradient over them, oldest first."""

    def __init__(self, size: int) -> None:
        self._steps = np.zeros((MEMORY, size))
        self._changes = np.zeros((MEMORY, size))
        self._scratch = np.empty(MEMORY)
        self._count = 0

    def remember(self, step: Floats, change: Floats) -> None:
        if step @ change > 0:
            self._steps[self._count % MEMORY] = step
            self._changes[self._count % MEMORY] = change
            self._count += 1

    def direction(self, gradient: Floats) -> Floats:
        if not self._count:
            return -gradient / (np.linalg.norm(gradient) or 1.0)
        direction = -gradient
        two_loops(self._steps, self._changes, self._count, direction, self._scratch)
        return direction


def _leg(start: _Start, memory: _Memory, steps: int, stop: Deadline) -> tuple[Floats, float]:
    """L-BFGS. Returns the last point and its value. SciPy's L-BFGS-B took 1.1 to 1.8 times as long."""
    objective, point, value, gradient = start
    for _ in range(steps):
        direction = memory.direction(gradient)
        found = _line_search(objective, point, value, direction, float(gradient @ direction), stop)
        if found is None:
            break
        step, value, new_gradient = found
        memory.remember(step, new_gradient - gradient)
        point = point + step
        gradient = new_gradient
    return point, value


def _line_search(
    objective: Loss, point: Floats, value: float, direction: Floats, slope: float, stop: Deadline
) -> tuple[Floats, float, Floats] | None:
    """A step that meets Wolfe's conditions, or at least gains; with the value and the gradient after it."""
    length = 1.0
    too_short, too_long = 0.0, math.inf
    found = None
    for _ in range(TRIALS):
        if not (slope < 0 and stop.seconds_left):
            break
        step = length * direction
        new_value, gradient = objective(point + step)
        if new_value <= value + SUFFICIENT * length * slope:
            found = step, new_value, gradient
            if gradient @ direction >= FLATTER * slope:
                break
            too_short = length
        else:
            too_long = length
        length = min(3 * length, too_short + (too_long - too_short) / 3)
    return found
