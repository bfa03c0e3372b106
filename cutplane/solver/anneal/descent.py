"""Descent on a softened objective. It works in whitened coordinates and in float32, since it only proposes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.clock import Deadline
from cutplane.solver.anneal.lbfgs import Walk, advance
from cutplane.solver.anneal.whitening import Whitening
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.rows import Rows

SETTLED = 2e-3  # a leg that gains less than this share ends the descent
SUSPECT = 0.05  # a change of this share is more than the noise of sampling the rows
SURE_DEPTH = 3.0  # in temperatures: a row that is less than this clear of the margin is always scored
FADING_DEPTH = 1.5  # beyond that, its chance falls by e for each this many
LEAST_CHANCE = 1 / 32
WHITENING_ROWS = 5000  # of coded rows, so many are written out to find their axes,
ROWS_PER_FEATURE = 5  # or more if they are wide

Loss = Callable[[Any], tuple[float, Floats]]  # the mean slack and its gradient, for a table of scores' coefficients
Runner = Callable[[Walk], None]  # takes a walk that has been started to its end


class Annealing(NamedTuple):
    """How much of it a fit gets, which ``plan`` sets."""

    rows: int  # it runs on a sample of at most this many
    starts: int
    compiled: bool = True  # whether the loss is worth compiling


class Stage(NamedTuple):
    """One descent."""

    temperature: float  # in margins
    steps: int  # at the most
    norm_factor: float = 1.0  # above 1, it asks for a wider margin than the QP will
    leg: int = 15  # steps between two choices of the rows that matter


class WhitenedRows:
    """Rows with a last coordinate of 1. A *table* has, for each score, its whitened weights and then its bias.

    Coded rows stay as they are, and the table is carried to their cells instead.
    """

    def __init__(self, rows: Rows, C: float, rng: np.random.Generator) -> None:
        self.total_cost = C * float(rows.costs.sum())
        self.shares = rows.costs / rows.costs.sum()
        self.labels = rows.labels
        self.X = rows.X
        self._draws = rng.random(len(rows.X))
        if isinstance(rows.X, Coded):
            enough = max(WHITENING_ROWS, ROWS_PER_FEATURE * rows.X.shape[1])
            step = 1 + len(rows.X) // enough
            shares = self.shares[::step] / self.shares[::step].sum()
            self.whitening = Whitening.of(rows.X[::step].dense(), shares, self.total_cost)
            return
        self.whitening = Whitening.of(rows.X, self.shares, self.total_cost)
        count, features = rows.X.shape
        self.lifted = np.ones((count, features + 1), dtype=np.float32)
        self.lifted[:, :-1] = self.whitening.apply(rows.X - self.whitening.mean)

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


class Legs(NamedTuple):
    """Each makes, for a table, the runner of the leg that starts there."""

    near: Callable[[Floats], Runner]  # its loss is cheap, but right only near the table
    whole: Callable[[Floats], Runner]


class _Leg(NamedTuple):
    """Its values are logarithms."""

    origin: Floats
    first_value: float
    table: Floats
    value: float

    @property
    def gain(self) -> float:
        return self.first_value - self.value


def descend(table: Floats, legs: Legs, stage: Stage, stop: Deadline) -> tuple[Floats, float]:
    """A table with a lower sum of the norms and the loss, and that sum.

    A leg can seem to gain by neglecting what its loss leaves out. It is then run again on the whole loss.
    """

    def run(runner_at: Callable[[Floats], Runner], origin: Floats, steps_left: int) -> _Leg:
        walk.start(origin.ravel(), min(stage.leg, steps_left))
        runner_at(origin)(walk)
        now = walk.progress[0]
        reached = walk.point.reshape(table.shape).copy()
        return _Leg(origin, float(now["first_value"]), reached, float(now["value"]))

    if not stop.seconds_left:
        return table, math.inf
    walk = Walk.of(table.size)
    leg = run(legs.near, table, stage.steps)
    for left in range(stage.steps, 0, -stage.leg):
        later = max(0, left - stage.leg)
        if not leg.gain >= (SETTLED if later else SUSPECT) or not stop.seconds_left:
            break
        following = run(legs.near, leg.table, later)
        if following.first_value > leg.first_value + SUSPECT:
            walk = Walk.of(table.size)
            leg = run(legs.whole, leg.origin, left)
            if leg.gain < SETTLED:
                break
            following = run(legs.near, leg.table, later)
        leg = following
    return leg.table, math.exp(leg.value)


def runner_of(loss: Loss, norms: Loss, shape: tuple[int, ...], stop: Deadline) -> Runner:
    """For an objective that Python evaluates."""

    def run(walk: Walk) -> None:
        table = walk.trial.reshape(shape)
        gradient = walk.trial_gradient.reshape(shape)
        while True:
            slack, slack_gradient = loss(table)
            norm, norm_gradient = norms(table)
            np.add(slack_gradient, norm_gradient, out=gradient)
            if not (advance(walk, float(slack + norm)) and stop.seconds_left):
                return

    return run
