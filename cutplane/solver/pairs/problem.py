"""The pair QP as the working-set loop sees it."""

import contextlib
import dataclasses
import math
from collections.abc import Iterable

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.clock import NEVER, Deadline, OutOfTimeError
from cutplane.solver.core.certificate import Certificate, Dual, Primal
from cutplane.solver.core.loop import Priced
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.pairs.bounds import dual_point, primal_point
from cutplane.solver.pairs.data import PairData, PairIterate
from cutplane.solver.pairs.facets import highest_facets, settle_biases
from cutplane.solver.pairs.polish import polish
from cutplane.solver.pairs.pricing import Pricer
from cutplane.solver.pairs.sweeps import FacetSweeps

# The bounds are tightened only when that may end the fit. These three are in tolerances:
STEADY = 4  # the most by which the estimate of the optimum has moved in the last round
SETTLE_WITHIN = 5  # the most by which the upper bound exceeds the estimate, for a pass over the inner rows to help
REPAIR_WITHIN = 0.9  # the same, for the lower bound to be worth raising
HURRIED_ROWS = 2000
FORGETTING = 0.9  # a poor polish counts this much less each round, so that polishing is always tried again
NEARLY_FEASIBLE = 0.9  # a repaired lower bound above this share of the estimate only rises by ever smaller steps


class PairProblem:
    """Prices random shards at first. Otherwise all facets pick the same few inner rows, and overload them."""

    def __init__(
        self, data: PairData, pricer: Pricer, sweeps: FacetSweeps, shards: Iterable[int], last_call: Deadline
    ) -> None:
        """``shards`` has their number for each of the first rounds. Even the last pass ends at ``last_call``."""
        self._last_call = last_call
        self._data = data
        self._pricer = pricer
        self._sweeps = sweeps
        self._shards = iter(shards)
        self._estimate = 0.0
        self._left_by_polish = 0.0  # the share of the upper bound's excess that the last polish did not remove
        self._settled: Primal | None = None
        self.highest = (np.zeros(0), np.zeros(0, dtype=np.int64))  # the inner rows' scores and facets under it

    def trivial_certificate(self) -> Certificate:
        """No weights, and every outer row given up."""
        start = self._data.cold_start()
        margins = np.zeros(len(self._data.outer))
        primal = primal_point(self._data, start.weights, start.slacks, margins)
        return Certificate(primal, Dual(0.0, start.pairs))

    def price(self, iterate: PairIterate, best: Certificate, stop: StopRule) -> Priced:
        """Find each facet's most violated pairs. A sample of them gives no bounds."""
        iterate = dataclasses.replace(iterate, slacks=np.maximum(iterate.slacks, 0.0))
        keys = iterate.pairs.keys
        with contextlib.suppress(OutOfTimeError):
            shards = next(self._shards, None)
            if shards:
                keys = self._pricer.price_sample(self._data, iterate, shards, stop)
            else:
                keys, margins = self._pricer.price(self._data, iterate, stop)
                best = self._certify(iterate, keys, margins, best, stop)
        return Priced(keys, self.last_bounds(iterate, best, stop) if stop.expired else best)

    def last_bounds(self, iterate: PairIterate, best: Certificate, stop: StopRule) -> Certificate:
        """With time left, price everything. Without, the last pass is the one that gives the inner slacks."""
        if not stop.expired:
            self._shards = iter(())
            return self.price(iterate, best, stop).certificate
        dual, _ = dual_point(self._data, iterate.pairs, iterate.slacks)
        best = best.with_dual(dual)
        if best.primal.norms > 0:
            return best
        normals = iterate.normals
        scores = self._data.scores(iterate.pairs, normals, iterate.slacks)
        highest = iterate.pairs.reduce_rows(np.maximum, scores, -np.inf)
        margins = np.minimum(2.0, row_dots(normals, self._data.outer) - highest)  # over the working set alone
        guess = primal_point(self._data, iterate.weights, iterate.slacks, margins)
        last = self.finish(guess, stop)
        return best._replace(primal=last) if math.isinf(last.value) else best.with_primal(last)

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """Choose the biases by the stated rule. Without time, a sample chooses them, and the value is unknown."""
        with contextlib.suppress(OutOfTimeError):
            return self._settle(primal, self._last_call)
        step = 1 + len(self._data.inner) // HURRIED_ROWS
        sample = self._data._replace(
            inner=self._data.inner[::step], inner_capacity=step * self._data.inner_capacity[::step]
        )
        scores, _ = highest_facets(primal, sample.inner, self._pricer.searches, NEVER)
        self._settled = settle_biases(sample, primal, scores)[0]._replace(value=math.inf)
        return self._settled

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many facets hold a pair."""
        return len(pairs.used_rows)

    def _certify(
        self, iterate: PairIterate, keys: Ints, margins: Floats, best: Certificate, stop: StopRule
    ) -> Certificate:
        """Take this round's bounds, and tighten them if that could end the fit."""
        priced = primal_point(self._data, iterate.weights, iterate.slacks, margins)
        previous = self._estimate
        dual, self._estimate = dual_point(self._data, iterate.pairs, iterate.slacks)
        best = best.with_primal(priced).with_dual(dual)
        moving = abs(self._estimate - previous) >= STEADY * stop.tol * self._estimate
        if best.gap <= stop.tol or moving:
            return best

        excess = self._excess(priced, stop)
        self._left_by_polish *= FORGETTING
        promising = excess * self._left_by_polish < REPAIR_WITHIN
        if promising and self._excess(best.primal, stop) > REPAIR_WITHIN / 2:
            with contextlib.suppress(OutOfTimeError):
                polished = polish(self._data, iterate, keys, margins, self._pricer, self._sweeps, stop)
                if self._excess(polished, stop) < SETTLE_WITHIN:
                    polished = self._settle(polished, stop)
                best = best.with_primal(polished)
                self._left_by_polish = self._excess(polished, stop) / excess
        if best.gap > stop.tol and self._excess(best.primal, stop) < REPAIR_WITHIN:
            best = self._repair_dual(iterate.with_pairs(iterate.pairs.add(keys)), best, stop)
        return best

    def _excess(self, primal: Primal, stop: StopRule) -> float:
        """How many tolerances an upper bound lies above the estimate."""
        return (primal.value / self._estimate - 1) / stop.tol

    def _repair_dual(self, iterate: PairIterate, best: Certificate, stop: StopRule) -> Certificate:
        last = -np.inf
        for pairs in self._sweeps.towards_feasibility(iterate, stop):
            dual, _ = dual_point(self._data, pairs, iterate.slacks)
            best = best.with_dual(dual)
            missing = (best.gap - stop.tol) * self._estimate
            hopeless = dual.value - last < missing / 2 and dual.value > NEARLY_FEASIBLE * self._estimate
            if best.gap <= stop.tol or hopeless or stop.expired:
                break
            last = dual.value
        return best

    def _settle(self, primal: Primal, deadline: Deadline) -> Primal:
        if primal is self._settled:
            return primal
        scores, facets = highest_facets(primal, self._data.inner, self._pricer.searches, deadline)
        self._settled, shift = settle_biases(self._data, primal, scores)
        self.highest = scores + shift, facets
        return self._settled
