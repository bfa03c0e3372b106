"""Mehrotra's interior-point method. A family supplies the Newton system, in which it eliminates what it can."""

from typing import NamedTuple, Protocol

import numpy as np
import scipy.linalg

from cutplane.arrays import Floats
from cutplane.clock import Deadline

DIAGONAL_SHIFT = 1e-14  # added to a matrix's diagonal, as a share of it, so that none is singular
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


class Point(NamedTuple):
    """A point, or a step. Each inequality has a surplus and a multiplier."""

    model: Floats
    surpluses: Floats
    multipliers: Floats

    def moved(self, step: "Point", length: float) -> "Point":
        """Along a step."""
        return Point(*(now + length * change for now, change in zip(self, step, strict=True)))


class NewtonSystem(Protocol):
    """Of one QP."""

    def start(self) -> Point:
        """With every surplus and multiplier positive. Only the model's own stationarity may be off."""

    def objective(self, point: Point) -> float:
        """The primal value."""

    def factorise(self, point: Point) -> bool:
        """Prepare for steps from this point. False if rounding has overtaken the method."""

    def step(self, point: Point, target: Floats) -> Point:
        """The Newton step that changes each product of a surplus and its multiplier by ``target``."""


def solve(system: NewtonSystem, accuracy: float, deadline: Deadline) -> Point:
    """To this relative gap, or as far as time and rounding allow."""
    point = system.start()
    infeasible = 1.0
    for _ in range(MOST_STEPS):
        gap = float(point.surpluses @ point.multipliers) / system.objective(point)
        solved = max(gap, INFEASIBILITY_WEIGHT * infeasible) <= accuracy
        if solved or not deadline.seconds_left or not system.factorise(point):
            break
        point, length = _predict_and_correct(system, point)
        infeasible *= 1 - length
    return point


def cholesky(matrix: Floats) -> Floats | None:
    """The factor that ``dpotrs`` takes, from the lower triangle, which is overwritten. None if there is none."""
    diagonal = np.einsum("ii->i", matrix)
    diagonal *= 1 + DIAGONAL_SHIFT
    if not np.isfinite(diagonal).all():
        return None
    factor, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=False, clean=False, overwrite_a=True)
    return None if failed else factor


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
    surplus_rate = (step.surpluses / point.surpluses).min()
    multiplier_rate = (step.multipliers / point.multipliers).min()
    fastest = -min(surplus_rate, multiplier_rate)
    return 1 / max(float(fastest), 1 / LONGEST)
