"""The real data sets, as tasks of one class against the rest."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Options
from cutplane.arrays import Floats, Ints

POSITIVE = {"letter": 14}  # the letter O; class 1 in every other set


class Split(NamedTuple):
    """Three quarters to train on and a quarter to test, standardised on the former."""

    X: Floats
    y: Ints
    X_test: Floats
    y_test: Ints

    @classmethod
    def of(cls, X: Floats, y: Ints) -> "Split":
        """One fixed, stratified split."""
        X, X_test, y, y_test = train_test_split(X, y, test_size=0.25, random_state=0, stratify=y)
        scale = StandardScaler().fit(X).transform
        return cls(scale(X), y, scale(X_test), y_test)


def raw(options: Options, name: str) -> tuple[Floats, Ints] | None:
    """A set as it is stored, if ``--data`` has it."""
    if options.data is None:
        return None
    path = options.data / f"{name}.npz"
    if not path.exists():
        return None
    with np.load(path) as arrays:
        rows = slice(None, None, max(1, len(arrays["y"]) // 1000) if options.quick else 1)
        return arrays["X"][rows].astype(float), arrays["y"][rows]


def binary(options: Options, name: str) -> Split | None:
    """A set as a split two-class task, if ``--data`` has it."""
    found = raw(options, name)
    if found is None:
        return None
    X, y = found
    positive = y == POSITIVE.get(name, 1)
    return Split.of(X, positive.astype(int))


def binaries(options: Options, names: Iterable[str]) -> dict[str, Split]:
    """Those of the named sets that ``--data`` has, as two-class tasks."""
    splits = {name: binary(options, name) for name in names}
    return {name: split for name, split in splits.items() if split is not None}
