"""Linear programs over ``A @ x <= b`` whose answers are checked against the inequalities themselves.

HiGHS proposes a point and multipliers. They are accepted if they are exact for data that differs from ours only by
rounding, entry by entry, a test that no choice of units can upset. Otherwise HiGHS tries again, magnified around its
last point, and in the end exact arithmetic solves the LP. So the scaling here affects the speed alone.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.backends.highs import LinearProgram, Status
from cutplane.region.geometry.simplex import maximise_exactly

ALLOWED_ROUNDING = 2.0**-44  # 256 units in the last place, as a share of the terms of a sum
BALANCING_PASSES = 4
FARTHEST = 1e15  # HiGHS is not told of a facet that is this many times further than most
STEPS_PER_ROW = 100  # a run that needs more is cycling
MAGNIFICATIONS = (1.0, 2.0**12, 2.0**24)  # at the last, HiGHS's own tolerances are down to rounding
POLISHING_STEPS = 6  # each may bring in rows that the one before pushed the point across


class Optimum(NamedTuple):
    """A point at which a linear function is largest, and the multipliers that prove it."""

    point: Floats
    multipliers: Floats
    value: float
    error: float  # how far rounding of the data could move the value


def rounding(A: Floats, b: Floats, x: Floats) -> Floats:
    """By how much each inequality may be off at ``x``, for the rounding of its own terms."""
    return ALLOWED_ROUNDING * (np.abs(x) @ np.abs(A.T) + np.abs(b))


def natural_units(A: Floats, b: Floats) -> Floats:
    """A power of two for each feature, in which the weights are of like size and most facets at a distance near 1."""
    used = (A != 0) & (np.count_nonzero(A, axis=1) > 1)[:, None]
    logs = np.log2(np.abs(A), where=used, out=np.zeros(A.shape))
    exponents = np.zeros(A.shape[1])
    for _ in range(BALANCING_PASSES):
        row_totals = np.where(used, logs + exponents, 0.0).sum(axis=1)
        levels = row_totals / np.maximum(1, used.sum(axis=1))
        column_totals = np.where(used, levels[:, None] - logs, 0.0).sum(axis=0)
        exponents = column_totals / np.maximum(1, used.sum(axis=0))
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
        self._program.add_rows(A, upper=for_highs(b / sizes))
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
        self._program.bound_row(row, float(for_highs(self._b[row])))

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
        centre = self._start
        if status == Status.kOptimal:
            centre = self._program.point
            found = _verified(A, b, gain, centre, self._program.multipliers[present])
        if found is None:
            self._program.forget_basis()
            found = _magnified(A, b, gain, centre)
        if found is None:
            loosened = b + ALLOWED_ROUNDING / 8 * np.abs(b)  # so that rounding cannot tilt a flat region shut
            exact = maximise_exactly(A, loosened, gain, self._start)
            if exact is None:
                return None
            found = _verified(A, b, gain, *exact) or exact
        point, used = found
        multipliers = np.zeros(len(present))
        multipliers[present] = used
        error = size * float(used @ rounding(A, b, point))
        return Optimum(point * self._units, size * multipliers / self._sizes, size * float(gain @ point), error)


def for_highs(bounds: Floats) -> Floats:
    """Upper bounds of a size that HiGHS can work with."""
    return np.where(bounds > FARTHEST, np.inf, np.maximum(bounds, -FARTHEST))


def _magnified(A: Floats, b: Floats, gain: Floats, centre: Floats) -> tuple[Floats, Floats] | None:
    """Solve for the step from ``centre``, ever more enlarged, so that HiGHS sees what its tolerances hid."""
    for factor in MAGNIFICATIONS:
        room = b - A @ centre + rounding(A, b, centre) / 8  # so that rounding cannot tilt a flat region shut
        program = LinearProgram(len(gain))
        program.configure(small_matrix_value=1e-12, simplex_iteration_limit=STEPS_PER_ROW * sum(A.shape))
        program.add_rows(A, upper=for_highs(factor * room))
        program.run(-factor * gain)
        if not program.has_multipliers:
            continue
        centre = centre + program.point / factor
        found = _verified(A, b, gain, centre, program.multipliers / factor)
        if found is not None:
            return found
    return None


def _verified(A: Floats, b: Floats, gain: Floats, point: Floats, multipliers: Floats) -> tuple[Floats, Floats] | None:
    """The proposal, polished, if it then meets the conditions for an optimum."""
    for y in _polished_multipliers(A, gain, multipliers):
        if not _is_stationary(A, gain, y):
            continue
        for x in _polished_points(A, b, point, y > 0):
            if _is_complementary(A, b, x, y > 0):
                return x, y
    return None


def _polished_multipliers(A: Floats, gain: Floats, proposal: Floats) -> Iterator[Floats]:
    """Candidates. It is not known beforehand whether a tiny multiplier is noise, or answers a tiny weight."""
    proposal = np.maximum(proposal, 0.0)
    yield proposal
    for start in (_without_noise(proposal), proposal):
        active = start > 0
        refined = start.copy()
        refined[active] += np.linalg.lstsq(A[active].T, gain - start @ A)[0]
        refined = np.maximum(refined, 0.0)
        yield _without_noise(refined)
        yield refined
        yield _leaning_on_bounds(A, gain, _without_noise(refined))


def _leaning_on_bounds(A: Floats, gain: Floats, multipliers: Floats) -> Floats:
    """Give what is left of each variable's gain, however little, to a bound on that variable alone."""
    left = gain - multipliers @ A
    unexplained = np.abs(left) > rounding(A.T, gain, multipliers)
    sides = np.count_nonzero(A, axis=1) == 1
    multipliers = multipliers.copy()
    for axis in np.flatnonzero(unexplained):
        opposing = np.flatnonzero(sides & (np.sign(A[:, axis]) == np.sign(left[axis])))
        if len(opposing):
            multipliers[opposing[0]] += left[axis] / A[opposing[0], axis]
    return multipliers


