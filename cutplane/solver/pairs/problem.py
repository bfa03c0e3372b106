"""The pair QP as the working-set loop sees it."""

import numpy as np

from cutplane.solver.certificate import Certificate, Dual, Primal
from cutplane.solver.loop import Iterate, Violations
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

    def price(self, iterate: Iterate, *, everything: bool = False) -> Violations:
        """Find each facet's most violated pairs."""
        self.shards = 1 if everything else max(1, self.shards // SHARD_GROWTH)
        self._sweeps.rough = self.shards > 1
        if self.shards > 1:
            return Violations(self.pricer.price_sample(self.data, *iterate, self.shards, self._rng), None)
        keys, self._margins = self.pricer.price(self.data, *iterate)
        return Violations(keys, primal_point(self.data, iterate.weights, iterate.prices, self._margins))

    def certify(self, iterate: Iterate, violations: Violations, best: Certificate, stop: StopRule) -> Certificate:
        """Take this round's bounds, and work on them if that could end the fit."""
        if violations.primal is None:
            return best
        previous, (dual, self._estimate) = self._estimate, dual_point(self.data, iterate.pairs, iterate.prices)
        best = best.with_primal(violations.primal).with_dual(dual)
        if best.gap <= stop.tol or abs(self._estimate - previous) >= STEADY * stop.tol * self._estimate:
            return best
        raw = self._excess(violations.primal, stop)
        self._promise *= FADING
        if self._excess(best.primal, stop) > PRESS_WITHIN / 2 and raw * self._promise < PRESS_WITHIN:
            primal = polish(self.data, iterate, violations.keys, self._margins, self.pricer, self._sweeps, stop)
            if self._excess(primal, stop) < SETTLE_WITHIN:
                primal = self.finish(primal)
            best, self._promise = best.with_primal(primal), self._excess(primal, stop) / raw
        if best.gap > stop.tol and self._excess(best.primal, stop) < PRESS_WITHIN:
            best = self._press(iterate._replace(pairs=iterate.pairs.add(violations.keys)), best, stop)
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

    def finish(self, primal: Primal) -> Primal:
        """Choose the biases by the stated rule."""
        if primal is not self._settled:
            scores, facets = highest_facets(primal, self.data.inner, compiled=self._sweeps.compiled)
            self._settled, shift = settle_biases(self.data, primal, scores)
            self.highest = scores + shift, facets
        assert self._settled is not None
        return self._settled

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many facets hold a pair."""
        return int(np.count_nonzero(np.diff(pairs.starts)))
