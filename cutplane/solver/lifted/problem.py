"""The lifted QP as the working-set loop sees it."""

import numpy as np

from cutplane.arrays import Floats
from cutplane.solver.core.certificate import Certificate, Dual, Primal, best_scale, best_shift
from cutplane.solver.core.loop import Priced
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.lifted.data import LiftedData, LiftedIterate

NEAR = 0.5  # of the margin; rows this close to binding join too, since the next solve may need them
ANCHORS = 4  # for each feature and each class: the closest rows, which join the first working set in any case
NARROWEST_START = 0.1  # annealing leaves wide margins, at which too few rows bind; a start may shrink this far


class LiftedProblem:
    """An inner row's 2^T constraints are priced at once, by taking signs."""

    def __init__(self, data: LiftedData, start: Floats) -> None:
        self._data = data
        self._varying = data.lifted.any(axis=0)
        table, margins = self._shifted(start, data.margins(start))
        scale = best_scale(data.norms(table), 0.0, margins, data.capacity, NARROWEST_START)
        self.start = scale * table  # at its best bias and scale
        self._start_margins = scale * margins

    def seed(self) -> LiftedIterate:
        """The first iterate, with the rows that nearly bind at the start."""
        data = self._data
        keys = [np.flatnonzero(self._start_margins < 1 + NEAR)]
        for side in (-1, 1):
            mine = np.flatnonzero(data.sides == side)
            by_margin = mine[np.argsort(self._start_margins[mine], kind="stable")]
            keys.append(by_margin[: ANCHORS * data.lifted.shape[1]])
        pairs = WorkingSet.of((len(data.sides), 1), np.concatenate(keys))
        no_terms = np.zeros((0, data.signs.shape[1]))
        return LiftedIterate(pairs, self.start, pairs.keys[:0], no_terms)

    def trivial_certificate(self) -> Certificate:
        """The start, or a constant model if that is better."""
        rows = len(self._data.sides)
        table, margins = self._shifted(np.zeros(self.start.shape), np.zeros(rows))
        constant = self._primal(table, margins)
        no_terms = np.zeros((0, self._data.signs.shape[1]))
        none = Dual(0.0, WorkingSet.empty((rows, 1)), no_terms)
        return Certificate(constant, none).with_primal(self._primal(self.start, self._start_margins))

    def price(self, iterate: LiftedIterate, best: Certificate, stop: StopRule) -> Priced:
        """Find the rows that bind or nearly do."""
        margins = self._data.margins(iterate.weights)
        table, shifted = self._shifted(iterate.weights, margins)
        scale = best_scale(self._data.norms(table), 0.0, shifted, self._data.capacity)
        best = best.with_primal(self._primal(scale * table, scale * shifted)).with_dual(self._dual(iterate))
        return Priced(np.flatnonzero(margins < 1 + NEAR), best)

    def last_bounds(self, iterate: LiftedIterate, best: Certificate, stop: StopRule) -> Certificate:
        """Pricing is one pass."""
        return best if iterate.weights is self.start else self.price(iterate, best, stop).certificate

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """Every primal point is already at its best."""
        return primal

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many rows hold a multiplier."""
        return len(pairs)

    def _dual(self, iterate: LiftedIterate) -> Dual:
        """Clip every multiplier to its bounds, and scale the heavier class down until the two balance."""
        data = self._data.take(iterate.pairs.keys)
        outer = data.sides > 0
        alpha = np.minimum(iterate.pairs.multipliers, data.capacity)
        totals = np.array([alpha[~outer].sum(), alpha[outer].sum()])
        by_side = totals.min() / np.where(totals > 0, totals, 1.0)
        factors = by_side[outer.astype(np.int64)]
        mu = iterate.terms_of(iterate.pairs.keys)
        np.clip(mu, -alpha[:, None], alpha[:, None], out=mu)
        mu[outer] = alpha[outer, None] * data.signs[outer]
        alpha *= factors
        mu *= factors[:, None]
        signed_rows = data.sides[:, None] * data.lifted
        gradient = np.vstack([alpha @ signed_rows, mu.T @ signed_rows])
        curved = data.curvature > 0
        value = alpha.sum() - (gradient[curved] ** 2 / data.curvature[curved]).sum() / 2
        return Dual(float(value), iterate.pairs.with_multipliers(alpha), mu)

    def _shifted(self, table: Floats, margins: Floats) -> tuple[Floats, Floats]:
        """With ``b_0`` in the middle of its best values, and no weight on a constant feature."""
        inner = self._data.sides < 0
        capacity = self._data.capacity
        losses = 1 - margins
        shift = best_shift(losses[inner], capacity[inner], losses[~inner], capacity[~inner])
        table = np.where(self._varying, table, 0.0)
        table[0, -1] += shift
        return table, margins + self._data.sides * shift

    def _primal(self, table: Floats, margins: Floats) -> Primal:
        norms = self._data.norms(table)
        slacks = np.maximum(0.0, 1 - margins)
        value = norms + float(self._data.capacity @ slacks)
        return Primal(value, norms, table[:, :-1], table[:, -1], slacks)
