"""The reduced pair QP, facet by facet.

Two things tie the facets together, and each is loosened by a proximal term that is re-centred after every sweep.
The inner rows' capacities go into an augmented Lagrangian with penalties ``ρ_i``, whose multipliers are the slacks
``ξ_i``; and ``w_0`` follows ``-Σ t_j w_j`` by only a share ``κ`` of each change. A row's load is the sum of its
multipliers, and its price is ``ξ_i + ρ_i (load_i - C_i)``. A visit to facet j solves::

    minimise    ½‖u‖² / (1/t_j + κ) - 2 Σ_i β_i + Σ_i [price_i]₊² / 2ρ_i     over β >= 0 with Σ β <= C_j

where ``u = w_j - w_0`` moves by ``p_j - n_i`` times the facet's step size ``1/t_j + κ`` for each unit of ``β_i``.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.pairs.data import PairData, PairIterate
from cutplane.solver.pairs.penalty import Penalty
from cutplane.threads import in_parallel

SWEEPS = 7  # between two pricings
SAMPLED_SWEEPS = 3  # while pricing only samples, the working set is not worth more
RELAXATION = 0.6  # the share of its step that a proximal centre takes; one sweep does not earn the whole
REPAIR_GROWTH = 2.5  # a low penalty leaves overloads, which ever higher ones remove from a copy
REPAIR_SWEEPS = 14
COUPLING = 0.03  # κ·t; at 1, each facet would have to move w_0 by itself
FEW_FACETS = 10  # but among about this many, that is what each should do
SETTLED = 0.05  # a facet whose visit gained less than this share of the mean rests until the next round
RUN = 16  # neighbouring facets share inner rows, so visiting them in runs keeps those in the cache
FEWEST_RUNS = 1024  # fewer would not make the order random enough
PARTITIONS = 3  # a facet with very many pairs is solved in parts, and this many ways to split it take turns


class Sweep(NamedTuple):
    """What a visit reads, and from ``multipliers`` on, what it changes in place."""

    data: PairData
    starts: Ints
    columns: Ints
    penalties: Floats  # ρ; all zero when the slacks are held fixed
    coupling: float  # κ
    extra_parts: int  # below PARTITIONS
    multipliers: Floats
    shared: Floats  # w_0
    weights: Floats  # the other w_j
    prices: Floats
    gains: Floats  # how much each facet's last visit lowered its objective

    @classmethod
    def of(
        cls, data: PairData, pairs: WorkingSet, penalties: Floats, coupling: float, weights: Floats, prices: Floats
    ) -> "Sweep":
        """Start from a copy of the pairs' multipliers."""
        fixed = data, pairs.starts, pairs.columns, penalties, coupling, 0
        gains = np.zeros(len(data.outer))
        return cls(*fixed, pairs.multipliers.copy(), weights[0], weights[1:], prices, gains)


class FacetMethod(Protocol):
    """A way to solve one facet's QP exactly."""

    name: str

    def visit(self, sweep: Sweep, facets: Ints, stop: StopRule) -> None:
        """Solve each of these facets in turn, until time is up."""


