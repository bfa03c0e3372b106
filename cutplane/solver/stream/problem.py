"""The streamed QP as the working-set loop sees it. Pricing is a pass, and its cells are the cuts."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.certificate import Certificate, Primal
from cutplane.solver.core.loop import Priced
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet
from cutplane.solver.groups.cone import Cone
from cutplane.solver.groups.data import GroupData, GroupIterate, Model
from cutplane.solver.groups.fit import GroupPlan, solve_groups
from cutplane.solver.stream.kernels import Partition, Tables
from cutplane.solver.stream.partition import groups_of, partition_for
from cutplane.solver.stream.passes import Totals, standing_of, sum_up
from cutplane.solver.stream.steps import step_towards
from cutplane.solver.stream.stream import Stream
from cutplane.solver.stream.thresholds import MOST_CELL_ENTRIES, MOST_CELLS

CELL_TOL = 0.1  # of the fit's tolerance
CELL_ROUNDS = 100
SLOW = 0.5  # after a pass that leaves more than this share of the gap, the next has finer cells


class SolvedPass(NamedTuple):
    """A pass, and the solved QP of its cells."""

    tables: Tables
    partition: Partition
    totals: Totals
    cells: GroupData
    primal: Primal  # of all the rows
    relaxed: Certificate  # of the cells; its dual bounds all the rows' QP too
    method: str


class CellProblem:
    """Each row stays in the group that ``grouping`` gives it. Making one takes a pass, at that model."""

    def __init__(
        self, stream: Stream, grouping: Model, cone: Cone | None, settings: Settings, plan: GroupPlan, stop: StopRule
    ) -> None:
        self._stream = stream
        self._grouping = np.column_stack([grouping.weights, grouping.biases])
        self._labels = grouping.labels
        self._cone = cone
        self._settings = settings
        self._plan = plan
        self._rng = np.random.default_rng(settings.seed)
        self._finer = 0
        self.last = self._survey(self._grouping, stop)
        self.upper = self.last  # the pass that gave the best primal point
        self.lower = self.last  # and the best dual one

    def seed(self) -> GroupIterate:
        """At the grouping's own model."""
        return GroupIterate.from_variables(self.held(), self._grouping)

    def trivial_certificate(self) -> Certificate:
        """The best of the passes so far."""
        return Certificate(self.upper.primal, self.lower.relaxed.dual)

    def price(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> Priced:
        """One pass gives the upper bound, and the QP of its cells the lower."""
        no_keys = np.zeros(0, dtype=np.int64)
        if best.gap <= stop.tol or stop.expired:
            return Priced(no_keys, best)
        self.last = self._survey(np.column_stack([iterate.weights, iterate.biases]), stop)
        self.upper = min(self.upper, self.last, key=lambda survey: survey.primal.value)
        self.lower = max(self.lower, self.last, key=lambda survey: survey.relaxed.dual.value)
        better = self.trivial_certificate()
        means = self.last.cells.X
        if better.gap > SLOW * best.gap and len(means) < MOST_CELLS and means.size < MOST_CELL_ENTRIES:
            self._finer += 1
        return Priced(no_keys, better)

    def last_bounds(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> Certificate:
        """The same. Once time is up, the passes so far must do."""
        return self.price(iterate, best, stop).certificate

    def finish(self, primal: Primal, stop: StopRule) -> Primal:
        """Every slack is at its least already."""
        return primal

    def busy_facets(self, pairs: WorkingSet) -> int:
        """How many groups hold a multiplier."""
        return int(np.count_nonzero(pairs.column_sums))

    def held(self, _: WorkingSet | None = None) -> WorkingSet:
        """Each pass makes new cells, so the working set is that of their own QP."""
        return self.last.relaxed.dual.pairs

    def stepped(self) -> Floats:
        """The next model to pass over the rows with."""
        tables, _, _, cells, _, (target, _), _ = self.last
        goal = np.column_stack([target.weights, target.biases])
        table = step_towards(goal, tables, cells, self._stream.sample, self._settings.C)
        weights = cells.allowed(table[:, :-1])
        biases = table[:, -1] - table[0, -1]
        return np.column_stack([weights, biases])

    def _survey(self, table: Floats, stop: StopRule) -> SolvedPass:
        sample = self._stream.sample
        tables = Tables(table, self._grouping, self._labels)
        standing = standing_of(sample.X, sample.labels, tables)
        partition = partition_for(sample, standing, table, stop.tol, self._finer, self._rng)
        totals = sum_up(self._stream, tables, partition)
        cells = self._cells(totals, groups_of(totals.keys, partition, len(table)))
        model = Model(table[:, :-1].copy(), table[:, -1].copy(), self._labels)
        norms = cells.norms(model.weights)
        value = norms + self._settings.C * totals.slack
        primal = Primal(value, norms, model.weights, model.biases, np.zeros(0))
        rule = StopRule(CELL_TOL * stop.tol, CELL_ROUNDS, stop.time_limit, started=stop.started)  # unreported
        outcome = solve_groups(cells, model, self._settings, self._plan, rule)
        return SolvedPass(tables, partition, totals, cells, primal, outcome.certificate, outcome.method)

    def _cells(self, totals: Totals, groups: Ints) -> GroupData:
        costs = totals.sums[:, -1]
        means = totals.sums[:, :-1] / costs[:, None]
        copies = np.ones(len(self._labels))
        varying = np.asarray(means.any(axis=0))
        capacity = self._settings.C * costs
        return GroupData(means, capacity, self._labels[groups], groups, self._labels, copies, varying, self._cone)


class DampedSteps:
    """The loop's reduced solver. The cells' QP is solved already, and this goes part of the way to its optimum."""

    def __init__(self, problem: CellProblem) -> None:
        self._problem = problem

    @property
    def name(self) -> str:
        """What solved the last cells."""
        return f"{self._problem.last.method}, on the means of cells"

    def solve(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> GroupIterate:
        """Unless the fit is about to end."""
        if best.gap <= stop.tol or stop.expired:
            return iterate
        return GroupIterate.from_variables(iterate.pairs, self._problem.stepped())
