"""A hash of each row, compiled: to put many rows into one order quickly, and to notice that they have changed."""

import itertools
from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.solver.core.jit import kernel, step
from cutplane.threads import in_parallel

ODD = np.uint64(0x9E3779B97F4A7C15)  # the golden ratio's bits
HALF = np.uint64(32)
PIECE_ENTRIES = 2**19


@step
def _mixed(state: Any) -> Any:
    state *= ODD
    return state ^ (state >> HALF)


@kernel
def _absorb(bits: Any, hashes: Any) -> None:
    for row in range(len(bits)):
        state = _mixed(hashes[row])
        for axis in range(bits.shape[1]):
            state = _mixed(_mixed(state ^ bits[row, axis]))
        hashes[row] = state


def row_hashes(X: Any, seeds: Any) -> Any:
    """From the values of each row, and its own 64-bit seed. X is never copied whole."""
    hashes = seeds.view(np.uint64).copy()
    pieces = chunks(len(X), X.shape[1], PIECE_ENTRIES)
    in_parallel(lambda rows: _absorb(own_floats(X[rows]).view(np.uint64), hashes[rows]), pieces)
    return hashes


def own_floats(X: Any) -> Floats:
    """A C-ordered copy in float64, in which equal numbers have equal bits."""
    return np.add(X, 0.0, dtype=np.float64, order="C")  # adding zero turns -0.0 into 0.0


def distinct_shuffled(X: Any, labels: Ints, weights: Floats) -> tuple[Ints, Floats, Ints]:
    """The first index and the total weight of each distinct (label, row) of positive weight.

    Last comes each row's place among those. Their order looks random, and depends on their values alone.
    """
    used = np.flatnonzero(weights > 0)
    for attempt in itertools.count():
        hashes = row_hashes(X, labels + (attempt << 32))[used]
        order = np.argsort(hashes)
        hashes = hashes[order]
        order = used[order]
        is_copy = np.r_[False, hashes[1:] == hashes[:-1]]
        copies = np.flatnonzero(is_copy)
        if _are_equal(X, labels, order[copies], order[copies - 1]):  # or two different rows share a hash
            break
    merged_into = np.cumsum(~is_copy) - 1
    places = np.zeros(len(X), dtype=np.int64)
    places[order] = merged_into
    if not len(copies):
        return order, weights[order], places
    first = np.minimum.reduceat(order, np.flatnonzero(~is_copy))
    weights = weights[order]
    by_size = np.argsort(weights) if np.ptp(weights) else slice(None)  # sums of floats depend on their order
    return first, np.asarray(np.bincount(merged_into[by_size], weights[by_size]), dtype=np.float64), places


def _are_equal(X: Any, labels: Ints, rows: Ints, others: Ints) -> bool:
    def are_equal(part: slice) -> bool:
        return np.array_equal(own_floats(X[rows[part]]), own_floats(X[others[part]]), equal_nan=True)

    pieces = chunks(len(rows), X.shape[1], PIECE_ENTRIES)
    return np.array_equal(labels[rows], labels[others]) and all(in_parallel(are_equal, pieces))
