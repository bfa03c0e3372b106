"""Geometry of the set ``A @ x <= b``."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.region.lp import LinearProgram

TOLERANCE = 1e-7  # HiGHS's feasibility tolerance, as a share of the region's size


class Frame(NamedTuple):
    """The same region in coordinates ``z = (x - origin) / unit`` that suit an LP, whatever the user's units.

    Rows of ``A`` have length 1 (or 0) and ``b`` is near 1.
    """

    A: Floats
    b: Floats
    origin: Floats
    unit: Floats

    @classmethod
    def of(cls, A: Floats, b: Floats) -> "Frame":
        """Balance the columns, move the origin among the facets, and scale their typical distance to 1."""
        widths = np.abs(unit_rows(A, b)[0]).max(axis=0, initial=0.0)
        widths[widths == 0] = 1.0
        A, b = unit_rows(A / widths, b)
        origin = np.linalg.lstsq(A, b, rcond=1e-3)[0]
        distance = b - A @ origin
        real = A.any(axis=1)
        apart = np.abs(distance[real & (np.abs(distance) > 1e-12 * np.abs(b))])
        size = float(np.median(apart)) if len(apart) else max(1.0, 1e-3 * np.abs(origin).max())
        return cls(A, np.where(real, distance / size, b), origin / widths, size / widths)

    def restore(self, z: Floats) -> Floats:
        """Points in the user's coordinates."""
        return self.origin + z * self.unit

    def program(self) -> LinearProgram:
        """An LP over the region."""
        program = LinearProgram(self.A.shape[1])
        program.add_rows(self.A, upper=self.b)
        return program


def unit_rows(A: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Scale each inequality to a unit normal. One with no normal is left as ``0 <= ±1`` or ``0 <= 0``."""
    lengths = np.linalg.norm(A, axis=1)
    scale = np.where(lengths > 0, lengths, np.where(b == 0, 1.0, np.abs(b)))
    return A / scale[:, None], b / scale


def deepest_point(A: Floats, b: Floats, deepest: float = np.inf) -> tuple[Floats, float]:
    """The centre and radius of the largest ball inside, up to radius ``deepest``. Negative means empty."""
    features = A.shape[1]
    program = LinearProgram(features + 1, upper=np.r_[np.full(features, np.inf), deepest])
    program.add_rows(np.c_[A, np.linalg.norm(A, axis=1)], upper=b)
    radius = -program.minimise(np.r_[np.zeros(features), -1.0])
    return program.point[:-1] if np.isfinite(radius) else np.zeros(features), radius