class FacetSweeps:
    """A few sweeps a round, in a seeded random order."""

    def __init__(
        self,
        data: PairData,
        method: FacetMethod,
        rng: np.random.Generator,
        sampled_rounds: int = 0,
        threaded_entries: float = np.inf,
    ) -> None:
        """After the first round, ``sampled_rounds`` more have a working set that came from a sample."""
        self.name = f"facet by facet ({method.name})"
        self._data = data
        self._method = method
        self._rng = rng
        self._sampled = range(2, 2 + sampled_rounds)
        self._threaded_entries = threaded_entries
        self._penalty = Penalty()
        self._coupling = float(min(1.0, COUPLING / data.copies.mean() + FEW_FACETS / data.copies.sum()))
        self._rounds = 0
        self._sweeps = 0

    def solve(self, iterate: PairIterate, best: Certificate, stop: StopRule) -> PairIterate:
        """Move towards the optimum over the working set."""
        self._rounds += 1
        sampled = self._rounds in self._sampled
        if sampled:
            self._penalty = Penalty()
        else:
            self._penalty.adapt(best.gap)
        sweep = self._start(iterate)
        slacks = iterate.slacks
        facets = busy = iterate.pairs.used_rows
        for _ in range(SAMPLED_SWEEPS if sampled else SWEEPS):
            slacks = self._sweep(sweep, facets, slacks, stop)
            least_gain = SETTLED * sweep.gains.sum() / max(1, len(busy))
            facets = busy[sweep.gains[busy] >= least_gain]
        pairs = iterate.pairs.with_multipliers(sweep.multipliers)
        # An idle facet's weights are only rounding. At exactly zero, all such facets share one search.
        sweep.weights[pairs.row_sums == 0] = 0.0
        return PairIterate(pairs, np.vstack([sweep.shared, sweep.weights]), slacks)

    def towards_feasibility(self, iterate: PairIterate, stop: StopRule) -> Iterator[WorkingSet]:
        """Multipliers ever nearer to feasible. They are for the lower bound only: the slacks come out ruined."""
        sweep = self._start(iterate)
        slacks = iterate.slacks
        for number in range(REPAIR_SWEEPS):
            sweep.prices[:] = slacks + REPAIR_GROWTH * (sweep.prices - slacks)
            sweep.penalties[:] *= REPAIR_GROWTH
            slacks = self._sweep(sweep, iterate.pairs.used_rows, slacks, stop)
            if number % 2:
                yield iterate.pairs.with_multipliers(sweep.multipliers.copy())

    def apart(self, data: PairData, iterate: PairIterate, stop: StopRule) -> PairIterate:
        """Solve the facets of ``data`` with ``w_0`` and the slacks fixed."""
        weights = iterate.weights.copy()
        no_penalties = np.zeros(len(data.inner))
        sweep = Sweep.of(data, iterate.pairs, no_penalties, 0.0, weights, iterate.slacks.copy())
        self._method.visit(sweep, np.arange(len(data.outer)), stop)
        return PairIterate(iterate.pairs.with_multipliers(sweep.multipliers), weights, iterate.slacks)

    def _start(self, iterate: PairIterate) -> Sweep:
        capacity = self._data.inner_capacity
        penalties = self._penalty.value / capacity
        prices = iterate.slacks + penalties * (iterate.pairs.column_sums - capacity)
        return Sweep.of(self._data, iterate.pairs, penalties, self._coupling, iterate.weights.copy(), prices)

    def _sweep(self, sweep: Sweep, facets: Ints, slacks: Floats, stop: StopRule) -> Floats:
        """Visit the facets, re-centre both proximal terms, and return the new slacks."""
        self._sweeps += 1
        sweep = sweep._replace(extra_parts=self._sweeps % PARTITIONS)
        if len(sweep.columns) * len(sweep.shared) >= self._threaded_entries:
            self._visit_in_halves(sweep, facets, stop)
        else:
            self._method.visit(sweep, self._shuffle(facets), stop)
        moved = np.maximum(0.0, slacks + RELAXATION * (sweep.prices - slacks))
        sweep.prices[:] += moved - slacks
        residual = sweep.shared + self._data.copies @ sweep.weights  # zero at the optimum
        sweep.shared[:] -= RELAXATION * self._coupling * residual
        return moved

    def _visit_in_halves(self, sweep: Sweep, facets: Ints, stop: StopRule) -> None:
        """Visit two halves at once. Each doubles its effect on what they share, as if the other did the same."""
        doubled = sweep._replace(penalties=2 * sweep.penalties, coupling=2 * sweep.coupling)
        copies = [doubled._replace(shared=sweep.shared.copy(), prices=sweep.prices.copy()) for _ in range(2)]
        halves = np.array_split(self._shuffle(facets), 2)
        in_parallel(lambda k: self._method.visit(copies[k], halves[k], stop), range(2))
        sweep.shared[:] = (copies[0].shared + copies[1].shared) / 2
        sweep.prices[:] = (copies[0].prices + copies[1].prices) / 2

    def _shuffle(self, facets: Ints) -> Ints:
        run = min(RUN, len(facets) // FEWEST_RUNS)
        if run <= 1:
            return facets[self._rng.permutation(len(facets))]
        firsts = run * self._rng.permutation(math.ceil(len(facets) / run))
        order = (firsts[:, None] + np.arange(run)).ravel()
        return facets[order[order < len(facets)]]
