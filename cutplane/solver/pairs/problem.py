"""The pair QP as the working-set loop sees it."""

import contextlib

import numpy as np

from cutplane.arrays import Ints, row_dots
from cutplane.clock import NEVER, Deadline, OutOfTimeError
from cutplane.solver.certificate import Certificate, Dual, Primal
from cutplane.solver.loop import Iterate, Priced
from cutplane.solver.pairs.bounds import dual_point, primal_point
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.facets import highest_facets, settle_biases
from cutplane.solver.pairs.polish import polish
from cutplane.solver.pairs.pricing import Pricer
from cutplane.solver.reduced.sweeps import FacetSweeps
from cutplane.solver.stopping import StopRule
from cutplane.solver.working_set import WorkingSet

SHARD_ROWS = 48  # of the smaller class, in each shard of the first round
MOST_SHARDS = 512  # more would only add rounds
SHARD_GROWTH = 2  # how much larger the shards are each round
# The bounds are worked on only when that may end the fit. These are in tolerances:
STEADY = 4  # the most by which the estimate of the optimum has moved in the last round
SETTLE_WITHIN = 5  # the most by which the upper bound exceeds the estimate, for a pass over the inner rows to help
PRESS_WITHIN = 0.9  # the same, for the lower bound to be worth pressing

FADING = 0.9  # by this each round, so that polishing is always tried again


class PairProblem:
    """Prices random shards at first. Otherwise all facets pick the same few inner rows, and overload them."""

    def __init__(self, data: PairData, sweeps: FacetSweeps, rng: np.random.Generator) -> None:
        self.data, self._sweeps, self._rng = data, sweeps, rng
        self.pricer = Pricer(data, compiled=sweeps.compiled)
        self.shards = 1
        self._margins = np.zeros(0)  # from the last full pricing
        self._estimate = 0.0
        self._promise = 0.0  # the share of the upper bound's excess that the last polish left, fading with time
        self._settled: Primal | None = None
        self.highest = (np.zeros(0), np.zeros(0, dtype=np.int64))  # the inner rows' scores and facets under it

    def start_sampling(self) -> None:
        """Price shards in the first rounds, as a cold start should."""
        self.shards = max(1, min(min(self.data.shape) // SHARD_ROWS, MOST_SHARDS))

    def trivial_certificate(self) -> Certificate:
        """No weights, and every outer row given up."""
        (facets, features), inner = self.data.outer.shape, len(self.data.inner)
        primal = primal_point(self.data, np.zeros((facets + 1, features)), np.zeros(inner), np.zeros(facets))
        return Certificate(primal, Dual(0.0, WorkingSet.empty(self.data.shape)))

    def price(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Priced:
        """Find each facet's most violated pairs, and take this round's bounds."""
        self.shards = max(1, self.shards // SHARD_GROWTH)
        self._sweeps.rough = self.shards > 1
        iterate = iterate._replace(prices=np.maximum(iterate.prices, 0.0))
        keys = iterate.pairs.keys
        with contextlib.suppress(OutOfTimeError):
            if self.shards > 1:
                keys = self.pricer.price_sample(self.data, *iterate, self.shards, self._rng, stop)
            else:
                keys, self._margins = self.pricer.price(self.data, *iterate, stop)
                best = self._certify(iterate, keys, best, stop)
        return Priced(keys, self.last_bounds(iterate, best, stop) if stop.expired else best)

    def last_bounds(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Certificate:
        """With time left, price everything. Without, the last pass is the one that gives the inner slacks."""
        if not stop.expired:
            self.shards = 1
            return self.price(iterate, best, stop).certificate
        pairs, weights, slacks = iterate
        best = best.with_dual(dual_point(self.data, pairs, slacks)[0])
        if best.primal.norms > 0:
            return best
        normals = weights[1:] - weights[0]
        highest = pairs.reduce_rows(np.maximum, self.data.scores(pairs, normals, slacks), -np.inf)
        margins = np.minimum(2.0, row_dots(normals, self.data.outer) - highest)  # over the working set alone
        return best.with_primal(self._settle(primal_point(self.data, weights, slacks, margins), NEVER))

    def _certify(self, iterate: Iterate, keys: Ints, best: Certificate, stop: StopRule) -> Certificate:
        """Take this round's bounds, and work on them if that could end the fit."""
        priced = primal_point(self.data, iterate.weights, iterate.prices, self._margins)
        previous, (dual, self._estimate) = self._estimate, dual_point(self.data, iterate.pairs, iterate.prices)
        best = best.with_primal(priced).with_dual(dual)
        if best.gap <= stop.tol or abs(self._estimate - previous) >= STEADY * stop.tol * self._estimate:
            return best
        raw = self._excess(priced, stop)
        self._promise *= FADING
        if self._excess(best.primal, stop) > PRESS_WITHIN / 2 and raw * self._promise < PRESS_WITHIN:
            with contextlib.suppress(OutOfTimeError):
                primal = polish(self.data, iterate, keys, self._margins, self.pricer, self._sweeps, stop)
                if self._excess(primal, stop) < SETTLE_WITHIN:
                    primal = self._settle(primal, stop)
                best, self._promise = best.with_primal(primal), self._excess(primal, stop) / raw
        if best.gap > stop.tol and self._excess(best.primal, stop) < PRESS_WITHIN:
            best = self._press(iterate._replace(pairs=iterate.pairs.add(keys)), best, stop)
        return best

    def _excess(self, primal: Primal, stop: StopRule) -> float:
        return (primal.value / self._estimate - 1) / stop.tol

    def _press(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Certificate:
        last = -np.inf
        for pairs in self._sweeps.pressed(iterate, stop):
            dual = dual_point(self.data, pairs, iterate.prices)[0]
            best, gain, last = best.with_dual(dual), dual.value - last, dual.value
            hopeless = gain < (best.gap - stop.tol) * self._estimate / 2 and dual.value > 0.9 * self._estimate
            if best.gap <= stop.tol or hopeless or stop.expired:
                break
        return best

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """Choose the biases by the stated rule."""
        return self._settle(primal, NEVER)

    def _settle(self, primal: Primal, deadline: Deadline) -> Primal:
        if primal is not self._settled:
            scores, facets = highest_facets(primal, self.data.inner, deadline, compiled=self._sweeps.compiled)
            self._settled, shift = settle_biases(self.data, primal, scores)
            self.highest = scores + shift, facets
        assert self._settled is not None
        return self._settled

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many facets hold a pair."""
        return int(np.count_nonzero(np.diff(pairs.starts)))
