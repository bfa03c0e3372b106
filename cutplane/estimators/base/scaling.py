"""The scaling behind ``standardize``, which a few wild values cannot spoil."""

from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats, Ints, chunks
from cutplane.schema.features import Extent

BULK = 0.95  # the share of a column that says how far its values usually stray
FENCE = 15.0  # times that distance: about 30 standard deviations of normal data
MOST_WILD = 0.02  # of a class; far rows that are commoner than this are part of what the class is
LEAST_FACTOR = 1e-60  # keeps every cost positive, and its products clear of underflow
ROUNDING = 16 * np.finfo(float).eps  # values that differ by this share of their size are the same number
LEAST_SCALE = 1e-150  # the square of anything smaller underflows
COMMON_SPREADS = 0.1, 10.0  # columns are on a common scale if their standard deviations lie between these,
COMMON_RATIO = 4.0  # and within this factor of each other
NAMED_COLUMNS = 10  # keeps the warning readable


class Discounts(NamedTuple):
    """What is wild among some rows."""

    factors: Floats  # on each row's weight, and so on its slack cost
    counts: Ints  # of wild cells, in each column


class Scaling(NamedTuple):
    """A centre and a scale for each column, and for each class the range outside which a value is wild."""

    centre: Floats
    scale: Floats
    middles: Floats  # of the ranges, in raw units: a row for each class
    radii: Floats  # half their widths

    @classmethod
    def of(cls, X: Floats, numbers: Ints, labels: Ints, copies: Floats) -> "Scaling":
        """For these columns of encoded rows, with every label from 0 up. Only the last bits depend on their order."""
        members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        centre = np.zeros(X.shape[1])
        scale = np.ones(X.shape[1])
        middles = np.zeros((len(members), X.shape[1]))
        radii = np.full_like(middles, np.inf)
        for column in numbers.tolist():
            values = X[:, column].astype(np.float64)
            known = ~np.isnan(values)
            if not known.any():
                continue
            median, fence = _fence(values[known], copies[known])
            near = np.abs(values - median) <= fence
            centre[column], scale[column] = _centre_and_scale(values[near], copies[near], median)
            values[~known] = median
            for label, rows in enumerate(members):
                middles[label, column], radii[label, column] = _class_range(values[rows], copies[rows], median, fence)
        for label, rows in enumerate(members):  # each column spares most of a class, and so must all of them together
            excess = np.fmax.reduce(np.abs(X[rows] - middles[label]) / radii[label], axis=1, initial=0.0)
            radii[label] *= max(1.0, quantile(excess, copies[rows], 1 - MOST_WILD) * (1 + ROUNDING))
        return cls(centre, scale, middles, radii)

    def discounts(self, X: Floats, labels: Ints) -> Discounts:
        """For any raw rows, each judged alone. One that lies ``r > 1`` radii from a middle gets the factor ``1 / r²``.

        A hinge lets a row pull in proportion to its distance, so under this factor the pull fades with distance.
        """
        factors = np.ones(len(X))
        counts = np.zeros(X.shape[1], dtype=np.int64)
        lows = (self.middles - self.radii).max(axis=0)  # between these, a value is tame in every class
        highs = (self.middles + self.radii).min(axis=0)
        for rows in chunks(*X.shape):
            outside = (X[rows] < lows) | (X[rows] > highs)
            if not outside.any():
                continue
            suspects = rows.start + np.flatnonzero(outside.any(axis=1))
            own = labels[suspects]
            excess = np.abs(X[suspects] - self.middles[own]) / self.radii[own]
            counts += (excess > 1).sum(axis=0)
            factors[suspects] = np.fmax.reduce(excess, axis=1).clip(1.0, LEAST_FACTOR**-0.5) ** -2.0
        return Discounts(factors, counts)

    def tame_extent(self, X: Floats, labels: Ints, whole: Extent) -> Extent:
        """The range of all the rows, but for ends that are wild. These raw rows then give the end."""
        X = X.astype(np.float64, copy=False)
        tame = np.abs(X - self.middles[labels]) <= self.radii[labels]
        lows = np.min(X, axis=0, where=tame, initial=np.inf)
        highs = X.max(axis=0, where=tame, initial=-np.inf)
        has_wild_low = (whole.lows < (self.middles - self.radii).min(axis=0)) & np.isfinite(lows)
        has_wild_high = (whole.highs > (self.middles + self.radii).max(axis=0)) & np.isfinite(highs)
        return Extent(np.where(has_wild_low, lows, whole.lows), np.where(has_wild_high, highs, whole.highs))


