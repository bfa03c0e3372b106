"""One facet's QP through a QP package.

The package gets the primal, whose Hessian is diagonal: the normal ``u``, the facet's slack, and a price ``η_i >= 0``
for each of its pairs, subject to ``u·(p - n_i) + slack + η_i >= 2``.
"""

import math

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.backends.quadprog import QPError
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.pairs.sweeps import Sweep
from cutplane.solver.reduced import PACKAGES
from cutplane.solver.reduced.program import Program

BLOCK_PAIRS = 96  # a facet with more is solved a part at a time, since a QP's time grows with the cube
BLOCK_SECONDS = 5.0  # a QP of that size that takes longer is cycling
FEW_FAILURES = 8  # so many in a sweep are forgiven, however few succeed
FULL = 1e-12  # of a capacity; this little room is rounding


class PackageFacets:
    """Visits facets in Python, one small dense QP each."""

    def __init__(self, package: str) -> None:
        self.name = package
        self._package = PACKAGES[package]

    def visit(self, sweep: Sweep, facets: Ints, stop: StopRule) -> None:
        """A facet on which the package fails is left as it was: its QP will be another by the next sweep."""
        failures = []
        solved = 0
        for facet in facets.tolist():
            if stop.expired:
                return
            first, end = sweep.starts[facet : facet + 2].tolist()
            parts = math.ceil((end - first) / BLOCK_PAIRS)
            parts += sweep.extra_parts if parts > 1 else 0
            sweep.gains[facet] = 0.0
            for part in range(parts):
                try:
                    self._solve(sweep, facet, slice(first + part, end, parts))
                    solved += 1
                except QPError as error:
                    failures.append(error)
        if len(failures) > max(solved, FEW_FAILURES):
            raise failures[0]

    def _solve(self, sweep: Sweep, facet: int, pairs: slice) -> None:
        data = sweep.data
        columns = sweep.columns[pairs]
        old = sweep.multipliers[pairs]
        spans = data.outer[facet] - data.inner[columns]
        penalties = sweep.penalties[columns]
        step_size = 1 / data.copies[facet] + sweep.coupling
        capacity = data.outer_capacity[facet]
        held = sweep.multipliers[sweep.starts[facet] : sweep.starts[facet + 1]]
        room = capacity - held.sum() + old.sum()
        if room <= FULL * capacity:
            return
        prices = sweep.prices[columns]
        needs = 2 - spans @ (sweep.weights[facet] - sweep.shared)
        excess = needs - np.maximum(prices, 0.0)
        slack = max(0.0, float(excess @ old) / room)
        program = _program(spans, step_size, needs + step_size * spans @ (old @ spans), room, slack)
        program = _with_prices(program, prices - penalties * old, penalties)
        new = self._package(program, BLOCK_SECONDS)[1]
        change = new * (room / max(room, new.sum())) - old
        normal_change = change @ spans
        sweep.gains[facet] += abs(excess @ change)
        sweep.multipliers[pairs] = np.maximum(old + change, 0.0)
        sweep.prices[columns] += penalties * change
        sweep.weights[facet] += normal_change / data.copies[facet]
        sweep.shared[:] -= sweep.coupling * normal_change


def _program(spans: Floats, step_size: float, needs: Floats, room: float, slack: float) -> Program:
    """The QP in the slack and in what the pairs add to the normal."""
    if spans.shape[1] > len(spans):  # only the spans' own subspace matters
        spans = np.asarray(np.linalg.qr(spans.T, mode="r")).T
    last = np.arange(spans.shape[1] + 1) == spans.shape[1]
    A = np.concatenate([spans, np.ones((len(spans), 1))], axis=1)
    return Program(~last / step_size, last * room, A, needs, last, last * slack)


def _with_prices(program: Program, resting: Floats, penalties: Floats) -> Program:
    """Add each price at the cost ``(η - resting)² / 2ρ``. Without a penalty the prices are constants."""
    if not penalties.any():
        return program._replace(lower=program.lower - np.maximum(resting, 0.0))
    return Program(
        np.concatenate([program.curvature, 1 / penalties]),
        np.concatenate([program.cost, -resting / penalties]),
        np.concatenate([program.A, np.eye(len(resting))], axis=1),
        program.lower,
        np.concatenate([program.nonnegative, np.ones(len(resting), dtype=bool)]),
        np.concatenate([program.start, resting]),
    )
