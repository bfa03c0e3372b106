"""The group QP as the working-set loop sees it."""

import numpy as np

from cutplane.arrays import Floats
from cutplane.solver.core.certificate import Certificate, Dual, Primal, best_scale, best_shift
from cutplane.solver.core.loop import Priced
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.groups.balance import dual_point
from cutplane.solver.groups.data import GroupData, GroupIterate
from cutplane.solver.groups.selection import Rivals, Selection, Unselected

NARROWEST_START = 0.1  # annealing leaves wide margins, at which too few constraints bind; a start may shrink this far


class GroupProblem:
    """Prices each row against the groups of the other labels."""

    def __init__(self, data: GroupData, selection: Selection) -> None:
        self._data = data
        self._selection = selection
        self._start: tuple[Floats, Primal] | None = None  # the weights that were seeded from, and their bound
        self._rounds = 0

    def seed(self, weights: Floats, biases: Floats, stop: StopRule) -> GroupIterate:
        """The first iterate, from the constraints that nearly bind for this model."""
        weights = self._data.allowed(weights)
        margins = self._least_margins(weights, biases)
        scale = best_scale(self._data.norms(weights), 0.0, margins, self._data.capacity, NARROWEST_START)
        iterate = GroupIterate(WorkingSet.empty(self._data.shape), scale * weights, scale * biases)
        self._start = iterate.weights, self._primal(iterate.weights, iterate.biases, scale * margins)
        if stop.expired or isinstance(self._selection, Unselected):
            return iterate
        rivals = Rivals.of(self._data, iterate.weights, iterate.biases, self._selection.ranks, 1 + self._selection.near)
        return iterate.with_pairs(iterate.pairs.add(self._selection.first(iterate, rivals, stop)))

    def trivial_certificate(self) -> Certificate:
        """No weights and a slack of 1 for every row; or the model that was seeded from, if that is better."""
        rows, groups = self._data.shape
        no_weights = np.zeros((groups, self._data.X.shape[1]))
        primal = self._primal(no_weights, np.zeros(groups), np.zeros(rows))
        trivial = Certificate(primal, Dual(0.0, WorkingSet.empty(self._data.shape)))
        return trivial.with_primal(self._start[1]) if self._start else trivial

    def price(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> Priced:
        """Find each row's strongest rivals. A lower bound is worked out when it is due, or could end the fit."""
        rivals, primal = self._evaluate(iterate)
        keys = self._selection.next(iterate, rivals, stop)
        best = best.with_primal(primal)
        self._rounds += 1
        estimate = iterate.pairs.multipliers.sum() - self._data.norms(iterate.weights)
        promising = estimate > (1 - stop.tol) * best.primal.value
        if promising or self._rounds % self._selection.balance_every == 0 or stop.expired:
            best = best.with_dual(dual_point(self._data, iterate.pairs, stop))
        return Priced(keys, best)

    def last_bounds(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> Certificate:
        """One pass, unless the model is still the one that was seeded from."""
        if self._start is None or iterate.weights is not self._start[0]:
            _, primal = self._evaluate(iterate)
            best = best.with_primal(primal)
        return best.with_dual(dual_point(self._data, iterate.pairs, stop))

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """Make ``b_0`` zero. With two labels, shift the second one's biases to the middle of their best positions."""
        data = self._data
        biases = primal.biases - primal.biases[0]
        if stop.expired:  # the slacks are at their least already, and the shift would take another pass
            return primal._replace(biases=biases)
        margins = self._least_margins(primal.weights, biases)
        if data.labels[-1] == 1:
            first = data.row_labels == 0
            losses = 1 - margins
            shift = best_shift(losses[first], data.capacity[first], losses[~first], data.capacity[~first])
            biases = biases + shift * data.labels
            margins = margins + np.where(first, -shift, shift)
        return self._primal(primal.weights, biases, margins)

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many groups hold a multiplier."""
        return int(np.count_nonzero(pairs.column_sums))

    def _evaluate(self, iterate: GroupIterate) -> tuple[Rivals, Primal]:
        """Each row's strongest rivals, and the iterate made feasible, after stretching it as far as pays."""
        weights, biases = self._data.allowed(iterate.weights), iterate.biases
        rivals = Rivals.of(self._data, weights, biases, self._selection.ranks, 1 + self._selection.near)
        margins = rivals.margins[:, 0]
        scale = best_scale(self._data.norms(weights), 0.0, margins, self._data.capacity)
        return rivals, self._primal(scale * weights, scale * biases, scale * margins)

    def _least_margins(self, weights: Floats, biases: Floats) -> Floats:
        return Rivals.of(self._data, weights, biases, 1, np.inf).margins[:, 0]

    def _primal(self, weights: Floats, biases: Floats, margins: Floats) -> Primal:
        norms = self._data.norms(weights)
        slacks = np.maximum(0.0, 1 - margins)
        return Primal(norms + float(self._data.capacity @ slacks), norms, weights, biases, slacks)
