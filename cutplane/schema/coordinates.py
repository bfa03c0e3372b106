"""The coordinates that a region's weights multiply: its features, a flag for each gap that weighs, and the hats."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats, Ints
from cutplane.schema.columns import Category, Column, Number, spans
from cutplane.schema.curves import Curve

SHOWN_NAMES = 5


class Points(NamedTuple):
    """Rows in a region's coordinates."""

    values: Any  # float64, dense or sparse
    lacking: Ints  # for each row, the place of a column that gives no evidence, or -1

    @property
    def is_known(self) -> Bools:
        """Which rows have evidence in every column."""
        return self.lacking < 0

    def dense(self) -> Floats:
        """The values as an array."""
        return self.values.toarray() if sp.issparse(self.values) else self.values


class Bend(NamedTuple):
    """A column that has a curve."""

    place: int  # among the columns
    feature: int
    hats: slice  # among the coordinates
    curve: Curve


class Layout(NamedTuple):
    """Where each column's coordinates stand. The first four fields are places among the columns."""

    columns: tuple[Column, ...]
    numbers: Ints
    categories: Ints
    weighed: Ints  # the numbers whose gaps have a flag
    starts: Ints  # of each column's features
    fills: Floats  # for each column; NaN where a gap is no evidence
    size: int  # the features
    bends: tuple[Bend, ...]

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Layout":
        """For these columns."""
        is_number = np.array([isinstance(column, Number) for column in columns])
        weighed = np.flatnonzero([getattr(column, "weighs_gaps", False) for column in columns])
        features = spans(columns)
        starts = np.array([span.start for span in features])
        fills = np.array([_fill(column) for column in columns], dtype=np.float64)
        numbers = np.flatnonzero(is_number)
        size = features[-1].stop
        bends = _bends(columns, starts, size + len(weighed))
        return cls(tuple(columns), numbers, np.flatnonzero(~is_number), weighed, starts, fills, size, bends)

    @property
    def flags(self) -> slice:
        """The coordinates of the gaps that weigh."""
        return slice(self.size, self.size + len(self.weighed))

    @property
    def width(self) -> int:
        """The number of coordinates."""
        return self.bends[-1].hats.stop if self.bends else self.flags.stop

    @property
    def owners(self) -> Ints:
        """The column of each coordinate."""
        widths = np.diff(self.starts, append=self.size)
        of_features = np.repeat(np.arange(len(self.columns)), widths)
        of_hats = (np.full(bend.curve.pieces, bend.place) for bend in self.bends)
        return np.concatenate([of_features, self.weighed, *of_hats])

    def with_curves(self, curves: Mapping[int, Curve | None]) -> "Layout":
        """These columns, by their places, have these curves or none."""
        columns: list[Any] = list(self.columns)
        for place, curve in curves.items():
            columns[place] = columns[place]._replace(curve=curve)
        return Layout.of(columns)

    def straight(self) -> "Layout":
        """Without its curves."""
        return self.with_curves(dict.fromkeys(bend.place for bend in self.bends))

    def of_table(self, table: Floats) -> Points:
        """From encoded cells. A category stays one entry a row, and a curve two, in a sparse matrix."""
        filled, flags, lacking = self._filled(table)
        if not (len(self.categories) or self.bends):
            return Points(np.c_[filled, flags] if len(self.weighed) else filled, lacking)
        plain = np.r_[self.starts, self.flags]
        values = np.empty((len(table), len(plain) + 2 * len(self.bends)))
        places = np.empty(values.shape, dtype=np.int32)
        values[:, : len(plain)] = np.c_[filled, flags]
        places[:, : len(plain)] = plain
        for place in self.categories.tolist():
            shown = self.indicators_of(place, filled[:, place])
            values[:, place] = shown >= 0
            places[:, place] = np.maximum(shown, 0)
        for slot, bend in zip(itertools.count(len(plain), 2), self.bends):
            pieces, fractions = bend.curve.located(filled[:, bend.place])
            values[:, slot] = (1 - fractions) * (pieces > 0)  # the first knot has no hat
            places[:, slot] = bend.hats.start + np.maximum(pieces - 1, 0)
            values[:, slot + 1] = fractions
            places[:, slot + 1] = bend.hats.start + pieces
        starts = values.shape[1] * np.arange(len(table) + 1)
        shape = len(table), self.width
        matrix = sp.csr_array((values.ravel(), places.ravel(), starts), shape)
        return Points(matrix, lacking)

    def with_hats(self, X: Floats) -> Floats:
        """The coordinates of rows of features that have no gaps, whether or not they are within the fences."""
        hats = (bend.curve.hats(X[:, bend.feature]) for bend in self.bends)
        flags = np.zeros((len(X), len(self.weighed)))
        return np.column_stack([X, flags, *hats])

    def indicators_of(self, place: int, positions: Floats) -> Ints:
        """The feature of each of these levels of one category, or -1 if it has none."""
        column: Any = self.columns[place]
        features = np.full(len(column.levels) + 1, -1)  # the last is for NO_LEVEL
        features[column.shown] = self.starts[place] + np.arange(len(column.shown))
        return features[positions.astype(np.intp)]

    def of_features(self, X: Floats) -> Points:
        """From rows that have an indicator for each level already. A category with none set has an unknown level."""
        table = np.zeros((len(X), len(self.columns)))
        table[:, self.numbers] = X[:, self.starts[self.numbers]]
        values = np.nan_to_num(X)
        features = spans(self.columns)
        for place in self.categories.tolist():
            span = features[place]
            column: Any = self.columns[place]
            is_unknown = ~X[:, span].any(axis=1) & column.needs_a_level
            if column.unknown is not None:
                values[is_unknown, span.start + column.unknown] = 1.0
            is_gap = np.isnan(X[:, span]).any(axis=1)
            has_no_level = is_unknown & (column.unknown is None)
            table[is_gap | has_no_level, place] = np.nan
        filled, flags, lacking = self._filled(table)
        values[:, self.starts[self.numbers]] = filled[:, self.numbers]
        coordinates = self.with_hats(values)
        coordinates[:, self.flags] = flags
        return Points(coordinates, lacking)

    def _filled(self, table: Floats) -> tuple[Floats, Bools, Ints]:
        """The cells with their gaps filled, the flags, and what each row lacks."""
        filled, flags, lacking = self._with_fills(table)
        for place, _, _, curve in self.bends:
            along = filled[:, place]
            lacking[(along < curve.low) | (along > curve.high)] = place
        return filled, flags, lacking

    def _with_fills(self, table: Floats) -> tuple[Floats, Bools, Ints]:
        filled = np.asarray(table, dtype=np.float64)
        lacking = np.full(len(table), -1)
        is_finite = np.isfinite(filled)
        if is_finite.all():
            return filled, np.zeros((len(table), len(self.weighed)), dtype=bool), lacking
        is_infinite = np.isinf(filled).any(axis=0)
        if is_infinite.any():
            raise ValueError(f"Column {self.columns[is_infinite.argmax()].name!r} of X contains infinity.")
        has_unfilled_gaps = np.isnan(self.fills) & ~is_finite.all(axis=0)
        for place in np.flatnonzero(has_unfilled_gaps)[::-1]:
            lacking[~is_finite[:, place]] = place
        flags = ~is_finite[:, self.weighed]
        return np.where(is_finite, filled, np.nan_to_num(self.fills)), flags, lacking


