"""The nearest point of ``A @ x <= b``."""

import contextlib
import itertools

import numpy as np

from cutplane.arrays import Floats
from cutplane.backends.quadprog import QPError, guarded_quadprog, nudges
from cutplane.region.geometry.shape import unit_rows
from cutplane.region.geometry.verified import natural_units
from cutplane.region.rounding import rounding_error

NEW_FACETS = 32  # the most violated ones join the QP, this many at a time
UNEVEN = 1e5  # quadprog fails on features whose scales differ by far more; squeezing them hardly moves the answer
PASSES = 4  # from very far away, a step is only good to its own rounding
SECONDS = 60.0


def nearest_points(A: Floats, b: Floats, X: Floats) -> Floats:
    """For rows outside a region that is not empty. They land just inside, unless the region is too flat for that."""
    A, b = unit_rows(A[A.any(axis=1)], b[A.any(axis=1)])
    units = natural_units(A, b)
    squeeze = np.maximum(1.0, units / (UNEVEN * units.min()))
    routes = [(A, b, np.ones(len(units))), (*unit_rows(A * squeeze, b), squeeze)]
    points = X.copy()
    for point in points:
        for _ in range(PASSES):
            point[:] = _by_any_route(routes, point)
            if (A @ point <= b).all():
                break
    return points


def _by_any_route(routes: list[tuple[Floats, Floats, Floats]], x: Floats) -> Floats:
    for inwards, (A, b, squeeze) in itertools.product((1.0, -1.0), routes):
        with contextlib.suppress(QPError):
            return squeeze * _nearest(A, b, x / squeeze, inwards)
    raise ValueError("No nearest point was found: the region is too thin at this feature scale.")


def _nearest(A: Floats, b: Floats, x: Floats, inwards: float) -> Floats:
    """Solve for the step, in units of the distance to the furthest facet."""
    room = b - A @ x
    far = max(-room.min(), 0.0)
    room -= inwards * (rounding_error(A, b, np.abs(x) + far) + far * nudges(len(b)) / 100)
    unit = max(-room.min(), np.finfo(float).tiny)
    step = np.zeros(len(x))
    held = np.zeros(len(b), dtype=bool)
    while True:
        violated = np.flatnonzero(~held & (A @ step > room))
        if not len(violated):
            return x + step
        worst_first = np.argsort((room - A @ step)[violated])
        held[violated[worst_first[:NEW_FACETS]]] = True
        identity = np.eye(len(x))
        no_cost = np.zeros(len(x))
        shortest = guarded_quadprog(identity, no_cost, -A[held], -room[held] / unit, SECONDS)[0]
        step = unit * shortest
