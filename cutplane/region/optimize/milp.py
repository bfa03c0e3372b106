"""MILPs in binaries and free numbers. HiGHS proposes the binaries, and a verified LP says what they are worth.

HiGHS's tolerances are absolute, so it is given the step from the relaxation's optimum, in units in which a number does
about as much as a binary. A proposal that is worth less than HiGHS claimed is ruled out, and the search goes on.
"""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.backends.highs import LinearProgram, Status
from cutplane.region.geometry import shape
from cutplane.region.geometry.simplex import PrecisionError
from cutplane.region.geometry.verified import Optimum, for_highs, natural_units, rounding, row_sizes
from cutplane.region.optimize.optimum import UnboundedError, solve_lp
from cutplane.region.rounding import rounding_error

TOLERANCE = 1e-9  # HiGHS's, on integrality and on the rows
SECONDS = 600.0  # so that a search always ends
MOST_PROPOSALS = 100  # one or two is usual
COST_RANGE = 2.0**24  # HiGHS's smallest cost is 1, unless its largest would then be more than this
AGREEMENT = 1e-8  # of the costs in play: how far HiGHS's tolerances may leave its claim below the verified cost


class Completion(NamedTuple):
    """The cheapest point with given binaries."""

    point: Floats
    error: float  # how far rounding of the data could move its cost


def solve_milp(A: Floats, b: Floats, binary: Bools, cost: Floats) -> Floats | None:
    """The least ``cost @ v`` over ``A @ v <= b``, or None if there is no such point."""
    each = np.eye(len(cost))[binary]
    A = np.r_[A, each, -each]
    b = np.r_[b, np.ones(len(each)), np.zeros(len(each))]
    try:
        relaxed = solve_lp(A, b, cost)
    except UnboundedError:
        if solve_milp(A, b, binary, np.zeros(len(cost))) is None:
            return None
        raise
    if relaxed is None:
        return None
    return _search(A, b, binary, cost, relaxed[0])


def _search(A: Floats, b: Floats, binary: Bools, cost: Floats, relaxed: Optimum) -> Floats | None:
    """Take proposals until none claims to beat the best verified one."""
    proposer = _Proposer(A, b, binary, cost, relaxed.point)
    best = None
    for _ in range(MOST_PROPOSALS):
        proposal = proposer.propose()
        if proposal is None:
            return None if best is None else best.point
        found = _completed(A, b, binary, cost, proposal)
        if found is not None and (best is None or cost @ (found.point - best.point) < 0):
            best = found
        if best is not None:
            is_sharper = proposer.hold(_settled(A, b, binary, cost, relaxed, best), best.point)
            if not is_sharper and not proposer.claims_to_beat(proposal, best):
                return best.point
        proposer.rule_out(proposal)
    raise PrecisionError(
        "The cheapest levels of the categories could not be verified. Scale the features, or hold some categories "
        "with fix."
    )


def _completed(A: Floats, b: Floats, binary: Bools, cost: Floats, proposal: Floats) -> Completion | None:
    """With the proposal's binaries, or None if no point has those."""
    point = np.where(binary, proposal.round() + 0.0, 0.0)
    room = b - A @ point
    has_numbers = A[:, ~binary].any(axis=1)
    if (room < -rounding_error(A, b, point))[~has_numbers].any():
        return None
    if binary.all():
        return Completion(point, 0.0)
    solved = solve_lp(A[has_numbers][:, ~binary], room[has_numbers], cost[~binary])
    if solved is None:
        return None
    point[~binary] = solved[0].point
    return Completion(point, solved[0].error)


def _settled(A: Floats, b: Floats, binary: Bools, cost: Floats, relaxed: Optimum, best: Completion) -> Bools:
    """The binaries whose switch alone, by the relaxation's multipliers, costs more than could still be saved."""
    most_saved = abs(cost @ (best.point - relaxed.point)) + relaxed.error + best.error
    is_bound = (np.count_nonzero(A, axis=1) == 1) & (A @ best.point == b)
    penalties = relaxed.multipliers[is_bound] @ np.abs(A[is_bound])
    return binary & (penalties > 2 * most_saved)


