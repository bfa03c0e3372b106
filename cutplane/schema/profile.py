"""What one read tells of a table's columns. The profiles of its chunks add up."""

import functools
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Floats
from cutplane.schema import cells

MOST_COUNTED = 20_000  # levels of a column; of rarer ones only the number and the total are kept


class Counts(NamedTuple):
    """The rows of each level of one column. A row counts by its weight, and at least once."""

    levels: Counter[Any]
    uncounted_levels: int = 0  # one that is in several chunks counts in each
    uncounted_rows: float = 0.0
    filled: int = 0  # cells, whatever their weight

    @classmethod
    def of(cls, values: list[Any], rows: Floats) -> "Counts":
        """For different values."""
        commonest_first = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]
        counted, others = np.split(commonest_first, [MOST_COUNTED])
        levels: Counter[Any] = Counter()
        for place, count in zip(counted.tolist(), rows[counted].tolist(), strict=True):
            levels[values[place]] += count
        return cls(levels, len(others), float(rows[others].sum()))

    def plus(self, other: "Counts") -> "Counts":
        """Of the rows of both."""
        levels = self.levels + other.levels
        both = Counts.of(list(levels), np.array(list(levels.values())))
        uncounted_levels = self.uncounted_levels + other.uncounted_levels + both.uncounted_levels
        uncounted_rows = self.uncounted_rows + other.uncounted_rows + both.uncounted_rows
        return Counts(both.levels, uncounted_levels, uncounted_rows, self.filled + other.filled)


class Profile(NamedTuple):
    """Of the rows that have weight. The arrays have an entry for each column."""

    kinds: dict[int, str]  # by place, of the columns that are not numbers
    counts: dict[int, Counts]  # of the columns of levels
    has_gaps: Bools
    lows: Floats  # of the numbers; infinite where there is none
    highs: Floats

    @classmethod
    def of(cls, X: Any, weights: Floats | None, categorical: Collection[int] = ()) -> "Profile":
        """Of an array of numbers or a pandas frame. The columns at these places hold levels, whatever their type."""
        if weights is not None and not weights.all():
            X = X[weights > 0]
            weights = weights[weights > 0]
        if not (categorical or isinstance(X, pd.DataFrame)):
            return cls({}, {}, *_ranges(X))
        X = pd.DataFrame(X, copy=False)
        width = X.shape[1]
        has_gaps = np.zeros(width, dtype=bool)
        lows = np.full(width, np.inf)
        highs = np.full(width, -np.inf)
        profile = cls({}, {}, has_gaps, lows, highs)
        for place, (name, column) in enumerate(X.items()):
            kind = cells.LEVELS if place in categorical else cells.kind_of(column)
            if kind == cells.NUMBERS:
                ranges = _ranges(cells.numbers_of(column, name))
                profile.has_gaps[place], profile.lows[place], profile.highs[place] = ranges
                continue
            profile.kinds[place] = kind
            if kind == cells.LEVELS:
                places, values = cells.distinct(column)
                copies = None if weights is None else weights.clip(min=1)
                rows = np.bincount(places + 1, copies, len(values) + 1)
                profile.has_gaps[place] = rows[0] > 0
                counts = Counts.of(values, rows[1:].astype(np.float64))
                profile.counts[place] = counts._replace(filled=int((places >= 0).sum()))
        return profile

    def plus(self, other: "Profile") -> "Profile":
        """Of the rows of both."""
        counts = self.counts | other.counts
        for place in self.counts.keys() & other.counts:
            counts[place] = self.counts[place].plus(other.counts[place])
        lows = np.minimum(self.lows, other.lows)
        highs = np.maximum(self.highs, other.highs)
        return Profile(self.kinds | other.kinds, counts, self.has_gaps | other.has_gaps, lows, highs)


def added(profiles: list[Profile]) -> Profile:
    """Of all their rows."""
    return functools.reduce(Profile.plus, profiles)


def _ranges(values: Any) -> tuple[Any, Any, Any]:
    """Whether each column has a gap, its least number and its greatest."""
    if not len(values):
        return (
            np.zeros(values.shape[1:], dtype=bool),
            np.full(values.shape[1:], np.inf),
            np.full(values.shape[1:], -np.inf),
        )
    lows = values.min(axis=0).astype(np.float64)
    highs = values.max(axis=0).astype(np.float64)
    has_gaps = np.isnan(lows)
    if has_gaps.any():
        lows = np.fmin.reduce(values, axis=0, initial=np.inf).astype(np.float64)
        highs = np.fmax.reduce(values, axis=0, initial=-np.inf).astype(np.float64)
    return has_gaps, lows, highs
