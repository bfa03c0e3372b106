"""Training rows in the one form that makes a fit independent of row order, copies and offsets."""

import hashlib
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.solver.clusters import sample, sums


class Rows(NamedTuple):
    """Distinct rows of positive weight, sorted by label and then by coordinates."""

    X: Floats  # less `centre`, so that a large offset costs no precision
    labels: Ints
    copies: Floats  # the summed weights of the merged rows
    costs: Floats  # what a unit of slack costs at C = 1: copies times the class weight
    source: Ints  # the first of the merged rows in the caller's X
    centre: Floats

    @classmethod
    def merge(cls, X: Floats, labels: Ints, weights: Floats) -> "Rows":
        """Drop rows of zero weight, merge duplicates and sort."""
        index, copies = distinct_rows(X, labels, weights)
        X, labels = np.ascontiguousarray(X[index]), labels[index]
        centre = np.median(X, axis=0)
        return cls(X - centre, labels, copies, copies, index, centre)

    def fingerprint(self) -> bytes:
        """Equal for equal rows, labels and weights."""
        return hashlib.sha256(b"".join(part.tobytes() for part in (self.X, self.labels, self.costs))).digest()

    def take(self, rows: Ints) -> "Rows":
        """Some of the rows, about the same centre."""
        return Rows(
            self.X[rows], self.labels[rows], self.copies[rows], self.costs[rows], self.source[rows], self.centre
        )

    def sample(self, most: int, rng: np.random.Generator) -> "Rows":
        """About ``most`` rows at the most, weighted to stand for all. Rare labels keep all of theirs."""
        if len(self.X) <= most:
            return self
        sizes = np.bincount(self.labels)
        quotas = np.maximum(sizes * most // len(self.X), most // (4 * len(sizes)) + 1)
        starts = sizes.cumsum() - sizes
        part = self.take(np.concatenate([s + sample(n, q, rng) for s, n, q in zip(starts, sizes, quotas, strict=True)]))
        factors = (sums(self.copies, self.labels) / sums(part.copies, part.labels))[part.labels]
        return part._replace(copies=part.copies * factors, costs=part.costs * factors)

    def one_against_rest(self, inner: int) -> "Rows":
        """The rows labelled 0 for the class ``inner`` and 1 for all others, the inner ones first."""
        outer = (self.labels != inner).astype(np.int64)
        return self._replace(labels=outer).take(np.argsort(outer, kind="stable"))


def distinct_rows(X: Floats, targets: Floats | Ints, weights: Floats) -> tuple[Ints, Floats]:
    """The first index and the total weight of each distinct (target, row) of positive weight, in sorted order."""
    used = np.flatnonzero(weights > 0)
    table = np.column_stack([targets[used], X[used]]) + 0.0  # adding zero turns -0.0 into 0.0
    # Flip bits so that bytes compare as the numbers do: one sort of byte strings beats one sort per column.
    bits = np.ascontiguousarray(table).view(np.int64)
    keys = (bits ^ ((bits >> 63) | np.iinfo(np.int64).min)).astype(">i8").view(f"V{8 * table.shape[1]}").ravel()
    _, first, merged_into = np.unique(keys, return_index=True, return_inverse=True)
    by_size = np.argsort(weights[used])  # sums of floats depend on their order
    return used[first], np.bincount(merged_into[by_size], weights[used][by_size]).astype(np.float64)


def distinct_counts(X: Floats, labels: Ints, weights: Floats) -> Ints:
    """How many rows of each label a merge would leave, from one hash a row. A rare collision counts one too few."""
    factors = np.random.default_rng(0).integers(2**64, size=X.shape[1], dtype=np.uint64) | 1
    keys = np.empty(len(X), dtype=np.uint64)
    for rows in chunks(*X.shape):
        bits = (X[rows] + 0.0).view(np.uint64)
        keys[rows] = (bits ^ (bits >> 32)) @ factors  # round numbers differ only in their high bits
    count = int(labels.max(where=weights > 0, initial=0)) + 1  # also the label that stands for rows of no weight
    shift = 64 - count.bit_length()
    keys >>= 64 - shift
    keys |= np.where(weights > 0, labels, count).view(np.uint64) << shift
    keys.sort()
    return np.bincount((keys[np.r_[True, keys[1:] != keys[:-1]]] >> shift).view(np.int64))[:count]
