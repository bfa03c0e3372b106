"""Proposing the signs, which is the one part of a lifted fit that is not convex.

At temperature τ each ``|s|`` is softened to ``√(s² + τ²/T)``, and the hinge to ``τ log(1 + exp(·/τ))``.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, chunks
from cutplane.clock import Deadline
from cutplane.solver.anneal.descent import Annealing, Legs, Loss, Runner, Stage, WhitenedRows, descend, runner_of
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.lifted.data import curvature_of
from cutplane.threads import in_parallel

COLD_START = (Stage(1.0, 150), Stage(0.3, 150))  # the QP itself is the last, cold stage
WARM_START = COLD_START[1:]
FIRST_SKETCH = (Stage(1.0, 45), Stage(0.3, 45))  # a sketch only has to rank settings
NEXT_SKETCH = (Stage(0.3, 45),)
DEAD = 0.1  # a term whose whitened weights are below this share of a new one's is drawn anew
FAINTEST = -30.0  # lower exponents would only make slow, subnormal numbers
PIECE_SCORES = 2**16


class SignSearch(NamedTuple):
    """For rows about their mean."""

    rows: Rows
    curvature: Floats
    plan: Annealing
    rng: np.random.Generator

    @classmethod
    def of(cls, rows: Rows, terms: int, plan: Annealing, seed: int) -> "SignSearch":
        """On a sample of the rows, if there are many."""
        rng = np.random.default_rng(seed)
        return cls(rows.sample(plan.rows, rng), curvature_of(rows, terms), plan, rng)

    def annealed(self, C: float, start: Floats | None, stages: Sequence[Stage], stop: StopRule) -> Floats:
        """A table, from this one or else as the best of a few random starts."""
        rows = WhitenedRows(self.rows, C, self.rng)
        objective = SoftSigns(rows, self.curvature)

        def anneal(rng: np.random.Generator) -> tuple[float, Floats]:
            table = np.zeros(self.curvature.shape) if start is None else rows.table(start[:, :-1], start[:, -1])
            value = np.inf
            for stage in stages:
                table, value = objective.minimise(_revived(table, rng), stage, stop)
            return value, table

        results = in_parallel(anneal, self.rng.spawn(self.plan.starts if start is None else 1))
        return np.column_stack(rows.plain(min(results, key=lambda result: result[0])[1]))


def _revived(table: Floats, rng: np.random.Generator) -> Floats:
    """A term at zero has no gradient, so it would stay there."""
    terms, features = len(table) - 1, table.shape[1] - 1
    lengths = np.linalg.norm(table[1:, :-1], axis=1)
    dead = 1 + np.flatnonzero(lengths < DEAD / np.sqrt(terms))
    table = table.copy()
    noise = rng.normal(size=(len(dead), features + 1))
    table[dead] = noise / np.sqrt(terms * features)
    return table


class SoftSigns:
    """For one set of rows, at one C."""

    def __init__(self, rows: WhitenedRows, curvature: Floats) -> None:
        self._rows = rows
        self._curvature = curvature
        self._columns = np.ascontiguousarray(rows.lifted.T)
        self._sides = (2 * rows.labels - 1).astype(np.float32)

    def minimise(self, table: Floats, stage: Stage, stop: Deadline) -> tuple[Floats, float]:
        """A better whitened table, and its soft objective."""
        rows = self._rows
        curvature = self._curvature * (stage.norm_factor / rows.total_cost)
        temperature = stage.temperature
        depths = np.full(len(self._sides), np.inf)

        def norms(table: Floats) -> tuple[float, Floats]:
            plain = np.column_stack(rows.plain(table))
            gradient = curvature * plain
            value = float(np.vdot(plain, gradient)) / 2
            through_biases = gradient[:, -1:] * rows.whitening.mean
            gradient[:, :-1] = rows.whitening.apply(gradient[:, :-1] - through_biases)
            return value, gradient

        def leg_near(table: Floats) -> Runner:
            cooled = (table / temperature).astype(np.float32)
            parts = chunks(len(depths), len(table), PIECE_SCORES)
            levels = np.concatenate(in_parallel(lambda part: _levels(cooled, self._columns[:, part])[0], parts))
            np.minimum(depths, self._sides * levels - 1 / temperature, out=depths)  # a row that has mattered stays
            sampled_loss = self._loss(*rows.sample(depths), len(table), temperature)
            return runner_of(sampled_loss, norms, table.shape, stop)

        def whole_leg(table: Floats) -> Runner:
            loss = self._loss(np.arange(len(depths)), rows.shares, len(table), temperature)
            return runner_of(loss, norms, table.shape, stop)

        return descend(table, Legs(leg_near, whole_leg), stage, stop)

    def _loss(self, chosen: Any, shares: Floats, scores: int, temperature: float) -> Loss:
        pieces = []
        for part in chunks(len(chosen), scores, PIECE_SCORES):
            places = chosen[part]
            piece_columns = self._columns.take(places, axis=1)
            pieces.append((piece_columns, self._sides[places], shares[part].astype(np.float32)))

        def loss(table: Floats) -> tuple[float, Floats]:
            cooled = (table / temperature).astype(np.float32)
            parts = in_parallel(lambda piece: _soft_loss(cooled, *piece, 1 / temperature), pieces)
            slacks, gradients = zip(*parts, strict=True)
            return temperature * sum(slacks), np.sum(gradients, axis=0, dtype=np.float64)

        return loss


def _levels(table: Any, columns: Any) -> tuple[Any, Any, Any]:
    """In temperatures: each row's softened violation, its scores, and the terms' softened absolute values.

    The softening's own lift, ``√T`` at zero, is left to ``b_0``.
    """
    scores = table @ columns
    sizes = np.square(scores[1:])
    sizes += 1 / len(sizes)
    np.sqrt(sizes, out=sizes)
    return scores[0] + sizes.sum(axis=0), scores, sizes


def _soft_loss(table: Any, columns: Any, sides: Any, shares: Any, margin: float) -> tuple[float, Any]:
    """The slacks of some rows and their gradient, in temperatures."""
    levels, slopes, sizes = _levels(table, columns)
    shortfalls = margin - sides * levels
    decays = np.exp(np.maximum(-np.abs(shortfalls), FAINTEST))
    slacks = np.maximum(shortfalls, 0) + np.log1p(decays)
    factors = -sides * shares * np.where(shortfalls > 0, 1, decays) / (1 + decays)
    slopes[0] = 1
    slopes[1:] /= sizes
    return float(shares.astype(np.float64) @ slacks), slopes @ (columns * factors).T
