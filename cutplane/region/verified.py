"""Linear programs over ``A @ x <= b`` whose answers are checked against the inequalities themselves.

HiGHS proposes a point and multipliers. They are accepted if they are exact for data that differs from ours only by
rounding, entry by entry, a test that no choice of units can upset. Otherwise exact arithmetic solves the LP. So the
scaling here affects the speed alone.
"""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.backends.highs import LinearProgram, Status
from cutplane.region.simplex import maximise_exactly

ROUNDING = 2.0**-44  # 256 units in the last place, as a share of the terms of a sum
BALANCING_PASSES = 4
FARTHEST = 1e15  # HiGHS is not told of a facet that is this many times further than most
STEPS_PER_ROW = 100  # a run that needs more is cycling


class Optimum(NamedTuple):
    """A point at which a linear function is largest, and the multipliers that prove it."""

    point: Floats
    multipliers: Floats
    value: float
    error: float  # how far rounding of the data could move the value


def rounding(A: Floats, b: Floats, x: Floats) -> Floats:
    """By how much each inequality may be off at ``x``, for the rounding of its own terms."""
    return ROUNDING * (np.abs(x) @ np.abs(A.T) + np.abs(b))


def natural_units(A: Floats, b: Floats) -> Floats:
    """A power of two for each feature, in which the weights are of like size and most facets at a distance near 1."""
    used = (A != 0) & (np.count_nonzero(A, axis=1) > 1)[:, None]
    logs = np.log2(np.abs(A), where=used, out=np.zeros(A.shape))
    exponents = np.zeros(A.shape[1])
    for _ in range(BALANCING_PASSES):
        levels = np.where(used, logs + exponents, 0.0).sum(axis=1) / np.maximum(1, used.sum(axis=1))
        exponents = np.where(used, levels[:, None] - logs, 0.0).sum(axis=0) / np.maximum(1, used.sum(axis=0))
    units = 2.0 ** exponents.round()
    sizes = np.abs(A * units).max(axis=1)
    apart = (sizes > 0) & (b != 0)
    if not apart.any():
        return units
    distances = np.log2(np.abs(b[apart])) - np.log2(sizes[apart])
    return units * 2.0 ** np.clip(np.quantile(distances, 0.3, method="lower").round(), -500, 500)


def row_sizes(A: Floats) -> Floats:
    """A power of two near each row's largest entry; 1 for a row of zeros."""
    return np.ldexp(1.0, np.frexp(np.abs(A).max(axis=1))[1])


class Inequalities:
    """A system that ``start`` satisfies up to rounding. It may grow or change, and each solve starts from the last."""

    def __init__(self, A: Floats, b: Floats, start: Floats, units: Floats) -> None:
        self._units = units
        self._start = start / units
        self._A = np.zeros((0, len(units)))
        self._b = np.zeros(0)
        self._sizes = np.zeros(0)
        self._program = LinearProgram(len(units))
        self._program.configure(primal_feasibility_tolerance=1e-10, dual_feasibility_tolerance=1e-10)
        self._program.configure(small_matrix_value=1e-12)
        self.add(A, b)

    def add(self, A: Floats, b: Floats) -> None:
        """Append inequalities."""
        sizes = row_sizes(A * self._units)
        A = A * self._units / sizes[:, None]
        self._A = np.concatenate([self._A, A])
        self._b = np.concatenate([self._b, b / sizes])
        self._sizes = np.concatenate([self._sizes, sizes])
        self._program.add_rows(A, upper=_for_highs(b / sizes))
        self._program.configure(simplex_iteration_limit=STEPS_PER_ROW * sum(self._A.shape))

    def replace(self, row: int, normal: Floats) -> None:
        """Give a row another normal. It has no bound until it is given one."""
        normal = normal * self._units
        self._sizes[row] = row_sizes(normal[None])[0]
        self._A[row] = normal / self._sizes[row]
        self._program.replace_row(row, self._A[row])
        self.set_bound(row, np.inf)

    def set_bound(self, row: int, bound: float) -> None:
        """Give a row another bound. An infinite one takes it out."""
        self._b[row] = bound / self._sizes[row]
        self._program.bound_row(row, float(_for_highs(self._b[row])))

    def maximise(self, gain: Floats) -> Optimum | None:
        """The largest ``gain @ x``, or None if there is no largest."""
        gain = gain * self._units
        size = row_sizes(gain[None])[0]
        gain = gain / size
        present = np.isfinite(self._b)
        A, b = self._A[present], self._b[present]
        status = self._program.run(-gain)
        if status == Status.kUnbounded and _has_ray(A, gain):
            return None
        found = None
        if status == Status.kOptimal:
            found = _verified(A, b, gain, self._program.point, self._program.multipliers[present])
        if found is None:
            self._program.forget_basis()
            loosened = b + ROUNDING / 8 * np.abs(b)  # so that rounding cannot tilt a flat region shut
            if (exact := maximise_exactly(A, loosened, gain, self._start)) is None:
                return None
            found = _verified(A, b, gain, *exact) or exact
        point, used = found
        multipliers = np.zeros(len(present))
        multipliers[present] = used
        error = size * float(used @ rounding(A, b, point))
        return Optimum(point * self._units, size * multipliers / self._sizes, size * float(gain @ point), error)


def _for_highs(bounds: Floats) -> Floats:
    return np.where(bounds > FARTHEST, np.inf, np.maximum(bounds, -FARTHEST))


def _verified(A: Floats, b: Floats, gain: Floats, point: Floats, multipliers: Floats) -> tuple[Floats, Floats] | None:
    """The proposal, refined by a step of Newton's method, if it then meets the conditions for an optimum."""
    active = multipliers > 0
    inverse = np.linalg.pinv(A[active]) if active.any() else A[active].T
    point = point + inverse @ (b[active] - A[active] @ point)
    multipliers = np.where(active, multipliers, 0.0)
    multipliers[active] += (gain - multipliers @ A) @ inverse
    for x in (point, _without_noise(point)):
        for y in (np.maximum(multipliers, 0.0), _without_noise(np.maximum(multipliers, 0.0))):
            if _is_optimal(A, b, gain, x, y):
                return x, y
    return None


def _is_optimal(A: Floats, b: Floats, gain: Floats, point: Floats, multipliers: Floats) -> bool:
    excess = A @ point - b
    allowed = rounding(A, b, point)
    active: Bools = multipliers > 0
    feasible = (excess <= allowed).all()
    tight = (excess[active] >= -allowed[active]).all()
    stationary = np.abs(multipliers[active] @ A[active] - gain) <= rounding(A[active].T, gain, multipliers[active])
    return bool(feasible and tight and stationary.all())


def _without_noise(values: Floats) -> Floats:
    """A true zero comes out of a solve as a tiny number, which the entrywise test would not forgive."""
    return np.where(np.abs(values) > ROUNDING * np.abs(values).max(initial=0.0), values, 0.0)


def _has_ray(A: Floats, gain: Floats) -> bool:
    """Whether HiGHS finds a direction that gains and that truly never leaves the region."""
    rays = LinearProgram(len(gain), -1.0, 1.0)
    rays.add_rows(A, upper=0.0)
    if rays.run(-gain) != Status.kOptimal:
        return False
    ray = _without_noise(rays.point)
    stays = (A @ ray <= rounding(A, np.zeros(len(A)), ray)).all()
    return bool(stays and gain @ ray > ROUNDING**0.5 * (np.abs(gain) @ np.abs(ray)))
