"""The coordinates that the solver sees, and what a region keeps of the rows that it was learned from."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats, Ints
from cutplane.estimators.base.scaling import Scaling, quantile
from cutplane.region.form import Form, Scores
from cutplane.schema.columns import Number
from cutplane.schema.coordinates import Layout
from cutplane.schema.features import Classes, Extent, Features, Training

FEWEST_AVERAGED = 10  # rows of a class; the mean of fewer says too much about each of them


class Basis(NamedTuple):
    """A region's coordinates, with each number centred and scaled if there is a scaling. Indicators stay 0 and 1."""

    layout: Layout
    scaling: Scaling | None = None  # by column

    @property
    def centre(self) -> Floats:
        """Of each coordinate."""
        return self._of_numbers(0.0, self.scaling and self.scaling.centre)

    @property
    def scale(self) -> Floats:
        """Of each coordinate."""
        return self._of_numbers(1.0, self.scaling and self.scaling.scale)

    def _of_numbers(self, others: float, by_column: Floats | None) -> Floats:
        values = np.full(self.layout.width, others)
        if by_column is not None:
            values[self.layout.starts[self.layout.numbers]] = by_column[self.layout.numbers]
        return values

    def points(self, table: Floats) -> Floats:
        """For encoded rows, in a new array."""
        points = np.subtract(self.layout.of_table(table).dense(), self.centre, order="C")
        if self.scaling is not None:
            points /= self.scale
        return points

    def raw_scores(self, scores: Scores) -> Scores:
        """Functions of the solver's coordinates, as functions of the region's."""
        weights = scores.weights / self.scale
        return Scores(weights, scores.biases - weights @ self.centre)

    def raw_form(self, form: Form) -> Form:
        """The same for a whole formula."""
        return Form(*map(self.raw_scores, form))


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


def are_flags(table: Floats) -> Bools:
    """Which columns hold only 0, 1 and gaps."""
    return np.asarray(((table == 0) | (table == 1) | np.isnan(table)).all(axis=0))


def with_statistics(features: Features, table: Floats, labels: Ints, weights: Floats, extent: Extent) -> Features:
    """With the means, the spreads and the range of encoded rows. ``extent`` is by column."""
    layout = features.layout
    totals = np.bincount(labels, weights)
    means = np.zeros((len(totals), features.size))
    spreads = np.zeros(features.size)
    ends = np.outer([0.0, 1.0], np.ones(features.size))
    for place in layout.numbers.tolist():
        values = np.nan_to_num(table[:, place].astype(np.float64), nan=layout.fills[place])
        offsets = values - values[0]  # so that a large offset costs no precision
        feature = layout.starts[place]
        means[:, feature] = values[0] + np.bincount(labels, weights * offsets) / totals
        spreads[feature] = np.sqrt(np.average((offsets - np.average(offsets, weights=weights)) ** 2, weights=weights))
        ends[:, feature] = extent.lows[place], extent.highs[place]
    for place in layout.categories.tolist():
        shares = np.bincount(layout.indicators_of(place, table[:, place]), weights, features.size) / totals.sum()
        spreads += np.sqrt(shares * (1 - shares).clip(min=0.0))
    overall = totals @ means / totals.sum()
    flags = layout.starts[np.intersect1d(layout.numbers, np.flatnonzero(are_flags(table)))]
    means[:, flags] = overall[flags]  # a flag that one person has would tell their class
    classes = Classes(means, totals / totals.sum()) if np.bincount(labels).min() >= FEWEST_AVERAGED else None
    return features._replace(training=Training(overall, spreads), classes=classes, extent=Extent(*ends)).discreet()
