"""Where each column's curve bends."""

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.scaling import fence_of
from cutplane.schema.coordinates import Layout
from cutplane.schema.curves import Curve
from cutplane.schema.features import Extent
from cutplane.threads import in_parallel

END_SHARE = 0.002  # of the weight lies beyond each end knot
CLASS_ROWS = 10_000  # of each class, which are enough to place the knots
CAPPINGS = 5  # each lowers the cap on a shared value's weight, towards that of one piece
CLOSEST = 1e-9  # of a column's range; knots that are closer differ only by rounding


def with_knots(layout: Layout, table: Floats, labels: Ints, copies: Floats, extent: Extent, pieces: int) -> Layout:
    """Each column of more than two values gets a curve of up to so many pieces. Every class counts alike."""
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    rows = np.concatenate([each[:: 1 + len(each) // CLASS_ROWS] for each in members])
    sample = table[rows]
    shares = copies[rows] / np.bincount(labels[rows], copies[rows])[labels[rows]]

    def curve_of(place: int) -> Curve | None:
        is_known = ~np.isnan(sample[:, place])
        values = sample[is_known, place].astype(np.float64)
        knots = _knots(values, shares[is_known], pieces)
        if len(knots) < 2:
            return None
        median, fence = fence_of(values, copies[rows][is_known])
        fence = fence if np.isfinite(fence) else 0.0
        low = min(median - fence, extent.lows[place])
        high = max(median + fence, extent.highs[place])
        return Curve(tuple(knots.tolist()), float(low), float(high))

    numbers = [place for place in layout.numbers.tolist() if not getattr(layout.columns[place], "ignored", False)]
    return layout.with_curves(dict(zip(numbers, in_parallel(curve_of, numbers), strict=True)))


def _knots(values: Floats, shares: Floats, pieces: int) -> Floats:
    """Quantiles, except that a value which many rows share takes one knot and leaves the others to the rest."""
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) <= 2:
        return distinct[:0]
    masses = np.bincount(places, shares)
    first, last = np.searchsorted(masses.cumsum() / masses.sum(), [END_SHARE, 1 - END_SHARE])
    if first == last:  # nearly every row has one value, so the others are all that a curve could tell apart
        first, last = 0, len(distinct) - 1
    distinct, masses = distinct[first : last + 1], masses[first : last + 1]
    if len(distinct) > pieces + 1:
        for _ in range(CAPPINGS):
            masses = np.minimum(masses, masses.sum() / pieces)
        reached = masses.cumsum() / masses.sum()
        inner = np.searchsorted(reached, np.arange(1, pieces) / pieces + CLOSEST)
        distinct = distinct[np.unique(np.r_[0, inner, len(distinct) - 1])]
    return distinct[np.diff(distinct, prepend=-np.inf) > CLOSEST * np.ptp(distinct)]
