"""The group QP as the working-set loop sees it."""

import contextlib

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.clock import OutOfTimeError
from cutplane.solver.certificate import Certificate, Dual, Primal, best_scale, best_shift
from cutplane.solver.groups.balance import dual_point
from cutplane.solver.groups.data import GroupData
from cutplane.solver.loop import Iterate, Priced
from cutplane.solver.search import Search
from cutplane.solver.stopping import StopRule
from cutplane.solver.working_set import WorkingSet

NEW_RIVALS = 4  # for each row in a round
NEAR = 0.4  # of the margin; constraints this close to binding join too, since the next solve may well need them
FEWEST_NEW = 1000  # a cautious round may add this many constraints, and half as many again as it has
SEEDS, SEEDS_PER_ERROR = 20_000, 10  # at the most: a model that gives a class up has all other rows on its margin
BALANCE_EVERY = 10  # rounds
ANCHORS = 10  # for each weight of a group
MANY_GROUPS = 200  # from here on the compiled search pays for its loading


class GroupProblem:
    """Prices each row against the groups of the other labels."""

    def __init__(self, data: GroupData, *, cautious: bool) -> None:
        """``cautious`` suits a working set that only grows: one stray solve must not bring in every constraint."""
        self.data, self._cautious, self._seen = data, cautious, np.zeros(0, dtype=np.int64)
        self._start: Primal | None = None
        self._priced = np.zeros(0)  # the weights that were seeded from
        self._near = NEAR if cautious else NEAR / 8  # a method of small steps needs less warning
        self._row_labels, self._rounds = data.labels[data.groups], 0

    def trivial_certificate(self) -> Certificate:
        """No weights and a slack of 1 for every row; or the model that was seeded from, if that is better."""
        (rows, count), features = self.data.shape, self.data.X.shape[1]
        primal = self._primal(np.zeros((count, features)), np.zeros(count), np.zeros(rows))
        none = Dual(0.0, WorkingSet.empty(self.data.shape))
        return Certificate(primal, none).with_primal(self._start or primal)

    def seed(self, weights: Floats, biases: Floats, stop: StopRule) -> Iterate:
        """The constraints that nearly bind for this model, and for each group some more that hold it in place."""
        empty = Iterate(WorkingSet.empty(self.data.shape), weights, biases)
        first, self._start = self._violated(empty, stop)
        if not len(first) and not self._cautious and not stop.expired:  # it separates with room to spare
            least = self._margins(weights, biases, 1, np.inf)[0].min()
            return self.seed(weights / least, biases / least, stop)
        keys = [first]
        self._priced = weights
        if self._cautious and not stop.expired:
            margins, rivals = (part[:, 0] for part in self._margins(weights, biases, 1, np.inf))
            spare = np.flatnonzero(margins > 1 + NEAR)
            reach = np.linalg.norm(self.data.X[spare], axis=1)
            spare = spare[np.argsort(margins[spare] / (reach + reach.mean() if reach.any() else 1.0), kind="stable")]
            for groups in (self.data.groups, rivals):  # the rows that a turn of the group would upset first
                ranked = spare[np.argsort(groups[spare], kind="stable")]
                places = np.arange(len(ranked)) - np.searchsorted(groups[ranked], groups[ranked])
                anchors = ranked[places < ANCHORS * (weights.shape[1] + 1)]
                keys.append(anchors * len(biases) + rivals[anchors])
        return empty._replace(pairs=empty.pairs.add(np.concatenate(keys)))

    def _violated(self, iterate: Iterate, stop: StopRule) -> tuple[Ints, Primal]:
        """Each row's strongest rivals, and the iterate made feasible."""
        weights, biases = iterate.weights, iterate.prices
        margins, rivals = self._margins(weights, biases, NEW_RIVALS, 1 + self._near)
        wanted = (rivals >= 0) & (margins <= margins[:, :1] + self._near)
        keys = (np.arange(len(margins))[:, None] * len(biases) + rivals)[wanted]
        if self._cautious and len(iterate.pairs):
            new = np.flatnonzero(~np.isin(keys, self._seen, assume_unique=True))
            keys = keys[new[np.argsort(margins[wanted][new], kind="stable")[: FEWEST_NEW + len(self._seen) // 2]]]
        elif self._cautious and len(keys) > (most := SEEDS + SEEDS_PER_ERROR * int((margins[:, 0] < 0.9).sum())):
            keys = keys[np.argsort(margins[wanted], kind="stable")[:most]]
        if not self._cautious or len(biases) == len(margins):
            with contextlib.suppress(OutOfTimeError):
                keys = self._from_the_groups(keys, iterate, stop)
        self._seen = np.union1d(self._seen, keys) if self._cautious else self._seen
        scale = best_scale(self.data.norms(weights), 0.0, margins[:, 0], self.data.capacity)
        return keys, self._primal(scale * weights, scale * biases, scale * margins[:, 0])

    def price(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Priced:
        """Take this round's bounds too. Among many groups balancing is slow, so it is done only when it may matter."""
        keys, primal = self._violated(iterate, stop)
        best = best.with_primal(primal)
        self._rounds += 1
        hope = iterate.pairs.multipliers.sum() - self.data.norms(iterate.weights) > (1 - stop.tol) * best.primal.value
        if self._cautious or hope or self._rounds % BALANCE_EVERY == 0 or stop.expired:
            best = best.with_dual(dual_point(self.data, iterate.pairs, stop))
        return Priced(keys, best)

    def last_bounds(self, iterate: Iterate, best: Certificate, stop: StopRule) -> Certificate:
        """One pass, unless the model is still the one that was seeded from."""
        if iterate.weights is not self._priced:
            best = best.with_primal(self._violated(iterate, stop)[1])
        return best.with_dual(dual_point(self.data, iterate.pairs, stop))

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """Make ``b_0`` zero. With two labels, shift the second one's biases to the middle of their best positions."""
        biases = primal.biases - primal.biases[0]
        if stop.expired:  # the slacks are at their least already, and the shift would take another pass
            return primal._replace(biases=biases)
        margins = self._margins(primal.weights, biases, 1, np.inf)[0][:, 0]
        if self.data.labels[-1] == 1:
            first, capacity = self._row_labels == 0, self.data.capacity
            shift = best_shift(1 - margins[first], capacity[first], 1 - margins[~first], capacity[~first])
            biases, margins = biases + shift * self.data.labels, margins + np.where(first, -shift, shift)
        return self._primal(primal.weights, biases, margins)

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many groups hold a multiplier."""
        return int(np.count_nonzero(pairs.column_sums))

    def _from_the_groups(self, keys: Ints, iterate: Iterate, stop: StopRule) -> Ints:
        """Add the rows that each group upsets most; and with a group for each row, each constraint's mirror image.

        Rows alone would all name the same few rivals, and biases meet constraints that form no cycle at no cost.
        """
        (pairs, weights, biases), X, count = iterate, self.data.X, len(self.data.labels)
        own = row_dots(X, weights[self.data.groups]) + biases[self.data.groups]
        rivals = row_dots(X[pairs.rows], weights[pairs.columns]) + biases[pairs.columns]
        bars = np.maximum(own - 1, pairs.reduce_rows(np.maximum, rivals, -np.inf))  # what each row puts up with now
        for label in range(self.data.labels[-1] + 1):
            mine, others = np.flatnonzero(self.data.labels == label), np.flatnonzero(self._row_labels != label)
            search = Search(X[others], compiled=len(mine) >= MANY_GROUPS)
            search.set_offsets(bars[others])
            found = search.top(weights[mine], min(NEW_RIVALS, len(others)), -biases[mine] - self._near, stop)[1]
            keys = np.r_[keys, (others[found] * count + mine[:, None])[found >= 0]]
        return np.r_[keys, keys % count * count + keys // count] if count == len(X) else keys

    def _primal(self, weights: Floats, biases: Floats, margins: Floats) -> Primal:
        norms, slacks = self.data.norms(weights), np.maximum(0.0, 1 - margins)
        return Primal(norms + float(self.data.capacity @ slacks), norms, weights, biases, slacks)

    def _margins(self, weights: Floats, biases: Floats, count: int, widest: float) -> tuple[Floats, Ints]:
        """Each row's ``count`` least margins below ``widest``, and their groups."""
        data = self.data
        own = row_dots(data.X, weights.take(data.groups, axis=0)) + biases[data.groups]
        margins, rivals = np.full((len(own), count), widest), np.full((len(own), count), -1)
        for label in range(data.labels[-1] + 1):
            rows, others = (
                slice(*np.searchsorted(self._row_labels, [label, label + 1])),
                np.flatnonzero(data.labels != label),
            )
            search, ranks = Search(weights[others], compiled=len(others) >= MANY_GROUPS), min(count, len(others))
            search.set_offsets(-biases[others])
            scores, found = search.top(data.X[rows], ranks, own[rows] - widest)
            margins[rows, :ranks], rivals[rows, :ranks] = own[rows, None] - scores, np.append(others, -1)[found]
        return margins, rivals
