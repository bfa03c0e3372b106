"""The constraints that the reduced QP sees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.clusters import sums


def keys_of(shape: tuple[int, int], rows: Ints, columns: Ints) -> Ints:
    """One number for each of these entries of a table, in the order in which it is read."""
    return rows * shape[1] + columns


def places_of(shape: tuple[int, int], keys: Ints) -> tuple[Ints, Ints]:
    """The rows and the columns that keys stand for."""
    rows = keys // shape[1]
    return rows, keys - rows * shape[1]


def found_keys(shape: tuple[int, int], rows: Ints, found: Ints) -> Ints:
    """The keys of what a search found: some columns for each of the rows, padded with -1."""
    return keys_of(shape, rows[:, None], found)[found >= 0]


@dataclass(frozen=True)
class WorkingSet:
    """Some entries of a table of constraints, each with its multiplier."""

    shape: tuple[int, int]
    keys: Ints  # sorted and distinct
    multipliers: Floats

    @classmethod
    def empty(cls, shape: tuple[int, int]) -> "WorkingSet":
        """No entries."""
        return cls(shape, np.zeros(0, dtype=np.int64), np.zeros(0))

    @classmethod
    def of(cls, shape: tuple[int, int], keys: Ints) -> "WorkingSet":
        """The given entries, with zero multipliers."""
        return cls.empty(shape).add(keys)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _places(self) -> tuple[Ints, Ints]:
        return places_of(self.shape, self.keys)

    @cached_property
    def rows(self) -> Ints:
        """Each entry's row."""
        return self._places[0]

    @cached_property
    def columns(self) -> Ints:
        """Each entry's column."""
        return self._places[1]

    @cached_property
    def starts(self) -> Ints:
        """Row ``r`` holds the entries ``starts[r]`` up to ``starts[r + 1]``."""
        counts = np.bincount(self.rows, minlength=self.shape[0])
        return np.concatenate([[0], counts.cumsum()])

    @cached_property
    def used_rows(self) -> Ints:
        """The rows that hold an entry."""
        return np.flatnonzero(np.diff(self.starts))

    @cached_property
    def row_sums(self) -> Floats:
        """The total multiplier in each row."""
        return sums(self.multipliers, self.rows, self.shape[0])

    @cached_property
    def column_sums(self) -> Floats:
        """The total multiplier in each column."""
        return sums(self.multipliers, self.columns, self.shape[1])

    @cached_property
    def matrix(self) -> sp.csr_array:
        """The multipliers as a sparse table."""
        return sp.csr_array((self.multipliers, self.columns, self.starts), shape=self.shape)

    def reduce_rows(self, operation: np.ufunc, values: Floats, empty: float) -> Floats:
        """Reduce one value per entry along each row; a row with no entries gets ``empty``."""
        result = np.full(self.shape[0], empty)
        operation.at(result, self.rows, values)
        return result

    def with_multipliers(self, multipliers: Floats) -> "WorkingSet":
        """The same entries with other multipliers."""
        changed = WorkingSet(self.shape, self.keys, multipliers)
        changed.__dict__.update(rows=self.rows, columns=self.columns, starts=self.starts)
        return changed

    def with_multipliers_of(self, other: "WorkingSet") -> "WorkingSet":
        """The same entries, with the other set's multipliers where it has them, and zero elsewhere."""
        _, mine, theirs = np.intersect1d(self.keys, other.keys, assume_unique=True, return_indices=True)
        multipliers = np.zeros(len(self))
        multipliers[mine] = other.multipliers[theirs]
        return self.with_multipliers(multipliers)

    def bare(self) -> "WorkingSet":
        """The same, without what has been worked out from it: the form to keep."""
        return WorkingSet(self.shape, self.keys, self.multipliers)

    def take_rows(self, rows: Ints) -> "WorkingSet":
        """The table made of these rows, which are in order."""
        places = np.full(self.shape[0], -1)
        places[rows] = np.arange(len(rows))
        kept = np.flatnonzero(places[self.rows] >= 0)
        keys = keys_of(self.shape, places[self.rows[kept]], self.columns[kept])
        return WorkingSet((len(rows), self.shape[1]), keys, self.multipliers[kept])

    def drop_idle(self) -> "WorkingSet":
        """Only the entries whose multiplier is positive."""
        return self if self._busy is None else self._busy

    @cached_property
    def _busy(self) -> "WorkingSet | None":
        busy = np.flatnonzero(self.multipliers > 0)
        if len(busy) == len(self):
            return None
        return WorkingSet(self.shape, self.keys[busy], self.multipliers[busy])

    def add(self, keys: Ints) -> "WorkingSet":
        """These entries too, with zero multipliers where they are new."""
        if not len(keys):
            return self
        # The lowest bit marks the newcomers, so that one sort puts each entry ahead of its repeats.
        marked = np.sort(np.concatenate([self.keys << 1, (keys << 1) | 1]))
        first = np.ones(len(marked), dtype=bool)
        first[1:] = marked[1:] >> 1 != marked[:-1] >> 1
        marked = marked[first]
        multipliers = np.zeros(len(marked))
        multipliers[(marked & 1) == 0] = self.multipliers
        return WorkingSet(self.shape, marked >> 1, multipliers)
