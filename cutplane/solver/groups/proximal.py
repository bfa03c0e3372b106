"""The reduced group QP for coded rows, by the method of multipliers.

A round minimises the augmented Lagrangian, which is the objective with each hinge rounded off about the last
multipliers. L-BFGS does that, in coordinates in which each group's own block of the Hessian is the identity. So a step
is one pass over the working rows, and nothing larger than one group's block is ever factorised.
"""

import numpy as np
import scipy.linalg

from cutplane.arrays import Floats
from cutplane.solver.anneal.lbfgs import Walk, advance
from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.groups.data import GroupData, GroupIterate
from cutplane.solver.groups.lagrangian import Evaluation, Lagrangian

FIRST_TEMPERATURE = 0.3  # in margins: the width of a rounded hinge. A narrower one saves rounds, but costs more steps
NARROWING = 0.5  # after a round that settles, if rounding leaves
FAR = 10.0  # this many times the tolerance, or
SLOW = 0.5  # this share of what it left before
ROUNDING_LEAD = 10.0  # a round has settled if rounding leaves this many times what its steps could still gain
LEAST_TEMPERATURE = 1e-4
MOST_STEPS = 30  # in a leg, which keeps one set of blocks
MOST_LEGS = 8
SETTLED = 0.01  # a round ends once a Newton step would gain this share of the gap that rounding leaves
ROUNDING_SHARE = 0.7  # of the tolerance, which rounding may take


class Screened(GroupIterate):
    """Its working set is the solver's own choice."""

    has_own_pairs = True


class ProximalSteps:
    """One update of the multipliers a round."""

    name = "method of multipliers (compiled)"

    def __init__(self, data: GroupData) -> None:
        self._data = data._replace(X=data.X.narrow())
        self._probes = self._data.X.probes()
        self._temperature = FIRST_TEMPERATURE
        self._rounding_gap = np.inf

    def solve(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> GroupIterate:
        """Move towards the optimum."""
        if stop.expired:
            return iterate
        table = np.column_stack([iterate.weights, iterate.biases])
        lagrangian = Lagrangian(self._data, self._probes, iterate.pairs, table, self._temperature)
        for _ in range(MOST_LEGS):
            table, last = _minimised(lagrangian, table, stop)
            # New multipliers would upset the balance that the last round needs, so that one goes on.
            if (
                last.rounding_gap > ROUNDING_SHARE * stop.tol * last.value
                or _is_settled(last, stop.tol)
                or stop.expired
            ):
                break
        is_slow = last.rounding_gap > SLOW * self._rounding_gap or last.rounding_gap > FAR * stop.tol * last.value
        if is_slow and last.rounding_gap > max(ROUNDING_SHARE * stop.tol * last.value, ROUNDING_LEAD * last.decrement):
            self._temperature = max(LEAST_TEMPERATURE, NARROWING * self._temperature)
        self._rounding_gap = last.rounding_gap
        table[:, :-1] -= table[:, :-1].mean(axis=0)  # the same scores, with the least norm
        return Screened.from_variables(lagrangian.multipliers(), table)


def _minimised(lagrangian: Lagrangian, start: Floats, stop: StopRule) -> tuple[Floats, Evaluation]:
    """The last table that it was evaluated at, and what it came to."""
    now = lagrangian.at(start)
    factors = lagrangian.factors()

    def divided(lines: Floats, transposed: int) -> Floats:
        result = np.zeros(start.shape)
        for group, factor in enumerate(factors):
            if factor is not None:
                result[group] = scipy.linalg.blas.dtrsv(factor, lines[group], trans=transposed)
        return result

    slopes = divided(now.gradient, 1)
    unit = float(np.linalg.norm(slopes))  # so that the first step, of length 1, is Newton's
    table = start
    walk = Walk.of(start.size)
    walk.start(np.zeros(start.size), MOST_STEPS)
    goes_on = unit > 0
    now = now._replace(decrement=unit**2 / 2)
    while goes_on and not stop.expired and not _is_settled(now, stop.tol):
        walk.trial_gradient[:] = unit * slopes.ravel()
        goes_on = advance(walk, now.value)
        table = start + unit * divided((walk.trial if goes_on else walk.point).reshape(start.shape), 0)
        now = lagrangian.at(table)
        slopes = divided(now.gradient, 1)
        now = now._replace(decrement=float((slopes**2).sum()) / 2)
    return table, now


def _is_settled(now: Evaluation, tol: float) -> bool:
    allowed = tol * now.value
    if now.rounding_gap < ROUNDING_SHARE * allowed:  # this round can be the last
        return now.gap < (1 + ROUNDING_SHARE) / 2 * allowed
    return now.decrement < SETTLED * now.rounding_gap
