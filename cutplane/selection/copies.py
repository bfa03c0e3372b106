"""Copies of a row, with the same features and label. A model that is tested on a copy of its own row is flattered."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cutplane.schema.cells import as_series, distinct, level_key

ODD = np.uint64(0x9E3779B97F4A7C15)  # the golden ratio's bits
ABOUT_AS_MANY = 0.9  # of the repeats are left by a shuffle, if they come by chance

Keys = Any  # an array of uint64


def keys_of(values: Any) -> Keys:
    """A hash of each cell, which is the same in any chunk of a table."""
    if values.dtype.kind in "biuf":
        numbers = values.to_numpy(np.float64, na_value=np.nan) if hasattr(values, "to_numpy") else values
        return pd.util.hash_array(np.add(numbers, 0.0, dtype=np.float64))  # adding zero turns -0.0 into 0.0
    places, different = distinct(as_series(values))
    texts = np.array([str(level_key(value)) for value in different], dtype=object)
    return np.append(pd.util.hash_array(texts, categorize=False), np.uint64(0))[places]


def combined(columns: Iterable[Keys]) -> Keys:
    """A hash of each row, from those of its cells."""
    keys: Keys = np.uint64(0)
    for column in columns:
        keys = column + keys * ODD if np.ndim(keys) else column
    return pd.util.hash_array(keys)


def keys_by_column(X: Any, y: Any) -> list[Keys]:
    """For the labels, and each column of an array or a frame."""
    columns = (column for _, column in X.items()) if isinstance(X, pd.DataFrame) else X.T
    return [keys_of(values) for values in (y, *columns)]


def parted_labels(columns: list[Keys], parts: int) -> Keys:
    """The keys of the labels whose copies may part: all, if copies come by chance, and else the very rare ones."""
    is_first = ~pd.Index(combined(columns)).duplicated()
    labels, counts = np.unique(columns[0][is_first], return_counts=True)
    return labels if _repeat_by_chance(columns) else labels[counts < parts]


def row_keys(columns: list[Keys], parted: Keys, chunk: int = 0) -> Keys:
    """A key for each row, which it shares with the copies that must stay with it."""
    keys = combined(columns)
    free = np.flatnonzero(np.isin(columns[0], parted))
    copies = pd.Series(keys[free]).groupby(keys[free], sort=False)
    turns = copies.cumcount().to_numpy(np.uint64)
    keys[free] = combined([keys[free], turns, np.full_like(turns, chunk)])
    return keys


def _repeat_by_chance(columns: list[Keys]) -> bool:
    """Whether shuffling each column on its own leaves about as many repeated rows, as in a table of few values."""
    repeats = _repeats(combined(columns))
    if not repeats:
        return False
    rng = np.random.default_rng(0)
    shuffled = (rng.permutation(np.sort(column)) for column in columns)  # sorted, so that the rows' order has no say
    return _repeats(combined(shuffled)) >= ABOUT_AS_MANY * repeats


def _repeats(keys: Keys) -> int:
    return len(keys) - len(pd.unique(keys))
