"""The folds of a cross-validation: ours, which may keep groups of rows together, or a splitter's."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.estimator import draw_seed
from cutplane.estimators.base.grid import Data, Fold
from cutplane.estimators.base.inputs import check_size
from cutplane.selection import copies
from cutplane.solver.core.rows import sort_keys
from cutplane.sources import count_rows, is_lazy, lazy_source

MOST_BUNDLES = 1000  # StratifiedGroupKFold takes a step of Python for each group, so more than this are bundled
GROUPS_NEED_MEMORY = " With groups, the search holds every row in memory. Search on some of the groups, and refit."


def check_grouped_size(X: Any, y: Any, sample_weight: Any) -> None:
    """A stream's sample does not know its rows' groups, so input that only a stream could take is refused."""
    shape: Any = getattr(X, "shape", ())
    if y is not None and is_lazy(X, y, sample_weight):
        source = lazy_source(X, y, sample_weight)
        shape = count_rows(source), source.template.shape[1]
    if len(shape) == 2:
        check_size(shape[0], shape[1], "X", GROUPS_NEED_MEMORY)


def folds_of(cv: Any, data: Data, groups: Any, random_state: Any) -> list[Fold]:
    """For each fold, the rows to train on and the rows to test on."""
    if groups is not None:
        groups = _checked_groups(groups, len(data.y))
    if not isinstance(cv, Integral):
        return _given_folds(cv, data, groups)
    if groups is None:
        return _stratified_folds(int(cv), data, draw_seed(random_state))
    return _grouped_folds(int(cv), data, groups, draw_seed(random_state))


def _checked_groups(groups: Any, rows: int) -> Any:
    missing = pd.isna(np.asarray(groups, dtype=object) if isinstance(groups, list) else np.asarray(groups))
    if np.shape(missing) != (rows,):
        raise ValueError(f"groups has shape {np.shape(missing)}, but X has {rows} rows. Give one label for each row.")
    if missing.any():
        raise ValueError(f"groups is missing at row {missing.argmax()}. Give that row a group, or leave it out.")
    return np.asarray(groups)


def _given_folds(cv: Any, data: Data, groups: Any) -> list[Fold]:
    X, y, weights = data
    splitter = check_cv(cv, y, classifier=True)
    folds = list(splitter.split(X, y) if groups is None else splitter.split(X, y, groups))
    is_unseen = groups is not None and not hasattr(cv, "split")  # a splitter that ignores groups says so itself
    for number, (train, test) in enumerate(folds):
        if len(np.unique(y[train])) < 2:
            raise ValueError(f"Fold {number} of cv trains on only one class. Use a stratified splitter.")
        if not weights[test].any():
            raise ValueError(f"Fold {number} of cv tests only on rows of weight zero. Leave those rows out.")
        if is_unseen and pd.Index(groups[test]).isin(groups[train]).any():
            raise ValueError(f"Fold {number} of cv splits one of the groups. Pass a number for cv, or no groups.")
    return folds


def _stratified_folds(wanted: int, data: Data, seed: int) -> list[Fold]:
    X, y, weights = data
    used = np.flatnonzero(weights > 0)
    labels, places, counts = np.unique(y[used], return_inverse=True, return_counts=True)
    keys = sort_keys(np.column_stack([places, X[used], weights[used]]))
    used = used[np.argsort(keys)]  # so that the folds do not depend on the order of the rows
    if counts.min() < 2:
        raise ValueError(f"Class {labels.tolist()[counts.argmin()]!r} has one row, too few to cross-validate.")
    count = min(wanted, counts.min())
    places = places[np.argsort(keys)]
    units = pd.factorize(_together(X[used], places, count))[0]
    firsts = np.unique(units, return_index=True)[1]
    splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
    are_tested = (np.isin(units, test) for _, test in splitter.split(firsts, places[firsts]))
    return [(used[~is_tested], used[is_tested]) for is_tested in are_tested]


def _together(X: Floats, places: Ints, parts: int) -> Any:
    """A key for each row, which it shares with the copies that must stay with it."""
    columns = [copies.keys_of(column) for column in (places, *X.T)]
    alone = np.arange(len(X), dtype=np.uint64)
    if copies.repeat_by_chance(columns):
        return alone
    keys = copies.combined(columns)
    return np.where(copies.may_part(keys, places, parts)[places], alone, keys)


def _grouped_folds(wanted: int, data: Data, groups: Any, seed: int) -> list[Fold]:
    used = np.flatnonzero(data.weights > 0)
    labels, places = np.unique(data.y[used], return_inverse=True)
    bundles = _bundled(pd.factorize(groups[used], sort=True)[0], places, seed)
    holders = np.array([len(np.unique(bundles[places == place])) for place in range(len(labels))])
    if holders.min() < 2:
        raise ValueError(
            f"Class {labels.tolist()[holders.argmin()]!r} lies in only one of the groups, too few to cross-validate. "
            "Use smaller groups."
        )
    splits = StratifiedGroupKFold(min(wanted, holders.min())).split(used, places, bundles)
    usable = [(train, test) for train, test in splits if len(test) and len(np.unique(places[train])) > 1]
    if not usable:
        raise ValueError("Every fold of these groups trains on only one class. Use smaller groups.")
    keys = _together(data.X[used], places, wanted)
    unseen = [~np.isin(keys[test], keys[train]) for train, test in usable]  # a copy may lie in another group
    return [
        (used[train], used[test[new] if new.any() else test]) for (train, test), new in zip(usable, unseen, strict=True)
    ]


def _bundled(groups: Ints, places: Ints, seed: int) -> Ints:
    """The groups renumbered at random. They are dealt out by their rarest class, so that it reaches many bundles."""
    count = groups.max() + 1
    rarest = np.full(count, len(places))
    np.minimum.at(rarest, groups, np.bincount(places)[places])
    order = np.lexsort([np.random.default_rng(seed).random(count), rarest])
    return np.argsort(order)[groups] % MOST_BUNDLES
