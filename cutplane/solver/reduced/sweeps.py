"""The reduced pair QP, facet by facet.

Two things tie the facets together, and each is loosened by a proximal term that is re-centred after every sweep.
The inner rows' capacities go into an augmented Lagrangian, whose multipliers are the slacks ``ξ_i``; and ``w_0``
follows ``-Σ t_j w_j`` by only a share ``κ`` of each change. With the pressure ``ξ_i + ρ_i (load_i - C_i)``, a visit
to facet j solves::

    minimise    ½‖u‖² / (1/t_j + κ) - 2 Σ_i β_i + Σ_i [pressure_i]₊² / 2ρ_i     over β >= 0 with Σ β <= C_j

where ``u = w_j - w_0`` moves by ``(1/t_j + κ)(p_j - n_i)`` for each unit of ``β_i``.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.certificate import Certificate
from cutplane.solver.loop import Iterate
from cutplane.solver.pairs.data import PairData
from cutplane.solver.stopping import StopRule
from cutplane.solver.working_set import WorkingSet
from cutplane.threads import in_parallel

SWEEPS = 7  # between two pricings
ROUGH_SWEEPS = 4  # while pricing only samples, the working set is not worth more
RELAXATION = 0.6  # the share of its step that a proximal centre takes; one sweep does not earn the whole
STIFFNESS = 0.8  # ρ·C at first: stiff springs carry the slacks to their places fastest
NEAR, SOFTENING, SOFTEST = 0.1, 0.6, 0.08  # within this gap they soften, since they make the slacks jitter
STUCK, STUCK_ROUNDS = 0.8, 8  # a gap that keeps this share for so long is stuck
JUMP, STIFFEST = 10.0, 1e5  # the whole cycle of stiffnesses fits within the loop's patience
STIFFENING, STIFFENINGS = 2.5, 14  # soft springs leave overloads, which ever stiffer ones press out of a copy
COUPLING = 0.03  # κ·t; at 1, each facet would have to drag w_0 along by itself
SETTLED = 0.05  # a facet whose visit gained less than this share of the mean rests until the next round
TWO_LANES = 200_000  # pairs times features from which a second thread pays
RUN = 16  # neighbouring facets share inner rows, so visiting them in runs keeps those in the cache


class Sweep(NamedTuple):
    """What a visit reads, and from ``multipliers`` on, what it changes in place."""

    data: PairData
    starts: Ints
    columns: Ints
    stiffness: Floats  # ρ; all zero when the slacks are held fixed
    coupling: float  # κ
    extra_parts: int  # a facet with very many pairs is solved in parts; varying their number mixes the pairs
    multipliers: Floats
    shared: Floats  # w_0
    weights: Floats  # the other w_j
    pressures: Floats
    gains: Floats  # how much each facet's last visit lowered its objective

    @classmethod
    def of(
        cls, data: PairData, pairs: WorkingSet, stiffness: Floats, coupling: float, weights: Floats, pressures: Floats
    ) -> "Sweep":
        """Start from a copy of the pairs' multipliers."""
        changing = pairs.multipliers.copy(), weights[0], weights[1:], pressures, np.zeros(len(data.outer))
        return cls(data, pairs.starts, pairs.columns, stiffness, coupling, 0, *changing)


class FacetMethod(Protocol):
    """A way to solve one facet's QP exactly."""

    compiled: bool

    def visit(self, sweep: Sweep, facets: Ints, stop: StopRule) -> None:
        """Solve each of these facets in turn, until time is up."""


