"""The simplex method in exact integer arithmetic, for the LPs on which floating point cannot be trusted."""

from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np

from cutplane.arrays import Floats

MOST_WORK = 3 * 10**8  # pivots times entries times the squared width, on which an entry's length depends: some seconds


class PrecisionError(ValueError):
    """A question about a region is beyond floating point, and too large for exact arithmetic."""


def maximise_exactly(A: Floats, b: Floats, cost: Floats, start: Floats) -> tuple[Floats, Floats] | None:
    """The point and the multipliers of the largest ``cost @ x`` over ``A @ x <= b``, or None if there is no largest.

    ``start`` is feasible up to rounding; a bound that it misses is moved to meet it. Bland's rule rules out cycling.
    """
    rows, features = A.shape
    _check_work(A, pivots=features)
    table, scales = _tableau(A, b, cost, start)
    held = np.arange(-features, 0)  # for each column, the row whose slack it is; negative for a free coordinate
    divisor = 1
    pivots = 0
    while True:
        gains = table[-1]
        # A slack can only rise, but a free coordinate may move either way.
        improving = [k for k in range(features) if gains[k] > 0 or (held[k] < 0 and gains[k] < 0)]
        if not improving:
            break
        column = min(improving, key=held.__getitem__)
        if table[-1, column] < 0:
            table[:, column] *= -1
        blocking = np.flatnonzero(table[:rows, column] < 0).tolist()
        if not blocking:
            return None
        row = min(blocking, key=lambda i: Fraction(table[i, -1], -table[i, column]))
        table, divisor = _pivot(table, row, column, divisor)
        held[column] = row
        pivots += 1
        _check_work(A, pivots)
    coordinate_rows = range(rows, rows + features)
    fractions = [Fraction(table[i, -1], divisor * scales[i]) for i in coordinate_rows]
    point = np.array(fractions, dtype=float)
    multipliers = np.zeros(rows)
    for column in np.flatnonzero(held >= 0).tolist():
        numerator = -table[-1, column] * scales[held[column]]
        multipliers[held[column]] = Fraction(numerator, divisor * scales[-1])
    return point, multipliers


def _tableau(A: Floats, b: Floats, cost: Floats, start: Floats) -> tuple[Any, list[int]]:
    """Each slack, each coordinate and the cost as whole multiples of the step from ``start``, and then a constant."""
    exact: Any = np.frompyfunc(Fraction, 1, 1)
    normals = exact(A)
    origin = exact(start)
    slacks = np.maximum(exact(b) - normals @ origin, exact(0.0))
    coordinates = np.c_[exact(np.eye(len(start))), origin]
    table = np.r_[np.c_[-normals, slacks], coordinates, [exact(np.r_[cost, 0.0])]]
    scales = [lcm(*(entry.denominator for entry in row)) for row in table]
    whole = [[int(entry * scale) for entry in row] for row, scale in zip(table, scales, strict=True)]
    return np.array(whole, dtype=object), scales


def _pivot(table: Any, row: int, column: int, divisor: int) -> tuple[Any, int]:
    """Make the row's slack the column's variable. Every division is exact, as in Bareiss's elimination."""
    pivot = -table[row, column]
    changed = (table * pivot + np.outer(table[:, column], table[row])) // divisor
    changed[:, column] = -table[:, column]
    return changed, pivot


def _check_work(A: Floats, pivots: int) -> None:
    if pivots * A.size * A.shape[1] ** 2 > MOST_WORK:
        raise PrecisionError(
            "The region is too ill-conditioned for an answer that can be verified. Scale the features, or clip it to "
            "a narrower box."
        )