def has_common_scale(spreads: Floats, are_flags: Bools) -> bool:
    """Whether columns of these standard deviations need no scaling. Flags and constants have no say."""
    spreads = spreads[(spreads > 0) & ~are_flags]
    least = spreads.min(initial=np.inf)
    greatest = spreads.max(initial=0.0)
    return bool(least >= COMMON_SPREADS[0] and greatest <= min(COMMON_SPREADS[1], COMMON_RATIO * least))


def wild_warning(counts: Ints, names: Any = None) -> list[Warning]:
    """A warning, if any column has wild cells. Without ``names``, the columns go by their indices."""
    columns = np.flatnonzero(counts)
    if not len(columns):
        return []
    worst_first = columns[np.argsort(-counts[columns], kind="stable")]
    places = []
    for column in worst_first[:NAMED_COLUMNS].tolist():
        name = column if names is None else str(names[column])
        places.append(f"{counts[column]:,} in column {name!r}")
    unnamed = worst_first[NAMED_COLUMNS:]
    if len(unnamed):
        places.append(f"{counts[unnamed].sum():,} elsewhere")
    message = (
        f"Rows with wild values were discounted: {', '.join(places)}. These values lie far from the rest of their "
        "column and of their class. Look for a stuck sensor or a code for a missing value; if they are real, "
        "consider taking logarithms."
    )
    return [UserWarning(message)]


def _fence(values: Floats, copies: Floats) -> tuple[float, float]:
    """The median, and the distance from it past which a value is far.

    Values at the median have no say in that distance, so a rare flag or a column of mostly zeros is not far.
    """
    median = quantile(values, copies, 0.5)
    distances = np.abs(values - median)
    differs = distances > max(ROUNDING * abs(median), LEAST_SCALE)
    if not differs.any():
        return median, np.inf
    return median, FENCE * quantile(distances[differs], copies[differs], BULK)


def _centre_and_scale(values: Floats, copies: Floats, median: float) -> tuple[float, float]:
    """The mean and the standard deviation, unless there are only one or two values."""
    offsets = values - median  # so that a large offset costs no precision
    mean = np.average(offsets, weights=copies)
    low, high = offsets.min(), offsets.max()
    if high - low <= 2 * max(ROUNDING * abs(median), LEAST_SCALE):
        return median, 1.0
    if ((offsets == low) | (offsets == high)).all():  # by its deviation, a rare flag's weight would be nearly free
        return median + mean, high - low
    variance = np.average((offsets - mean) ** 2, weights=copies)
    return median + mean, max(np.sqrt(variance), LEAST_SCALE)


def _class_range(values: Floats, copies: Floats, median: float, fence: float) -> tuple[float, float]:
    """The middle and the radius of a range that holds the whole column's fence, the class's own, and most of it."""
    if np.isinf(fence):
        return median, fence
    own_median = quantile(values, copies, 0.5)
    own_fence = FENCE * quantile(np.abs(values - own_median), copies, BULK)
    low = min(median - fence, own_median - own_fence)
    high = max(median + fence, own_median + own_fence)
    middle = (low + high) / 2
    most = quantile(np.abs(values - middle), copies, 1 - MOST_WILD)
    return middle, max((high - low) / 2, most)


def quantile(values: Floats, copies: Floats, share: float) -> float:
    """The least value with this share of the weight at or below it."""
    weights = copies if np.ptp(copies) else None  # without them, no sort is needed
    return float(np.quantile(values, share, method="inverted_cdf", weights=weights))
