"""The points that an optimiser would go to, which are where a learned region is most likely to be wrong."""

import contextlib

import numpy as np

from cutplane.arrays import Floats
from cutplane.probing.box import Box
from cutplane.region.base import Region

MOST_CORNERS = 100  # at a time; each takes an LP


def corners_of(region: Region, box: Box, extents: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Optima in directions that are random in units of these extents. An empty region has none."""
    corners = []
    clipped = region.clip(box.lower, box.upper)
    with contextlib.suppress(ValueError):
        for direction in rng.normal(size=(min(MOST_CORNERS, count), len(extents))):
            corners.append(clipped.minimize(direction / extents))
    return np.reshape(corners, (-1, len(extents)))
