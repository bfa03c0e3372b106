"""Training rows in the one form that makes a fit independent of row order, copies and offsets."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, chunks, row_dots
from cutplane.solver.core.clusters import means
from cutplane.solver.core.coded import Coded, dense

SPREAD_SHARE = 0.5  # of a sample that may go by distance from the group's mean
GROUP_SHARE = 0.25  # of a sample that is dealt evenly to the groups
FEWEST_MEMBERS = 2
KEY_BITS = 64
PRINTED_ROWS = 500  # of coded rows, which tell one table from another well enough to choose a start


class Rows(NamedTuple):
    """Distinct rows of positive weight, sorted by label and then by their values or a hash of those."""

    X: Any  # an array or `Coded`; less `centre`, so that a large offset costs no precision
    labels: Ints
    copies: Floats  # the summed weights of the merged rows
    costs: Floats  # what a unit of slack costs at C = 1: copies times the class weight
    source: Ints  # the first of the merged rows in the caller's X
    centre: Floats

    @classmethod
    def merge(cls, X: Floats, labels: Ints, weights: Floats) -> "Rows":
        """Drop rows of zero weight, merge duplicates and sort."""
        index, copies, _ = distinct_rows(X, labels, weights)
        return cls.centred(X[index], labels[index], copies, index)

    @classmethod
    def centred(cls, X: Floats, labels: Ints, copies: Floats, source: Ints) -> "Rows":
        """From rows that are distinct and sorted."""
        centre = np.median(X, axis=0)
        return cls(np.subtract(X, centre, order="C"), labels, copies, copies, source, centre)

    def fingerprint(self) -> bytes:
        """Equal for equal rows, labels and weights."""
        X = self.X
        if isinstance(X, Coded):
            X = X[:: 1 + len(X) // PRINTED_ROWS].dense()
        content = b"".join(part.tobytes() for part in (X, self.labels, self.costs))
        return hashlib.sha256(content).digest()

    def dense(self) -> "Rows":
        """With their features written out."""
        return self._replace(X=dense(self.X))

    def span(self, label: int) -> slice:
        """The rows of a label."""
        return slice(*np.searchsorted(self.labels, [label, label + 1]).tolist())

    def take(self, rows: Ints) -> "Rows":
        """Some of the rows, about the same centre."""
        return Rows(
            self.X[rows], self.labels[rows], self.copies[rows], self.costs[rows], self.source[rows], self.centre
        )

    def sample(self, size: int, rng: np.random.Generator, groups: Ints | None = None) -> "Rows":
        """About ``size`` rows, weighted to stand for all. The groups are the labels unless they are given.

        It favours small groups and costly or outlying rows, since a facet may rest on a few of them.
        """
        if len(self.X) <= size:
            return self
        groups = self.labels if groups is None else groups
        members = np.bincount(groups)
        spreads = self.costs * self._squared_distances(groups)
        spread_shares = SPREAD_SHARE * spreads / (spreads.sum() or 1.0)
        shares = np.maximum(self.costs / self.costs.sum(), spread_shares)
        quota = max(GROUP_SHARE * size / len(members), FEWEST_MEMBERS)
        chances = np.minimum(1.0, np.maximum(size * shares, quota / members[groups]))
        # Systematic sampling, a group at a time, so that none can come out empty.
        if isinstance(self.X, Coded):  # such rows are shuffled already
            order = np.argsort(groups, kind="stable")
        else:
            order = np.lexsort([rng.random(len(groups)), groups])
        passed = np.floor(rng.random() + chances[order].cumsum())
        chosen = np.sort(order[np.diff(passed, prepend=0.0) > 0])
        part = self.take(chosen)
        return part._replace(copies=part.copies / chances[chosen], costs=part.costs / chances[chosen])

    def _squared_distances(self, groups: Ints) -> Floats:
        """From each row's group's mean. Coded rows are many, and count as equally far."""
        if isinstance(self.X, Coded):
            return np.ones(len(groups))
        offsets = self.X - means(self.X, self.costs, groups)[groups]
        return row_dots(offsets, offsets)

    def standardised(self) -> "Rows":
        """The same with every feature's spread at 1, as an LP needs them."""
        spreads = self.X.std(axis=0)
        return self._replace(X=self.X / np.where(spreads > 0, spreads, 1.0))

    def uncentred(self, weights: Floats, biases: Floats) -> Floats:
        """The biases in the caller's coordinates, for scores that were found about the centre."""
        return biases - weights @ self.centre

    def reweighted(self, factors: Floats) -> "Rows":
        """With each label's costs times its factor."""
        return self._replace(costs=self.costs * factors[self.labels])

    def one_against_rest(self, inner: int) -> "Rows":
        """The rows labelled 0 for the class ``inner`` and 1 for all others, the inner ones first."""
        outer = (self.labels != inner).astype(np.int64)
        return self._replace(labels=outer).take(np.argsort(outer, kind="stable"))


def distinct_rows(X: Floats, targets: Floats | Ints, weights: Floats) -> tuple[Ints, Floats, Ints]:
    """The first index and the total weight of each distinct (target, row) of positive weight, in sorted order.

    Last comes each row's place among those, which is 0 if it has no weight.
    """
    used = np.flatnonzero(weights > 0)
    keys = sort_keys(np.column_stack([targets[used].astype(np.float64), X[used]]))
    _, first, merged_into = np.unique(keys, return_index=True, return_inverse=True)
    by_size = np.argsort(weights[used])  # sums of floats depend on their order
    places = np.zeros(len(X), dtype=np.int64)
    places[used] = merged_into
    copies = np.bincount(merged_into[by_size], weights[used][by_size])
    return used[first], copies.astype(np.float64), places


def sort_keys(table: Floats) -> Any:
    """A byte string for each row, which compares as the row does. One sort of those beats one sort per column."""
    bits = np.ascontiguousarray(table + 0.0).view(np.int64)  # adding zero turns -0.0 into 0.0
    flips = (bits >> (KEY_BITS - 1)) | np.iinfo(np.int64).min
    return (bits ^ flips).astype(">i8").view(f"V{table.itemsize * table.shape[1]}").ravel()


def distinct_counts(X: Floats, labels: Ints, weights: Floats) -> Ints:
    """How many rows of each label a merge would leave, from one hash a row. A rare collision counts one too few."""
    rng = np.random.default_rng(0)
    factors = rng.integers(2**KEY_BITS, size=X.shape[1], dtype=np.uint64) | 1
    keys = np.empty(len(X), dtype=np.uint64)
    for rows in chunks(*X.shape):
        bits = np.add(X[rows], 0.0, dtype=np.float64, order="C").view(np.uint64)
        keys[rows] = (bits ^ (bits >> (KEY_BITS // 2))) @ factors  # round numbers differ only in their high bits
    count = int(labels.max(where=weights > 0, initial=0)) + 1  # also the label that stands for rows of no weight
    shift = KEY_BITS - count.bit_length()
    keys >>= KEY_BITS - shift
    keys |= np.where(weights > 0, labels, count).view(np.uint64) << shift
    keys.sort()
    distinct = keys[np.r_[True, keys[1:] != keys[:-1]]]
    return np.bincount((distinct >> shift).view(np.int64))[:count]