def _bends(columns: Sequence[Column], starts: Ints, first: int) -> tuple[Bend, ...]:
    bends = []
    for place, column in enumerate(columns):
        if isinstance(column, Number) and column.curve is not None:
            hats = slice(first, first + column.curve.pieces)
            bends.append(Bend(place, int(starts[place]), hats, column.curve))
            first += column.curve.pieces
    return tuple(bends)


def _fill(column: Column) -> float | None:
    if isinstance(column, Category):  # its gaps have been given their level already
        return None
    return 0.0 if column.ignored else column.fill


def warn_of_lacking(lacking: Ints, columns: Sequence[Column], outcome: str, stacklevel: int = 1) -> None:
    """One warning that counts the rows without evidence, if there are any."""
    counts = np.bincount(lacking[lacking >= 0])
    if not counts.any():
        return
    worst_first = np.argsort(-counts, kind="stable")[: min(SHOWN_NAMES, np.count_nonzero(counts))]
    places = ", ".join(f"{counts[place]:,} in column {columns[place].name!r}" for place in worst_first)
    rows = "1 row has" if counts.sum() == 1 else f"{counts.sum():,} rows have"
    message = f"{rows} a gap or a value of which training gave no evidence ({places}). Such a row {outcome}."
    warnings.warn(message, stacklevel=stacklevel + 1)
