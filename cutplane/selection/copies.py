"""Copies of a row, with the same features and label. A model that is tested on a copy of its own row is flattered."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cutplane.arrays import Bools

ODD = np.uint64(0x9E3779B97F4A7C15)  # the golden ratio's bits
ABOUT_AS_MANY = 0.9  # of the repeats are left by a shuffle, if they come by chance

Keys = Any  # an array of uint64


def keys_of(values: Any) -> Keys:
    """A hash of each cell, which is the same in any chunk of a table."""
    if isinstance(values, pd.Categorical):
        return np.append(keys_of(np.asarray(values.categories)), np.uint64(0))[values.codes]
    if values.dtype.kind in "biuf":
        values = np.add(values, 0.0, dtype=np.float64)  # adding zero turns -0.0 into 0.0
    return pd.util.hash_array(values)


def combined(columns: Iterable[Keys]) -> Keys:
    """A hash of each row, from those of its cells."""
    keys: Keys = np.uint64(0)
    for column in columns:
        keys = column + keys * ODD if np.ndim(keys) else column
    return pd.util.hash_array(keys)


def repeat_by_chance(columns: list[Keys]) -> bool:
    """Whether shuffling each column on its own leaves about as many repeated rows, as in a table of few values."""
    repeats = _repeats(combined(columns))
    if not repeats:
        return False
    rng = np.random.default_rng(0)
    shuffled = (rng.permutation(np.sort(column)) for column in columns)  # sorted, so that the rows' order has no say
    return _repeats(combined(shuffled)) >= ABOUT_AS_MANY * repeats


def _repeats(keys: Keys) -> int:
    return len(keys) - len(pd.unique(keys))


def may_part(keys: Keys, labels: Any, parts: int) -> Bools:
    """For each label from 0 up, whether it has too few distinct rows for so many parts, so that copies must part."""
    firsts = ~pd.Index(keys).duplicated()
    return np.bincount(labels[firsts]) < parts
