"""The reduced group QP by Mehrotra's interior-point method, for few groups and any number of rows."""

import numpy as np

from cutplane.solver.core.certificate import Certificate
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.groups.data import GroupData, GroupIterate
from cutplane.solver.groups.newton import NewtonSystem, Point

MOST_STEPS = 200
ACCURACY = 0.2  # of the fit's tolerance
INFEASIBILITY_WEIGHT = 100  # what is left of the first point's infeasibility must be this much smaller still
TO_BOUNDARY = 0.98
LONGEST = 1e3  # stands for a step that nothing blocks
# Gondzio's correctors mend the few products that block a longer step.
CORRECTORS = 2  # each costs a solve, and saves about a tenth of the factorisations
SHORT_STEP = 0.7  # only a shorter step is corrected
HOPED_GROWTH = 1.5  # towards a length of this many times its own,
HOPED_GAIN = 0.2  # and this much more
CENTRAL = 10.0  # a product within this factor of the centre is left alone


class InteriorPoint:
    """Solves each working set from a fresh interior point near the last model."""

    name = "interior point"

    def __init__(self, data: GroupData) -> None:
        self._data = data

    def solve(self, iterate: GroupIterate, best: Certificate, stop: StopRule) -> GroupIterate:
        """The optimum over the working set."""
        if not len(iterate.pairs) or stop.expired:
            return iterate
        system = NewtonSystem(self._data, iterate)
        point = system.start()
        infeasible = 1.0
        for _ in range(MOST_STEPS):
            gap = float(point.surpluses @ point.multipliers) / system.objective(point)
            solved = max(gap, INFEASIBILITY_WEIGHT * infeasible) <= ACCURACY * stop.tol
            if solved or stop.expired or not system.factorise(point):
                break
            point, length = _predict_and_correct(system, point)
            infeasible *= 1 - length
        pairs = iterate.pairs.with_multipliers(point.multipliers[: len(iterate.pairs)])
        return GroupIterate.from_variables(pairs, point.model)


def _predict_and_correct(system: NewtonSystem, point: Point) -> tuple[Point, float]:
    products = point.surpluses * point.multipliers
    guess = system.step(point, -products)
    length = min(1.0, _longest(point, guess))
    reached = point.moved(guess, length)
    # One centre for all rows: in proportion to their weights, very uneven weights would take thousands of steps.
    centre = (reached.surpluses @ reached.multipliers / products.sum()) ** 2 * products.mean()
    target = centre - products - length * guess.surpluses * guess.multipliers
    step = system.step(point, target)
    length = min(1.0, TO_BOUNDARY * _longest(point, step))
    for _ in range(CORRECTORS if length < SHORT_STEP else 0):
        hoped = point.moved(step, min(1.0, HOPED_GROWTH * length + HOPED_GAIN))
        products = hoped.surpluses * hoped.multipliers
        changes = np.clip(products, centre / CENTRAL, CENTRAL * centre) - products
        target = target + np.maximum(changes, -CENTRAL * centre)
        mended = system.step(point, target)
        longer = min(1.0, TO_BOUNDARY * _longest(point, mended))
        if longer <= length:
            break
        step, length = mended, longer
    return point.moved(step, length), length


def _longest(point: Point, step: Point) -> float:
    fastest = -min((step.surpluses / point.surpluses).min(), (step.multipliers / point.multipliers).min())
    return 1 / max(float(fastest), 1 / LONGEST)