class _Proposer:
    """HiGHS on the centred and scaled problem. Points go in and come out in the caller's units."""

    def __init__(self, A: Floats, b: Floats, binary: Bools, cost: Floats, near: Floats) -> None:
        self._binary = binary
        self._centre = np.where(binary, 0.0, near)
        self._units = _units(A, b, binary, near)
        self._costs = cost * self._units
        sizes = row_sizes(A * self._units)
        room = b - A @ self._centre + rounding(A, b, self._centre) / 4
        lower = np.where(binary, 0.0, -np.inf)
        upper = np.where(binary, 1.0, np.inf)
        self._program = LinearProgram(len(cost), lower, upper)
        self._program.configure(mip_rel_gap=0.0, mip_abs_gap=0.0, mip_feasibility_tolerance=TOLERANCE)
        self._program.configure(time_limit=SECONDS)
        self._program.add_rows(A * self._units / sizes[:, None], upper=for_highs(room / sizes))
        self._program.make_integer(np.flatnonzero(binary))

    def propose(self) -> Floats | None:
        """The cheapest point that is left, if any is."""
        status = self._program.run(self._costs / self._cost_unit())
        if status == Status.kInfeasible:
            return None
        if status != Status.kOptimal:
            raise ValueError(
                f"The search among the categories' levels ended with status '{self._program.status_words}'. Hold some "
                "categories with fix."
            )
        return self._centre + self._program.point * self._units

    def claims_to_beat(self, proposal: Floats, best: Completion) -> bool:
        """Whether the proposal is cheaper by more than tolerances and rounding explain."""
        moving = self._units > 0
        costs = self._costs[moving]
        steps = (best.point - proposal)[moving] / self._units[moving]
        return bool(costs @ steps > AGREEMENT * np.abs(costs).max() + 2 * best.error)

    def hold(self, which: Bools, point: Floats) -> bool:
        """Keep these binaries as in the point. True if that takes away costs that had drowned the others."""
        coarse = self._cost_unit()
        other_costs = self._costs[~which & (self._costs != 0)]
        had_drowned = (np.abs(other_costs) < coarse).any()
        self._program.add_rows(np.eye(len(point))[which], point[which], point[which])
        self._costs = np.where(which, 0.0, self._costs)
        return bool(had_drowned and self._cost_unit() < coarse)

    def rule_out(self, proposal: Floats) -> None:
        """Require some binary to differ from the proposal's."""
        is_set = self._binary & (proposal > 0.5)
        signs = np.where(is_set, 1.0, -1.0) * self._binary
        self._program.add_rows(signs[None], upper=is_set.sum() - 1.0)

    def _cost_unit(self) -> float:
        sizes = np.abs(self._costs[self._costs != 0])
        return max(sizes.min(), sizes.max() / COST_RANGE) if len(sizes) else 1.0


def _units(A: Floats, b: Floats, binary: Bools, near: Floats) -> Floats:
    """1 for a binary. For a number, the step that makes up for a switch; 0 if no switch can make it move."""
    lower, upper = shape.box(A, b)
    effects = np.abs(A[:, binary]).max(axis=1, initial=0.0)
    moving = _linked(A, binary, ~binary & (lower < upper))
    units = binary.astype(float)
    if moving.any():
        distances = np.where(effects > 0, effects + rounding(A, b, near), 0.0)
        units[moving] = natural_units(A[:, moving], distances)
    return np.where(binary, 1.0, shape.within_box(units, A, b))


def _linked(A: Floats, binary: Bools, numbers: Bools) -> Bools:
    """Those of the numbers that a chain of rows joins to a binary. The others stay at the relaxation's optimum."""
    reached = binary
    while True:
        rows = A[:, reached].any(axis=1)
        grown = binary | (numbers & A[rows].any(axis=0))
        if (grown == reached).all():
            return grown & numbers
        reached = grown
