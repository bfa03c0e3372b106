"""Which rows a fit learns from and which it is tested on: at random, by whole groups, or earlier against later."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split

from cutplane.arrays import Bools, Ints

HELD_OUT = 0.25
PARTS = round(1 / HELD_OUT)  # of a long table: one is held out, and one may be set aside
FOLDS = 3

Split = tuple[Ints, Ints]  # the rows to learn from, and those to test on


class Splitter(NamedTuple):
    """What is known of each row's origin. No group and no moment is ever on both sides of a split."""

    groups: Ints | None = None
    times: Ints | None = None

    @property
    def is_random(self) -> bool:
        """Whether any row may go to either side."""
        return self.groups is None and self.times is None

    def take(self, rows: Ints) -> "Splitter":
        """For some of the rows."""
        return Splitter(*(None if keys is None else keys[rows] for keys in self))

    def renumbered(self) -> "Splitter":
        """With ranks in place of hashes and clock times, as splitting needs."""
        return Splitter(*(None if keys is None else np.unique(keys, return_inverse=True)[1] for keys in self))

    def hold_out(self, y: Any, share: float = HELD_OUT) -> Split:
        """About this share is tested on. Every class is among the rows to learn from."""
        if self.is_random:
            train, test = train_test_split(
                np.arange(len(y)), test_size=share, stratify=pd.factorize(y)[0], random_state=0
            )
            return train, test
        splits = self._by_group(y, round(1 / share)) if self.times is None else [self._by_time(share)]

        def shortfall(split: Split) -> tuple[int, float]:
            tested = y[split[1]]
            return -len(set(tested)), abs(len(tested) / len(y) - share)

        return min(self._usable(splits, y, "hold rows out", ""), key=shortfall)

    def folds(self, y: Any) -> list[Split]:
        """For choosing settings. In time, each fold is cut from the rows that the one before it learns from."""
        if self.is_random:
            return list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(y, y))
        splits = self._by_group(y, FOLDS) if self.times is None else self._back_in_time(len(y))
        return self._usable(splits, y, "cross-validate", " Or give --inner, -C and --facets, so that nothing is tuned.")

    def _by_group(self, y: Any, parts: int) -> list[Split]:
        """Groups are dealt out like cards, in order of the rarest class in each, so that every part gets its share."""
        groups = np.unique(np.asarray(self.groups), return_inverse=True)[1]
        classes = pd.factorize(y, sort=True)[0]
        rarity = np.bincount(classes).argsort(kind="stable").argsort()
        rarest = pd.Series(rarity[classes]).groupby(groups).min().to_numpy()
        shuffled = np.random.default_rng(0).permutation(len(rarest))
        part_of = (np.lexsort([shuffled, rarest]).argsort() % parts)[groups]
        return [(np.flatnonzero(part_of != part), np.flatnonzero(part_of == part)) for part in range(parts)]

    def _by_time(self, share: float) -> Split:
        """With groups too, the test is on the late rows of the groups that end last. Some rows then go unused."""
        assert self.times is not None
        sides = [_is_late(self.times, share)]
        if self.groups is not None:
            ends = pd.Series(self.times).groupby(self.groups).transform("max").to_numpy()
            sides.append(_is_late(ends * (self.groups.max() + 1) + self.groups, share))
        return np.flatnonzero(~np.any(sides, axis=0)), np.flatnonzero(np.all(sides, axis=0))

    def _back_in_time(self, count: int) -> list[Split]:
        splits: list[Split] = []
        rows = np.arange(count)
        while len(rows) and len(splits) < FOLDS:
            train, test = self.take(rows)._by_time(HELD_OUT)  # noqa: SLF001
            splits.append((rows[train], rows[test]))
            rows = rows[train]
        return splits

    def _usable(self, splits: list[Split], y: Any, purpose: str, remedy: str) -> list[Split]:
        classes = set(y)
        tested = [(train, test) for train, test in splits if len(train) and len(test)]
        usable = [(train, test) for train, test in tested if set(y[train]) == classes]
        if usable:
            return usable
        flags = [flag for flag, keys in zip(("--group", "--time"), self, strict=True) if keys is not None]
        if not tested:
            cause = "the rows that are left have too few different values. Use a column with more."
        else:
            missing = min(set().union(*(classes - set(y[train]) for train, _ in tested)))
            where = "is in too few groups" if self.times is None else "does not occur early enough"
            cause = f"class {missing!r} {where} to be learned from. Add rows of it, or use another column."
        raise ValueError(f"Cannot {purpose} by {' and '.join(flags)}: {cause}{remedy}")


class Divide(NamedTuple):
    """A sample's split, as a rule that gives a side to any row of the table."""

    part: int  # that is tested on, of rows that are split at random and of groups that the sample missed
    known_groups: Ints | None = None
    tested_groups: Ints | None = None
    first_late: float | None = None

    @classmethod
    def of(cls, sample: Splitter, y: Any, share: float, part: int) -> "Divide":
        """About this share of the sample is tested on."""
        divide = cls(part)
        if sample.is_random:
            return divide
        tested = sample.take(sample.renumbered().hold_out(y, share)[1])
        if sample.groups is not None and tested.groups is not None:
            divide = divide._replace(known_groups=np.unique(sample.groups), tested_groups=np.unique(tested.groups))
        return divide if tested.times is None else divide._replace(first_late=tested.times.min())

    def sides(self, rows: Splitter, parts: Ints) -> tuple[Bools, Bools]:
        """Whether each row is learned from, and whether it is tested on. Groups are numbered by a hash."""
        tested = [parts == self.part] if rows.is_random else []
        if rows.groups is not None:
            groups = pd.Index(rows.groups)
            by_hash = rows.groups % PARTS == self.part
            tested.append(np.where(groups.isin(self.known_groups), groups.isin(self.tested_groups), by_hash))
        if rows.times is not None and self.first_late is not None:
            tested.append(rows.times >= self.first_late)
        return ~np.any(tested, axis=0), np.all(tested, axis=0)


def _is_late(keys: Ints, share: float) -> Bools:
    """The last rows, as near to this share as equal keys allow. They are all late only if all keys are equal."""
    values, counts = np.unique(keys, return_counts=True)
    from_here_on = counts[::-1].cumsum()[::-1]
    misses = np.abs(from_here_on - share * len(keys))
    first = 1 + misses[1:].argmin() if len(values) > 1 else 0
    return keys >= values[first]
