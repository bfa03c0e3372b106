"""The naive polytope: each outer row against the inner class, by a linear SVM of its own.

Its facets share nothing. So each is the pair QP's facet with ``w_0 = 0``, and with its own copy of each inner row.
"""

import numpy as np

from cutplane.arrays import Floats, Ints, chunks, row_dots
from cutplane.clock import OutOfTimeError
from cutplane.solver import loop
from cutplane.solver.certificate import Certificate, Dual, Primal
from cutplane.solver.loop import Iterate, Priced
from cutplane.solver.pairs import seeding
from cutplane.solver.pairs.bounds import within_capacity
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.facets import highest_facets
from cutplane.solver.pairs.fit import chosen_method
from cutplane.solver.pairs.pricing import MOST_NEW_PAIRS
from cutplane.solver.reduced import facet_method
from cutplane.solver.reduced.sweeps import FacetMethod, Sweep
from cutplane.solver.rows import Rows
from cutplane.solver.search import Search
from cutplane.solver.settings import Settings
from cutplane.solver.solution import Fit
from cutplane.solver.stopping import StopRule
from cutplane.solver.warm import WarmStart
from cutplane.solver.working_set import WorkingSet

PENALTY = 30.0  # ρ·C·tol: a spring this stiff keeps each multiplier within its capacity to well below the tolerance


def fit_naive(rows: Rows, settings: Settings, stop: StopRule) -> Fit:
    """Solve for rows labelled 0 (inner, first) and 1 (outer). The slacks reported are each facet's largest."""
    method = facet_method(chosen_method(settings, len(rows.X)))
    problem = NaiveProblem(PairData.of(rows, settings.C), method)
    outcome = loop.solve(problem, problem, seeding.cold(problem.data, np.zeros(0, dtype=np.int64)), stop)
    fit = Fit(outcome, WarmStart(b"", settings.C, outcome.iterate))
    try:
        scores, deciding = highest_facets(outcome.certificate.primal, rows.X, stop, compiled=method.compiled)
    except OutOfTimeError:
        return fit
    return fit._replace(outside=scores > 0, deciding=deciding)


class NaiveProblem:
    """All the SVMs at once, as a problem and as its own reduced solver. An outer row's copies have one SVM each."""

    def __init__(self, data: PairData, method: FacetMethod) -> None:
        self._copies, self._method = data.copies, method
        self.data = data._replace(copies=np.ones(len(data.outer)), outer_capacity=data.outer_capacity / data.copies)
        self._search = Search(data.inner, compiled=method.compiled)
        self._search.set_offsets(np.zeros(len(data.inner)))
        # Enough inner rows to outweigh any outer one, which is as far as a facet's best bias can reach.
        enough = np.searchsorted(np.sort(data.inner_capacity).cumsum(), self.data.outer_capacity.max(), side="right")
        self._count = min(len(data.inner), int(enough) + MOST_NEW_PAIRS)

    def solve(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Iterate:
        """Solve each facet over its working pairs."""
        pairs, weights = iterate.pairs, iterate.weights.copy()
        data = self.data._replace(inner=self.data.inner[pairs.columns])
        capacity = self.data.inner_capacity[pairs.columns]
        stiffness = PENALTY / max(stop.tol, 1e-8) / capacity
        sweep = Sweep.of(data, pairs, stiffness, 0.0, weights, stiffness * (pairs.multipliers - capacity))
        sweep = sweep._replace(columns=np.arange(len(pairs)), extra_parts=len(pairs) % 3)
        self._method.visit(sweep, np.flatnonzero(np.diff(pairs.starts)), stop)
        return Iterate(pairs.with_multipliers(sweep.multipliers), weights, iterate.prices)

    def trivial_certificate(self) -> Certificate:
        """No weights."""
        start = seeding.cold(self.data, np.zeros(0, dtype=np.int64))
        return Certificate(self._evaluate(start.weights)[1], Dual(0.0, start.pairs))

    def price(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Priced:
        """Find the inner rows that reach furthest towards each facet, and shrink its multipliers by their overload."""
        keys, primal = self._evaluate(iterate.weights)
        pairs, _ = within_capacity(self.data, iterate.pairs, iterate.pairs.multipliers)
        normals = self.data.weights(pairs)[1:]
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
        return int(np.count_nonzero(np.diff(pairs.starts)))

    def _furthest(self, normals: Floats) -> tuple[Floats, Ints]:
        if normals.any():
            return self._search.top(normals, self._count)
        scores, found = self._search.top(normals[:1], self._count)  # no weights yet, so one search serves all
        return scores.repeat(len(normals), axis=0), found.repeat(len(normals), axis=0)

    def _evaluate(self, weights: Floats) -> tuple[Ints, Primal]:
        """Put each bias in the middle of its best values."""
        data, normals, keys = self.data, weights[1:], []
        loosest, biases = 1 - row_dots(normals, data.outer), np.zeros(len(weights))
        losses, slacks = np.empty((2, len(normals)))
        for part in chunks(len(normals), self._count, 2**22):
            scores, found = self._furthest(normals[part])
            kinks, costs = np.c_[-1 - scores, np.full(len(found), np.inf)], data.inner_capacity[found]
            surplus, each = costs.cumsum(axis=1) / data.outer_capacity[part, None] - 1, np.arange(len(found))
            low, high = (
                np.minimum(loosest[part], kinks[each, (surplus < edge).sum(axis=1)]) for edge in (-1e-12, 1e-12)
            )
            biases[1:][part] = bias = (low + np.maximum(high, kinks[:, 0])) / 2
            inner, outer = np.maximum(0.0, bias[:, None] - kinks[:, :-1]), np.maximum(0.0, loosest[part] - bias)
            losses[part] = row_dots(costs, inner) + data.outer_capacity[part] * outer
            slacks[part] = np.maximum(inner[:, 0], outer)
            wanted = np.arange(self._count) < (surplus < 0).sum(axis=1, keepdims=True) + MOST_NEW_PAIRS
            keys.append(((part.start + each[:, None]) * len(data.inner) + found)[wanted])
        norms = float(self._copies @ row_dots(normals, normals)) / 2
        return np.concatenate(keys), Primal(norms + float(self._copies @ losses), norms, weights, biases, slacks)
