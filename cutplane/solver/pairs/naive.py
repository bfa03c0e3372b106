"""The naive polytope: each outer row against the inner class, by a linear SVM of its own.

Its facets share nothing. So each is the pair QP's facet with ``w_0 = 0``, and with its own copy of each inner row.
"""

import numpy as np

from cutplane.arrays import Floats, Ints, chunks, row_dots
from cutplane.clock import OutOfTimeError
from cutplane.solver.core import loop
from cutplane.solver.core.certificate import FLAT, Certificate, Dual, Primal
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.loop import Iterate, Priced
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet, found_keys
from cutplane.solver.pairs.bounds import within_capacity
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.facets import highest_facets
from cutplane.solver.pairs.fit import PairPlan
from cutplane.solver.pairs.sweeps import PARTITIONS, FacetMethod, Sweep
from cutplane.solver.pairs.thresholds import NEW_PAIRS
from cutplane.solver.search import Search

PENALTY = 30.0  # ρ·C·tol: this keeps each multiplier within its capacity to well below the tolerance
FINEST_TOL = 1e-8  # a higher penalty than this one's would drown the rest of a facet's QP in rounding
FOUND_ENTRIES = 2**22  # facets times their furthest inner rows, held at once


def fit_naive(rows: Rows, C: float, plan: PairPlan, stop: StopRule) -> Fit:
    """Solve for rows labelled 0 (inner, first) and 1 (outer). The slacks reported are each facet's largest."""
    merged = PairData.of(rows, C)
    method = plan.method(merged)
    data = merged._replace(copies=np.ones(len(merged.outer)), outer_capacity=merged.outer_capacity / merged.copies)
    search = method.searches.over(data.inner)
    problem = NaiveProblem(data, merged.copies, search)
    outcome = loop.solve(problem, SeparateFacets(data, method.facets), data.cold_start(), stop)
    fit = Fit(outcome, search.name)
    try:
        scores, deciding = highest_facets(outcome.certificate.primal, rows.X, method.searches, stop)
    except OutOfTimeError:
        return fit
    return fit._replace(outside=scores > 0, deciding=deciding)


class SeparateFacets:
    """Solves each facet over its working pairs."""

    def __init__(self, data: PairData, method: FacetMethod) -> None:
        self.name = f"facet by facet ({method.name})"
        self._data = data
        self._method = method

    def solve(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Iterate:
        """The optimum over the working set."""
        pairs = iterate.pairs
        weights = iterate.weights.copy()
        data = self._data._replace(inner=self._data.inner[pairs.columns])  # a copy of the inner row for each pair
        capacity = self._data.inner_capacity[pairs.columns]
        penalties = PENALTY / max(stop.tol, FINEST_TOL) / capacity
        sweep = Sweep.of(data, pairs, penalties, 0.0, weights, penalties * (pairs.multipliers - capacity))
        sweep = sweep._replace(columns=np.arange(len(pairs)), extra_parts=len(pairs) % PARTITIONS)
        self._method.visit(sweep, pairs.used_rows, stop)
        return Iterate(pairs.with_multipliers(sweep.multipliers), weights)


class NaiveProblem:
    """All the SVMs at once. An outer row's ``copies`` have one SVM each."""

    def __init__(self, data: PairData, copies: Floats, search: Search) -> None:
        self._data = data
        self._copies = copies
        self._search = search
        search.set_offsets(np.zeros(len(data.inner)))
        # Enough inner rows to outweigh any outer one, which is as far as a facet's best bias can reach.
        reached = np.sort(data.inner_capacity).cumsum()
        enough = np.searchsorted(reached, data.outer_capacity.max(), side="right")
        self._count = min(len(data.inner), int(enough) + NEW_PAIRS)

    def trivial_certificate(self) -> Certificate:
        """No weights."""
        start = self._data.cold_start()
        _, primal = self._evaluate(start.weights)
        return Certificate(primal, Dual(0.0, start.pairs))

    def price(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Priced:
        """Find the inner rows that reach furthest towards each facet, and shrink its multipliers by their overload."""
        keys, primal = self._evaluate(iterate.weights)
        pairs, _ = within_capacity(self._data, iterate.pairs, iterate.pairs.multipliers)
        normals = self._data.weights(pairs)[1:]
        value = float(self._copies @ (2 * pairs.row_sums - row_dots(normals, normals) / 2))
        return Priced(keys, best.with_primal(primal).with_dual(Dual(value, pairs)))

    def last_bounds(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Certificate:
        """Pricing is one pass."""
        return self.price(iterate, best, stop).certificate

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """Every primal point is already at its best."""
        return primal

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many facets hold a pair."""
        return len(pairs.used_rows)

    def _furthest(self, normals: Floats) -> tuple[Floats, Ints]:
        if normals.any():
            return self._search.top(normals, self._count)
        scores, found = self._search.top(normals[:1], self._count)  # no weights yet, so one search serves all
        return scores.repeat(len(normals), axis=0), found.repeat(len(normals), axis=0)

    def _evaluate(self, weights: Floats) -> tuple[Ints, Primal]:
        """The pairs worth having, and the model with each bias in the middle of its best values."""
        data = self._data
        normals = weights[1:]
        slackless = 1 - row_dots(normals, data.outer)  # the least bias at which the outer row needs no slack
        biases = np.empty(len(normals))
        losses = np.empty(len(normals))
        slacks = np.empty(len(normals))
        keys = []
        for part in chunks(len(normals), self._count, FOUND_ENTRIES):
            scores, found = self._furthest(normals[part])
            kinks = -1 - scores  # the bias from which each of these inner rows needs slack
            costs = data.inner_capacity[found]
            slopes = costs.cumsum(axis=1) / data.outer_capacity[part, None] - 1  # of the loss, beyond each kink
            biases[part] = _best_biases(kinks, slopes, slackless[part])
            inner_slacks = np.maximum(0.0, biases[part, None] - kinks)
            outer_slacks = np.maximum(0.0, slackless[part] - biases[part])
            losses[part] = row_dots(costs, inner_slacks) + data.outer_capacity[part] * outer_slacks
            slacks[part] = np.maximum(inner_slacks[:, 0], outer_slacks)
            wanted = np.arange(self._count) < (slopes < 0).sum(axis=1, keepdims=True) + NEW_PAIRS
            facets = np.arange(part.start, part.stop)
            keys.append(found_keys(data.shape, facets, np.where(wanted, found, -1)))
        norms = float(self._copies @ row_dots(normals, normals)) / 2
        value = norms + float(self._copies @ losses)
        return np.concatenate(keys), Primal(value, norms, weights, np.r_[0.0, biases], slacks)


def _best_biases(kinks: Floats, slopes: Floats, slackless: Floats) -> Floats:
    kinks = np.c_[kinks, np.full(len(kinks), np.inf)]
    each = np.arange(len(kinks))
    lowest = np.minimum(slackless, kinks[each, (slopes < -FLAT).sum(axis=1)])
    highest = np.minimum(slackless, kinks[each, (slopes < FLAT).sum(axis=1)])
    return (lowest + np.maximum(highest, kinks[:, 0])) / 2
