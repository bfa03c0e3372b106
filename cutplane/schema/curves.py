"""Where a column of numbers may bend. A curve is linear between its knots, and flat from the end ones to its fences.

It has a coordinate for each knot but the first: a *hat*, which is 1 there and falls to 0 at the knots beside it. So a
hat's weight is the curve's height at that knot, measured from the first.
"""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints

MOST_PIECES = 64


class Curve(NamedTuple):
    """A value beyond a fence is no evidence, since a flat end would pass a sensor that reads -999."""

    knots: tuple[float, ...]  # rising
    low: float
    high: float

    @property
    def pieces(self) -> int:
        """As many as its coordinates."""
        return len(self.knots) - 1

    def located(self, values: Floats) -> tuple[Ints, Floats]:
        """Each value's piece, and how far along it the value lies, from 0 to 1."""
        knots = np.array(self.knots)
        pieces = np.zeros(len(values), dtype=np.uint8)
        for knot in knots[1:-1]:  # for so few knots, this beats a bisection
            pieces += values >= knot
        places = pieces.astype(np.int64)
        offsets = values.clip(knots[0], knots[-1]) - knots[places]
        return places, offsets / np.diff(knots)[places]

    def hats(self, values: Floats) -> Floats:
        """A row of coordinates for each value."""
        pieces, fractions = self.located(values)
        hats = np.zeros((len(values), len(self.knots)))
        rows = np.arange(len(values))
        hats[rows, pieces] = 1 - fractions
        hats[rows, pieces + 1] = fractions
        return hats[:, 1:]
