"""The first pass over a table: its labels, its columns, and how its rows are ordered."""

from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.schema.profile import Profile, added
from cutplane.selection import neighbours
from cutplane.sources import Chunk, Source
from cutplane.sources.sampling import check_class_count

FEWEST_NUMBERED = 10  # rows; fewer may rise by chance
Ends = dict[str, tuple[float, float]]  # the first and the last value, by column


class Survey(NamedTuple):
    """Of neighbouring chunks that have rows."""

    counts: dict[int, Counter[Any]]  # of each label, by chunk
    first_rows: dict[Any, Any]  # the index of each label's first row
    profile: Profile
    rising: Ends  # of the columns of whole numbers that only rise
    head: Chunk  # the first rows

    @property
    def totals(self) -> Counter[Any]:
        """Of each label."""
        return sum(self.counts.values(), Counter())

    @property
    def numbering(self) -> list[str]:
        """The columns that number the rows."""
        return list(self.rising) if self.totals.total() > FEWEST_NUMBERED else []


def survey_of(source: Source, categorical: Collection[int]) -> Survey:
    """The columns at these places hold levels, whatever their type."""
    survey = source.reduce(partial(_of_chunk, categorical), _combined)
    if survey is None:
        raise ValueError("The table has no rows with a label and a weight.")
    return survey


def _of_chunk(categorical: Collection[int], chunk: Chunk) -> Survey | None:
    if not len(chunk.y):
        return None
    codes, labels = pd.factorize(chunk.y)
    check_class_count(len(labels))
    sizes = np.bincount(codes).tolist()
    counts = Counter(dict(zip(labels.tolist(), sizes, strict=True)))
    is_first = ~pd.Index(codes).duplicated()
    first_rows = dict(zip(labels.tolist(), chunk.X.index[is_first], strict=True))
    profile = Profile.of(chunk.X, chunk.weights, categorical)
    numbers = chunk.X.select_dtypes("number", exclude="timedelta")
    rising = {
        name: (column.iloc[0], column.iloc[-1]) for name, column in numbers.items() if _rises_by_whole_steps(column)
    }
    return Survey({chunk.number: counts}, first_rows, profile, rising, _head(chunk))


def _rises_by_whole_steps(column: pd.Series) -> bool:
    if not column.head(FEWEST_NUMBERED).is_monotonic_increasing:
        return False
    values = column.to_numpy(np.float64, na_value=np.nan)
    are_whole = np.isfinite(values).all() and not (values % 1).any()
    return bool(are_whole and (np.diff(values) > 0).all())


def _head(chunk: Chunk) -> Chunk:
    return chunk.take(np.arange(min(len(chunk.y), neighbours.MOST_ROWS)))


def _still_rising(before: Ends, after: Ends) -> Ends:
    joined = {}
    for name, (first, last) in before.items():
        if name in after and last < after[name][0]:
            joined[name] = first, after[name][1]
    return joined


def _combined(parts: list[Survey | None]) -> Survey | None:
    present = [part for part in parts if part is not None]
    if not present:
        return None
    first, *others = present
    counts, first_rows, _, rising, head = first
    for part in others:
        counts = counts | part.counts
        first_rows = part.first_rows | first_rows
        check_class_count(len(first_rows))
        rising = _still_rising(rising, part.rising)
        if len(head.y) < neighbours.MOST_ROWS:
            head = _head(Chunk.stacked([head, part.head]))
    return Survey(counts, first_rows, added([part.profile for part in present]), rising, head)