class FacetSweeps:
    """A few sweeps a round, in a seeded random order."""

    def __init__(self, data: PairData, method: FacetMethod, rng: np.random.Generator) -> None:
        self._data, self._method, self._rng = data, method, rng
        self._stiffness, self._turn = STIFFNESS, 0
        self._gaps, self._softening = list[float](), True
        self.rough = False  # whether the working set came from a sample
        self.compiled = method.compiled
        self._coupling = float(min(1.0, COUPLING / data.copies.mean() + 10 / data.copies.sum()))

    def solve(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Iterate:
        """Move towards the optimum over the working set."""
        self._adapt(best.gap)
        sweep, slacks = self._start(iterate), iterate.prices
        facets = busy = np.flatnonzero(np.diff(sweep.starts))
        for _ in range(ROUGH_SWEEPS if self.rough else SWEEPS):
            slacks = self._sweep(sweep, facets, slacks, stop)
            facets = busy[sweep.gains[busy] >= SETTLED * sweep.gains.sum() / max(1, len(busy))]
        return Iterate(
            iterate.pairs.with_multipliers(sweep.multipliers), np.vstack([sweep.shared, sweep.weights]), slacks
        )

    def pressed(self, iterate: Iterate, stop: StopRule) -> Iterator[WorkingSet]:
        """Multipliers ever nearer to feasible. They are for the lower bound only: the slacks come out ruined."""
        sweep, slacks = self._start(iterate), iterate.prices
        busy = np.flatnonzero(np.diff(sweep.starts))
        for number in range(STIFFENINGS):
            sweep.pressures[:] = slacks + STIFFENING * (sweep.pressures - slacks)
            sweep.stiffness[:] *= STIFFENING
            slacks = self._sweep(sweep, busy, slacks, stop)
            if number % 2:
                yield iterate.pairs.with_multipliers(sweep.multipliers.copy())

    def apart(self, data: PairData, iterate: Iterate, stop: StopRule) -> WorkingSet:
        """Solve the facets of ``data`` with ``w_0`` and the slacks fixed. Changes the other weights in place."""
        sweep = Sweep.of(data, iterate.pairs, np.zeros(len(data.inner)), 0.0, iterate.weights, iterate.prices.copy())
        self._method.visit(sweep, np.arange(len(data.outer)), stop)
        return iterate.pairs.with_multipliers(sweep.multipliers)

    def _adapt(self, gap: float) -> None:
        """Soften near the end. If the gap is stuck, try stiffer springs in turn: the slacks may be crawling."""
        self._gaps = [] if self.rough else [*self._gaps, gap / (1.001 - gap)]  # near 1, a small fall is much progress
        if len(self._gaps) > STUCK_ROUNDS and self._gaps[-1] > STUCK * self._gaps[-1 - STUCK_ROUNDS]:
            self._gaps, self._softening = [], False
            self._stiffness = self._stiffness * JUMP if self._stiffness < STIFFEST else SOFTEST
        elif self._softening and gap < NEAR:
            self._stiffness = max(SOFTEST, self._stiffness * SOFTENING)

    def _start(self, iterate: Iterate) -> Sweep:
        data, (pairs, weights, slacks) = self._data, iterate
        stiffness = self._stiffness / data.inner_capacity
        pressures = slacks + stiffness * (pairs.column_sums - data.inner_capacity)
        return Sweep.of(data, pairs, stiffness, self._coupling, weights.copy(), pressures)

    def _sweep(self, sweep: Sweep, facets: Ints, slacks: Floats, stop: StopRule) -> Floats:
        """Visit the facets, re-centre both proximal terms, and return the new slacks."""
        self._turn += 1
        sweep = sweep._replace(extra_parts=self._turn % 3)
        if self.compiled and len(sweep.columns) * len(sweep.shared) >= TWO_LANES:
            self._visit_in_lanes(sweep, facets, stop)
        else:
            self._method.visit(sweep, self._shuffle(facets), stop)
        moved = np.maximum(0.0, slacks + RELAXATION * (sweep.pressures - slacks))
        sweep.pressures[:] += moved - slacks
        sweep.shared[:] -= RELAXATION * self._coupling * (sweep.shared + self._data.copies @ sweep.weights)
        return moved

    def _visit_in_lanes(self, sweep: Sweep, facets: Ints, stop: StopRule) -> None:
        """Visit two halves at once. Each doubles its effect on what they share, as if the other did the same."""
        lane = sweep._replace(stiffness=2 * sweep.stiffness, coupling=2 * sweep.coupling)
        lanes = [lane._replace(shared=sweep.shared.copy(), pressures=sweep.pressures.copy()) for _ in range(2)]
        halves = np.array_split(self._shuffle(facets), 2)
        in_parallel(lambda k: self._method.visit(lanes[k], halves[k], stop), range(2))
        sweep.shared[:] = (lanes[0].shared + lanes[1].shared) / 2
        sweep.pressures[:] = (lanes[0].pressures + lanes[1].pressures) / 2

    def _shuffle(self, facets: Ints) -> Ints:
        if (run := min(RUN, len(facets) // 1024)) <= 1:
            return facets[self._rng.permutation(len(facets))]
        order = (self._rng.permutation(-(-len(facets) // run))[:, None] * run + np.arange(run)).ravel()
        return facets[order[order < len(facets)]]
