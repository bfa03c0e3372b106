"""Feasible points of the QP and of its dual. The optimum lies between their values."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.solver.core.working_set import WorkingSet

OBJECTIVE_ROUNDING = 1e-8  # of an objective, whose terms may be far larger than their sum
FLAT = 1e-12  # a slope below this share of the costs is the rounding of a zero
WIDEST_STRETCH = 2.0
BISECTED_ROWS = 50_000
NARROW_BRACKET = 0.002


class Primal(NamedTuple):
    """A model, and a value that its objective over all constraints does not exceed."""

    value: float
    norms: float  # the part of the value that is not slack
    weights: Floats
    biases: Floats
    slacks: Floats


class Dual(NamedTuple):
    """Feasible multipliers and their value."""

    value: float
    pairs: WorkingSet
    terms: Floats | None = None  # where each of those has further multipliers, a row of them


class Certificate(NamedTuple):
    """The best point seen on each side."""

    primal: Primal
    dual: Dual

    @property
    def crossed(self) -> bool:
        """Whether the lower bound is above the upper one by more than rounding, so that one of them is wrong."""
        return not self.dual.value <= self.primal.value * (1 + OBJECTIVE_ROUNDING)

    @property
    def gap(self) -> float:
        """The relative duality gap. Bounds that have crossed prove nothing, so theirs is 1."""
        if self.crossed:
            return 1.0
        return max(0.0, 1 - self.dual.value / self.primal.value) if self.primal.value > 0 else 0.0

    def with_primal(self, primal: Primal) -> "Certificate":
        """Keep the better primal point."""
        return self._replace(primal=primal) if primal.value < self.primal.value else self

    def with_dual(self, dual: Dual) -> "Certificate":
        """Keep the better dual point."""
        return self._replace(dual=dual) if dual.value > self.dual.value else self


def best_shift(rising: Floats, rising_costs: Floats, falling: Floats, falling_costs: Floats) -> float:
    """The middle of the shifts ``s`` that minimise ``Σ cost·(rising + s)₊ + Σ cost·(falling - s)₊``."""
    kinks = np.r_[-rising, falling]
    order = np.argsort(kinks)
    slope = np.r_[rising_costs, falling_costs][order].cumsum() - falling_costs.sum()
    flat = FLAT * min(rising_costs.sum(), falling_costs.sum())
    first, last = np.minimum(np.searchsorted(slope, [-flat, flat]), len(kinks) - 1)
    return float(kinks[order[first]] + kinks[order[last]]) / 2


def best_scale(quadratic: float, linear: float, margins: Floats, costs: Floats, least: float = 1.0) -> float:
    """The ``s`` from ``least`` to 2 that minimises ``quadratic·s² + linear·s + Σ cost·(1 - s·margin)₊``."""
    if quadratic == 0:
        return 1.0
    margins = np.ascontiguousarray(margins)
    relief = costs * margins
    slope = linear - relief @ (margins < 1 / least)  # of all but the quadratic, just above the least s
    if 2 * quadratic * least + slope >= 0:
        return least
    most = WIDEST_STRETCH
    while len(margins) > BISECTED_ROWS and most - least > NARROW_BRACKET:  # which leaves few margins to sort
        middle = (least + most) / 2
        middle_slope = linear - relief @ (margins < 1 / middle)
        if 2 * quadratic * middle + middle_slope >= 0:
            most = middle
        else:
            least, slope = middle, middle_slope
    near = np.flatnonzero((margins > 1 / most) & (margins < 1 / least))
    near = near[np.argsort(-margins[near])]
    ends = np.r_[1 / margins[near], most]
    stationary = -(slope + np.r_[0.0, relief[near].cumsum()]) / (2 * quadratic)
    return max(least, float(np.minimum(stationary, ends).max()))
