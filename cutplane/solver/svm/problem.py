"""A support vector machine as the working-set loop sees it."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.certificate import Certificate, Dual, Primal, best_shift
from cutplane.solver.core.clusters import sums
from cutplane.solver.core.loop import Iterate, Priced
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.svm.kernels import KernelMatrix

NEAR = 0.1  # of the targets' spread; constraints this close to binding join too
IMBALANCE = 1e-13  # as a share of all the multipliers, this much is the rounding of their sum


class Constraints(NamedTuple):
    """One entry for each constraint."""

    rows: Ints
    signs: Floats
    targets: Floats
    capacity: Floats

    def take(self, which: Ints) -> "Constraints":
        """Some of them."""
        return Constraints(self.rows[which], self.signs[which], self.targets[which], self.capacity[which])


class KernelProblem:
    """The weights of an iterate or a primal point are ``β``, one for each row."""

    def __init__(self, matrix: KernelMatrix, constraints: Constraints) -> None:
        self.matrix = matrix
        self.constraints = constraints
        self._scored = np.zeros(0)
        self._scores = np.zeros(0)

    def iterate(self, pairs: WorkingSet) -> Iterate:
        """The iterate with these multipliers."""
        rows = self.constraints.rows[pairs.keys]
        signs = self.constraints.signs[pairs.keys]
        return Iterate(pairs, sums(signs * pairs.multipliers, rows, len(self.matrix.X)))

    def scores(self, weights: Floats) -> Floats:
        """``Kβ``, from the data. The last one is remembered."""
        if weights is not self._scored:
            support = np.flatnonzero(weights)
            self._scored = weights
            self._scores = self.matrix.times(support, weights[support], np.arange(len(weights)))
        return self._scores

    def primal(self, weights: Floats) -> Primal:
        """These weights, with the bias in the middle of its best values."""
        return self._primal(weights, *self._losses(weights))

    def norm(self, weights: Floats) -> float:
        """``½ β'Kβ``."""
        return max(0.0, float(weights @ self.scores(weights)) / 2)

    def trivial_certificate(self) -> Certificate:
        """A constant model."""
        none = WorkingSet.empty((len(self.constraints.rows), 1))
        return Certificate(self.primal(np.zeros(len(self.matrix.X))), Dual(0.0, none))

    def price(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Priced:
        """Find the constraints that bind or nearly do."""
        near = NEAR * float((self.constraints.signs * self.constraints.targets).std())
        dual = self._dual(iterate)
        losses, bias = self._losses(iterate.weights)
        primal = self._primal(iterate.weights, losses, bias)
        return Priced(np.flatnonzero(losses >= -near), best.with_primal(primal).with_dual(dual))

    def last_bounds(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Certificate:
        """Pricing is one pass."""
        return self.price(iterate, best, stop).certificate

    def _dual(self, iterate: Iterate) -> Dual:
        """Clip the multipliers to their capacities, and scale the heavier sign down until the two balance."""
        _, signs, targets, capacity = self.constraints.take(iterate.pairs.keys)
        multipliers = np.minimum(iterate.pairs.multipliers, capacity)
        totals = sums(multipliers, (signs > 0).astype(np.int64), 2)
        if np.ptp(totals) > IMBALANCE * totals.sum():
            heavier = (signs > 0) == totals.argmax()
            multipliers[heavier] *= totals.min() / totals.max()
        pairs = iterate.pairs.with_multipliers(multipliers)
        weights = self.iterate(pairs).weights
        same = np.array_equal(weights, iterate.weights)  # then their scores serve both bounds
        return Dual(float(targets @ multipliers) - self.norm(iterate.weights if same else weights), pairs)

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """Every primal point is already at its best."""
        return primal

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many support vectors these are."""
        return len(pairs)

    def _primal(self, weights: Floats, losses: Floats, bias: float) -> Primal:
        norms = self.norm(weights)
        slacks = np.maximum(0.0, losses)
        value = norms + float(self.constraints.capacity @ slacks)
        return Primal(value, norms, weights, np.array([bias]), slacks)

    def _losses(self, weights: Floats) -> tuple[Floats, float]:
        rows, signs, targets, capacity = self.constraints
        losses = targets - signs * self.scores(weights)[rows]
        up = signs > 0
        bias = best_shift(losses[~up], capacity[~up], losses[up], capacity[up])
        return losses - signs * bias, bias
