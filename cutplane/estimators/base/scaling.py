"""The scaling behind ``standardize``, which a few wild values cannot spoil."""

from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats, Ints
from cutplane.schema.features import Extent
from cutplane.threads import in_parallel

BULK = 0.95  # the share of a column that says how far its values usually stray
FENCE = 15.0  # times that distance: about 30 standard deviations of normal data
MOST_WILD = 0.02  # of a class; far rows that are commoner than this are part of what the class is
LEAST_FACTOR = 1e-60  # keeps every cost positive, and its products clear of underflow
ROUNDING = 16 * np.finfo(float).eps  # values that differ by this share of their size are the same number
LEAST_SCALE = 1e-150  # the square of anything smaller underflows
COMMON_SPREADS = 0.1, 10.0  # columns are on a common scale if their standard deviations lie between these,
COMMON_RATIO = 4.0  # and within this factor of each other
QUANTILE_ROWS = 10_000  # enough to place a fence
FEWEST_DIFFERING = 500  # of those must differ from the median, or else all the rows are looked at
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
    suspects: Ints  # the columns that have a value outside some range

    @classmethod
    def of(cls, X: Floats, numbers: Ints, labels: Ints, copies: Floats, extent: Extent) -> "Scaling":
        """For these columns of encoded rows, with every label from 0 up. ``extent`` takes in any unread rows."""
        members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        centre = np.zeros(X.shape[1])
        scale = np.ones(X.shape[1])
        middles = np.zeros((len(members), X.shape[1]))
        radii = np.full_like(middles, np.inf)

        def fit_column(column: int) -> None:
            values = X[:, column].astype(np.float64)
            is_known = ~np.isnan(values)
            known, weights = (values, copies) if is_known.all() else (values[is_known], copies[is_known])
            if not len(known):
                return
            median, fence = fence_of(known, weights)
            middles[:, column] = median
            radii[:, column] = fence
            if max(extent.highs[column] - median, median - extent.lows[column]) > fence:
                near = np.abs(known - median) <= fence
                known, weights = known[near], weights[near]
                values[~is_known] = median
                for label, rows in enumerate(members):
                    middles[label, column], radii[label, column] = _class_range(
                        values[rows], copies[rows], median, fence
                    )
            centre[column], scale[column] = _centre_and_scale(known, weights, median)

        if len(X) > QUANTILE_ROWS:
            in_parallel(fit_column, numbers.tolist())
        else:
            for place in numbers.tolist():
                fit_column(place)
        end_distances = np.abs(np.array(extent)[:, None] - middles)  # by end, class and column
        suspects = np.flatnonzero((end_distances > radii).any(axis=(0, 1)))
        for label, rows in enumerate(members):  # each column spares most of a class, and so must all of them together
            offsets = X[np.ix_(rows, suspects)] - middles[label, suspects]
            excess = np.abs(offsets) / radii[label, suspects]
            worst = np.fmax.reduce(excess, axis=1, initial=0.0)
            radii[label] *= max(1.0, quantile(worst, copies[rows], 1 - MOST_WILD) * (1 + ROUNDING))
        return cls(centre, scale, middles, radii, suspects)

    def discounts(self, X: Floats, labels: Ints) -> Discounts:
        """For any raw rows, each judged alone. One that lies ``r > 1`` radii from a middle gets the factor ``1 / r²``.

        A hinge lets a row pull in proportion to its distance, so under this factor the pull fades with distance.
        """
        factors = np.ones(len(X))
        counts = np.zeros(X.shape[1], dtype=np.int64)
        for column in self.suspects.tolist():
            rows, excess = self._wild(X[:, column], labels, column)
            counts[column] = len(rows)
            factors[rows] = np.minimum(factors[rows], excess.clip(max=LEAST_FACTOR**-0.5) ** -2.0)
        return Discounts(factors, counts)

    def _wild(self, values: Floats, labels: Ints, column: int) -> tuple[Ints, Floats]:
        """The rows at which a column is wild, and how many radii from its middle."""
        middles, radii = self.middles[:, column], self.radii[:, column]
        tame_low = (middles - radii).max()
        tame_high = (middles + radii).min()
        rows = np.flatnonzero((values < tame_low) | (values > tame_high))
        excess = np.abs(values[rows] - middles[labels[rows]]) / radii[labels[rows]]
        return rows[excess > 1], excess[excess > 1]

    def tame_extent(self, X: Floats, labels: Ints, whole: Extent) -> Extent:
        """The range of all the rows, but for ends that are wild. These rows then give the end."""
        lows, highs = np.array(whole)
        for column in self.suspects.tolist():
            wild_rows, _ = self._wild(X[:, column], labels, column)
            tame = np.delete(X[:, column], wild_rows)
            if lows[column] < (self.middles - self.radii)[:, column].min():
                lows[column] = np.nanmin(tame)
            if highs[column] > (self.middles + self.radii)[:, column].max():
                highs[column] = np.nanmax(tame)
        return Extent(lows, highs)


def has_common_scale(spreads: Floats, are_flags: Bools) -> bool:
    """Whether columns of these standard deviations need no scaling. Flags and constants have no say."""
    spreads = spreads[(spreads > 0) & ~are_flags]
    least = spreads.min(initial=np.inf)
    greatest = spreads.max(initial=0.0)
    return bool(least >= COMMON_SPREADS[0] and greatest <= min(COMMON_SPREADS[1], COMMON_RATIO * least))


def wild_warning(counts: Ints, names: Any = None, fate: str = "discounted") -> list[Warning]:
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
        f"Rows with wild values were {fate}: {', '.join(places)}. These values lie far from the rest of their "
        "column. Look for a stuck sensor or a code for a missing value; if they are real, consider taking logarithms."
    )
    return [UserWarning(message)]


def fence_of(values: Floats, copies: Floats) -> tuple[float, float]:
    """The median, and the distance from it past which a value is far.

    Values at the median have no say in that distance, so a rare flag or a column of mostly zeros is not far.
    """
    median = quantile(values, copies, 0.5)
    step = 1 + len(values) // QUANTILE_ROWS
    for rows in (slice(None, None, step), slice(None)):
        distances = np.abs(values[rows] - median)
        differs = distances > max(ROUNDING * abs(median), LEAST_SCALE)
        if step == 1 or differs.sum() > FEWEST_DIFFERING:
            break
    if not differs.any():
        return median, np.inf
    return median, FENCE * quantile(distances[differs], copies[rows][differs], BULK)


def _centre_and_scale(values: Floats, copies: Floats, median: float) -> tuple[float, float]:
    """The mean and the standard deviation, unless there are only one or two values."""
    offsets = values - median  # so that a large offset costs no precision
    total = copies.sum()
    mean = offsets @ copies / total
    low, high = offsets.min(), offsets.max()
    if high - low <= 2 * max(ROUNDING * abs(median), LEAST_SCALE):
        return median, 1.0
    if ((offsets == low) | (offsets == high)).all():  # by its deviation, a rare flag's weight would be nearly free
        return median + mean, high - low
    offsets -= mean
    variance = np.square(offsets, out=offsets) @ copies / total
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
    """The least value with this share of the weight at or below it, judged on evenly spaced rows if there are many."""
    step = 1 + len(values) // QUANTILE_ROWS
    values, copies = values[::step], copies[::step]
    weights = copies if np.ptp(copies) else None  # without them, no sort is needed
    return float(np.quantile(values, share, method="inverted_cdf", weights=weights))
