"""Which rows a fit learns from and which it is tested on: at random, by whole groups, or earlier against later."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Ints
from cutplane.messages import Message, Setting
from cutplane.selection.copies import Keys

LATE_SHARE = 0.25  # of the rows, which each fold in time is tested on

Split = tuple[Ints, Ints]  # the rows to learn from, and those to test on


class Origins(NamedTuple):
    """What is known of where each row comes from. No group, no moment and no key is on both sides of a split."""

    keys: Keys  # copies share one
    groups: Keys = None
    times: Any = None  # numbers

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Origins":
        """From a column for each field that is known."""
        return cls(**{name: column.to_numpy() for name, column in frame.items()})

    @property
    def is_random(self) -> bool:
        """Whether any row may go to either side."""
        return self.groups is None and self.times is None

    @property
    def units(self) -> Keys:
        """What is dealt out whole. A split in time alone deals nothing out."""
        return self.keys if self.is_random else self.groups

    def take(self, rows: Any) -> "Origins":
        """For some of the rows."""
        return Origins(*(None if values is None else values[rows] for values in self))

    def hold_out(self, y: Any, parts: int) -> Split:
        """About one row in so many is tested on. Every class is among the rows to learn from."""
        splits = self._dealt(y, parts, 0) if self.times is None else [self._by_time(1 / parts)]

        def shortfall(split: Split) -> tuple[int, float]:
            _, test = split
            classes = len(pd.unique(y[test]))
            share = len(test) / len(y)
            return -classes, abs(share - 1 / parts)

        return min(self._usable(splits, y, "hold rows out"), key=shortfall)

    def folds(self, y: Any, count: int, seed: int = 0) -> list[Split]:
        """For choosing settings. In time, each fold is cut from the rows that the one before it learns from."""
        if self.times is None:
            holders = pd.Series(self.units).groupby(np.asarray(y)).nunique()
            if holders.min() < 2:
                cause = "has one row" if self.is_random else "lies in only one of the groups"
                remedy = "" if self.is_random else " Use smaller groups."
                raise ValueError(
                    f"Class {holders.index.tolist()[holders.argmin()]!r} {cause}, too few to cross-validate.{remedy}"
                )
            splits = self._dealt(y, min(count, holders.min()), seed)
        else:
            splits = self._back_in_time(count)
        usable = self._usable(splits, y, "cross-validate")
        return [(train, self._unseen(train, test)) for train, test in usable]

    def _unseen(self, train: Ints, test: Ints) -> Ints:
        """A copy may lie in another group, or at another time."""
        is_new = ~pd.Index(self.keys[test]).isin(self.keys[train])
        return test[is_new] if is_new.any() else test

    def _dealt(self, y: Any, parts: int, seed: int) -> list[Split]:
        """Units are dealt out like cards, by their rarest class and then by size, so that each part gets its share."""
        units = np.unique(self.units, return_inverse=True)[1]
        classes = pd.factorize(y, sort=True)[0]
        rarity = np.bincount(classes).argsort(kind="stable").argsort()
        rarest = np.full(units.max() + 1, len(rarity))
        np.minimum.at(rarest, units, rarity[classes])
        shuffled = np.random.default_rng(seed).permutation(len(rarest))
        turns = np.lexsort([shuffled, -np.bincount(units), rarest]).argsort()
        part_of = (turns % parts)[units]
        return [(np.flatnonzero(part_of != part), np.flatnonzero(part_of == part)) for part in range(parts)]

    def _by_time(self, share: float) -> Split:
        """With groups too, the test is on the late rows of the groups that end last. Some rows then go unused."""
        times = np.unique(self.times, return_inverse=True)[1]
        sides = [_is_late(times, share)]
        if self.groups is not None:
            groups = np.unique(self.groups, return_inverse=True)[1]
            ends = pd.Series(times).groupby(groups).transform("max").to_numpy()
            sides.append(_is_late(ends * (groups.max() + 1) + groups, share))
        is_early = ~np.any(sides, axis=0)
        is_late = np.all(sides, axis=0)
        return np.flatnonzero(is_early), np.flatnonzero(is_late)

    def _back_in_time(self, count: int) -> list[Split]:
        splits: list[Split] = []
        rows = np.arange(len(self.keys))
        while len(rows) and len(splits) < count:
            train, test = Origins._by_time(self.take(rows), LATE_SHARE)
            splits.append((rows[train], rows[test]))
            rows = rows[train]
        return splits

    def _usable(self, splits: list[Split], y: Any, purpose: str) -> list[Split]:
        classes = set(pd.unique(y).tolist())
        tested = [(train, test) for train, test in splits if len(train) and len(test)]
        missing = [classes - set(pd.unique(y[train]).tolist()) for train, _ in tested]
        if not all(missing):
            return [split for split, lacking in zip(tested, missing, strict=True) if not lacking]
        cause = "the rows that are left have too few different values. Use a column with more."
        if tested:
            where = "is in too few groups" if self.times is None else "does not occur early enough"
            cause = f"class {min(missing[0])!r} {where} to be learned from. Add rows of it, or use another column."
        by_group: list[Any] = [] if self.groups is None else [" by ", Setting("group")]
        by_time: list[Any] = [] if self.times is None else [" and " if by_group else " by ", Setting("time")]
        raise ValueError(Message(f"Cannot {purpose}", *by_group, *by_time, f": {cause}"))


class Divide(NamedTuple):
    """A sample's split, as a rule that gives a side to any row of the table."""

    parts: int
    known_units: Keys = None
    tested_units: Keys = None
    first_late: Any = None

    @classmethod
    def of(cls, sample: Origins, y: Any, parts: int) -> "Divide":
        """About one row in so many is tested on."""
        tested = sample.take(sample.hold_out(y, parts)[1])
        first_late = None if sample.times is None else tested.times.min()
        if sample.units is None:
            return cls(parts, first_late=first_late)
        return cls(parts, np.unique(sample.units), np.unique(tested.units), first_late)

    def sides(self, rows: Origins) -> tuple[Bools, Bools]:
        """Whether each row is learned from, and whether it is tested on. A unit that is new goes by its hash."""
        tested = []
        if rows.units is not None:
            units = pd.Index(rows.units)
            by_hash = rows.units % np.uint64(self.parts) == 0
            tested.append(np.where(units.isin(self.known_units), units.isin(self.tested_units), by_hash))
        if rows.times is not None:
            tested.append(rows.times >= self.first_late)
        return ~np.any(tested, axis=0), np.all(tested, axis=0)


def _is_late(keys: Ints, share: float) -> Bools:
    """The last rows, as near to this share as equal keys allow. They are all late only if all keys are equal."""
    values, counts = np.unique(keys, return_counts=True)
    from_here_on = counts[::-1].cumsum()[::-1]
    misses = np.abs(from_here_on - share * len(keys))
    first = 1 + misses[1:].argmin() if len(values) > 1 else 0
    return keys >= values[first]