def _polished_points(A: Floats, b: Floats, point: Floats, active: Bools) -> Iterator[Floats]:
    """Candidates, by Newton's method on the active rows and on any that are violated, as at a degenerate corner."""
    sides = np.count_nonzero(A, axis=1) == 1
    tight = active.copy()
    for _ in range(POLISHING_STEPS):
        rows, axes = np.nonzero(A * (tight & sides)[:, None])
        point = point.copy()
        point[axes] = b[rows] / A[rows, axes]  # a bound of zero leaves no allowance, so it is met exactly
        free = ~np.isin(np.arange(len(point)), axes)
        others = tight & ~sides
        shortfalls = b[others] - A[others] @ point
        point[free] += np.linalg.lstsq(A[others][:, free], shortfalls)[0]
        yield point
        yield np.where(free, _without_noise(point), point)
        tight |= A @ point - b > rounding(A, b, point)


def _is_stationary(A: Floats, gain: Floats, multipliers: Floats) -> bool:
    residuals = np.abs(multipliers @ A - gain)
    return bool((residuals <= rounding(A.T, gain, multipliers)).all())


def _is_complementary(A: Floats, b: Floats, point: Floats, active: Bools) -> bool:
    """Whether the point meets every row, and the active ones with equality."""
    excess = A @ point - b
    allowed = rounding(A, b, point)
    return bool((excess <= allowed).all() and (excess[active] >= -allowed[active]).all())


def _without_noise(values: Floats) -> Floats:
    """A true zero comes out of a solve as a tiny number, which the entrywise test would not forgive."""
    noise = ALLOWED_ROUNDING * np.abs(values).max(initial=0.0)
    return np.where(np.abs(values) > noise, values, 0.0)


def _has_ray(A: Floats, gain: Floats) -> bool:
    """Whether HiGHS finds a direction that gains and that truly never leaves the region."""
    rays = LinearProgram(len(gain), -1.0, 1.0)
    rays.add_rows(A, upper=0.0)
    if rays.run(-gain) != Status.kOptimal:
        return False
    ray = _without_noise(rays.point)
    stays = (A @ ray <= rounding(A, np.zeros(len(A)), ray)).all()
    return bool(stays and gain @ ray > ALLOWED_ROUNDING**0.5 * (np.abs(gain) @ np.abs(ray)))
