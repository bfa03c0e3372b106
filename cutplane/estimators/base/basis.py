"""The coordinates that the solver sees, and what a region keeps of the rows that it was learned from."""

from typing import Any, NamedTuple, cast

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats, Ints, chunks
from cutplane.estimators.base.scaling import Scaling, quantile
from cutplane.region.form import Form, Scores
from cutplane.schema.columns import Number
from cutplane.schema.coordinates import Layout
from cutplane.schema.features import Classes, Extent, Features, Training
from cutplane.threads import in_parallel

RISE = 1.5  # of a ramp, in standard deviations
ORIGIN_ROWS = 101
FEWEST_AVERAGED = 10  # rows of a class; the mean of fewer says too much about each of them


class Basis(NamedTuple):
    """A region's coordinates, with each number centred and scaled if there is a scaling. Indicators stay 0 and 1.

    A curved number is clipped to its end knots, and each hat gives way to a *ramp*, which rises along one piece and
    then stays level. So the norm is of a curve's changes, and not of its heights.
    """

    layout: Layout
    scaling: Scaling | None = None  # by column

    @property
    def centre(self) -> Floats:
        """Of each coordinate."""
        return self._of_numbers(0.0, self.scaling and self.scaling.centre)

    @property
    def scale(self) -> Floats:
        """Of each coordinate."""
        scale = self._of_numbers(1.0, self.scaling and self.scaling.scale)
        scale[self.layout.flags.stop :] = 1 / RISE
        return scale

    def ramping(self) -> Scores:
        """Each of the solver's coordinates before it is scaled, as a sparse function of the region's."""
        matrix = sp.eye_array(self.layout.width, format="lil")
        firsts = np.zeros(self.layout.width)
        for _, feature, hats, curve in self.layout.bends:
            matrix[hats, hats] = _ramps(curve.pieces).T
            matrix[feature, feature] = 0.0
            matrix[feature, hats] = np.subtract(curve.knots[1:], curve.knots[0])
            firsts[feature] = curve.knots[0]
        return Scores(cast(Any, matrix.tocsr()), firsts)

    def _of_numbers(self, others: float, by_column: Floats | None) -> Floats:
        values = np.full(self.layout.width, others)
        if by_column is not None:
            values[self.layout.starts[self.layout.numbers]] = by_column[self.layout.numbers]
        return values

    def points(self, table: Floats) -> Floats:
        """For encoded rows, in a new array."""
        points = self.layout.of_table(table).dense()
        for _, feature, hats, curve in self.layout.bends:
            column = points[:, feature]
            column.clip(curve.knots[0], curve.knots[-1], out=column)
            points[:, hats] = points[:, hats] @ _ramps(curve.pieces)
        points = np.subtract(points, self.centre, order="C")
        if self.scaling is not None or self.layout.bends:
            points /= self.scale
        return points

    def raw_scores(self, scores: Scores) -> Scores:
        """Functions of the solver's coordinates, as functions of the region's."""
        weights = scores.weights / self.scale
        if not self.layout.bends:
            return Scores(weights, scores.biases - weights @ self.centre)
        matrix, firsts = self.ramping()
        return Scores(weights @ matrix, scores.biases + weights @ (firsts - self.centre))

    def raw_form(self, form: Form) -> Form:
        """The same for a whole formula."""
        return Form(*map(self.raw_scores, form))


def _ramps(pieces: int) -> Floats:
    """Each ramp's height at each knot but the first, with a column for each ramp."""
    return np.tril(np.ones((pieces, pieces)))


def with_fills(layout: Layout, table: Floats, copies: Floats) -> Layout:
    """Each number that has gaps gets its median."""
    columns = list(layout.columns)
    for place in layout.weighed.tolist():
        column = columns[place]
        assert isinstance(column, Number)
        known = ~np.isnan(table[:, place])
        fill = quantile(table[known, place], copies[known], 0.5) if known.any() else 0.0  # a sample may have none
        columns[place] = column._replace(fill=fill)
    return Layout.of(columns)


class Moments(NamedTuple):
    """Of each column of encoded rows, with its gaps filled."""

    totals: Floats  # the weight of each class
    class_means: Floats
    spreads: Floats  # exactly zero for a constant
    are_flags: Bools  # whether it holds only 0 and 1

    @classmethod
    def of(cls, table: Floats, layout: Layout, labels: Ints, weights: Floats) -> "Moments":
        """In one pass."""
        totals = np.bincount(labels, weights).astype(np.float64)
        fills = np.nan_to_num(layout.fills)
        some = np.where(np.isnan(table[:ORIGIN_ROWS]), fills, table[:ORIGIN_ROWS])
        origin = np.quantile(some, 0.5, axis=0, method="lower")  # so that a large offset costs no precision

        def of_part(rows: slice) -> tuple[Floats, Floats, Bools]:
            values = table[rows]
            if len(layout.weighed):
                values = np.where(np.isnan(values), fills, values)
            are_flags = ((values == 0) | (values == 1)).all(axis=0)
            offsets = values - origin
            by_class = (labels[rows] == np.arange(len(totals))[:, None]) * weights[rows]
            return by_class @ offsets, weights[rows] @ np.square(offsets), are_flags

        sums, squares, are_flags = zip(
            *in_parallel(of_part, chunks(len(table), table.shape[1] + len(totals))), strict=True
        )
        class_sums = np.sum(sums, axis=0)
        mean_squares = np.sum(squares, axis=0) / totals.sum()
        mean_offsets = class_sums.sum(axis=0) / totals.sum()
        variances = mean_squares - mean_offsets**2
        spreads = np.sqrt(variances.clip(min=0.0))
        class_means = origin + class_sums / totals[:, None]
        return cls(totals, class_means, spreads, np.all(are_flags, axis=0))

    @property
    def means(self) -> Floats:
        """Over all the classes."""
        origin = self.class_means[0]
        return origin + self.totals @ (self.class_means - origin) / self.totals.sum()


def with_statistics(
    features: Features, moments: Moments, extent: Extent, level_shares: Floats, fewest: int
) -> Features:
    """``extent`` is by column, and the shares by feature. The smallest class has so few rows."""
    layout = features.layout
    numbers = layout.starts[layout.numbers]
    means = np.zeros((1 + len(moments.totals), features.size))
    means[0, numbers] = moments.means[layout.numbers]
    # A flag that one person has would tell their class.
    class_means = np.where(moments.are_flags, moments.means, moments.class_means)
    means[1:, numbers] = class_means[:, layout.numbers]
    spreads = np.sqrt(level_shares * (1 - level_shares).clip(min=0.0))
    spreads[numbers] = moments.spreads[layout.numbers]
    ends = np.outer([0.0, 1.0], np.ones(features.size))
    ends[:, numbers] = np.array(extent)[:, layout.numbers]
    classes = Classes(means[1:], moments.totals / moments.totals.sum()) if fewest >= FEWEST_AVERAGED else None
    training = Training(means[0], spreads)
    return features._replace(training=training, classes=classes, extent=Extent(*ends)).discreet()


def level_shares(table: Floats, layout: Layout, weights: Floats) -> Floats:
    """For each feature that is an indicator, the share of the weight that sets it."""
    shares = np.zeros(layout.size)
    for place in layout.categories.tolist():
        shares += np.bincount(layout.indicators_of(place, table[:, place]), weights, layout.size)
    return shares / weights.sum()
