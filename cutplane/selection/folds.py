"""The folds that ``cv`` asks for: ours, for a number, or else a splitter's."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from cutplane.selection import copies
from cutplane.selection.splitting import Origins, Split
from cutplane.sources import Chunk


def folds_of(cv: Any, rows: Chunk, seed: int) -> list[Split]:
    """For encoded rows, whose origins are their groups or None."""
    if not isinstance(cv, Integral):
        return _given_folds(cv, rows)
    check_cv(cv)
    used = np.flatnonzero(rows.weights > 0)
    _, X, y, weights, groups = rows.take(used)
    columns = copies.keys_by_column(X, y)
    order = np.lexsort([weights, copies.combined(columns)])  # so that the order of the rows has no say
    used, y, *columns = (values[order] for values in (used, y, *columns))
    keys = copies.row_keys(columns, copies.parted_labels(columns, int(cv)))
    origins = Origins(keys, None if groups is None else copies.keys_of(groups)[order])
    folds = origins.folds(y, int(cv), seed)
    return [(used[train], used[test]) for train, test in folds]


def _given_folds(cv: Any, rows: Chunk) -> list[Split]:
    _, X, y, weights, groups = rows
    splitter = check_cv(cv, y, classifier=True)
    folds = list(splitter.split(X, y) if groups is None else splitter.split(X, y, groups))
    is_unseen = groups is not None and not hasattr(cv, "split")  # a splitter that ignores groups says so itself
    for number, (train, test) in enumerate(folds):
        if len(pd.unique(y[train])) < 2:
            raise ValueError(f"Fold {number} of cv trains on only one class. Use a stratified splitter.")
        if not weights[test].any():
            raise ValueError(f"Fold {number} of cv tests only on rows of weight zero. Leave those rows out.")
        if is_unseen and pd.Index(groups[test]).isin(groups[train]).any():
            raise ValueError(f"Fold {number} of cv splits one of the groups. Pass a number for cv, or no groups.")
    return folds
