"""A matrix of features that is never written out. A category stays one code, and a curve a code and a fraction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats, Ints, chunks
from cutplane.solver.core import coded_kernels
from cutplane.solver.core.coded_kernels import PackedRows
from cutplane.solver.core.lanes import padded
from cutplane.threads import in_parallel

PIECE_ENTRIES = 2**20  # of the store, in one thread's piece of work
PROBES = 300
MOST_PIECES = 8  # of a sum, since each has its own result to add up


@dataclass(frozen=True, eq=False)
class Coded:
    """Some of a store's rows, so that folds and classes are views. It slices and multiplies as an array does."""

    store: PackedRows
    places: Ints  # in the store
    singles: Any  # the store's numbers in float32, which take half as long to read
    lift: Any  # the sparse matrix from a row's cells to its features, and a last 1

    __array_ufunc__ = None  # so that NumPy leaves products to this class

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and features."""
        return len(self.places), self.lift.shape[0] - 1

    @property
    def row_size(self) -> int:
        """The values that a row has in the store."""
        return sum(part.shape[1] for part in self.store)

    @property
    def varying(self) -> Bools:
        """The features that depend on some cell."""
        return np.diff(self.lift.indptr)[:-1] > 0

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: Any) -> "Coded":
        return replace(self, places=np.ascontiguousarray(self.places[rows]))

    def __add__(self, shifts: Floats) -> "Coded":
        """The same vector added to every row."""
        features = np.arange(len(shifts))
        constant_cell = np.zeros_like(features)
        change = sp.coo_array((shifts, (features, constant_cell)), self.lift.shape)
        return replace(self, lift=sp.csr_array(self.lift + change))

    def __matmul__(self, matrix: Floats) -> Floats:
        count = matrix.shape[1]
        without_biases = np.c_[matrix.T, np.zeros(count)]
        return self.scores(without_biases)[:, :count]

    def scores(self, table: Floats) -> Floats:
        """For each line of weights and a bias, a column; and then columns of zeros, up to a multiple of the lanes."""
        by_cell = self.in_lanes(table)
        scores = np.empty((len(self), by_cell.shape[1]))
        pieces = chunks(len(self), self.row_size, PIECE_ENTRIES)
        in_parallel(
            lambda rows: coded_kernels.fill_scores(self.store, self.places[rows], by_cell, scores[rows]), pieces
        )
        return scores

    def in_lanes(self, table: Floats) -> Floats:
        """A line for each cell, with a lane for each of these lines of weights and a bias."""
        by_cell = np.zeros((self.lift.shape[1], padded(len(table))))
        by_cell[:, : len(table)] = self.lift.T @ table.T
        return by_cell

    def sums(self, factors: Floats, lines: Ints, count: int) -> Floats:
        """So many lines, each the sum of its rows' features times their factors."""

        def of_piece(piece: slice) -> Floats:
            sums = np.zeros((count, self.lift.shape[1]))
            coded_kernels.add_rows(self.store, self.places[piece], factors[piece], lines[piece], sums)
            return sums

        by_cell = np.sum(in_parallel(of_piece, self.pieces()), axis=0)
        return (self.lift @ by_cell.T).T[:, :-1]

    def narrow(self) -> "Coded":
        """With its numbers rounded to float32. No certificate may rest on these."""
        return replace(self, store=self.store._replace(numbers=self.singles))

    def pieces(self) -> list[slice]:
        """Of the rows, for threads. There is at least one."""
        entries = max(PIECE_ENTRIES // 4, -(-len(self) // MOST_PIECES) * self.row_size)
        return list(chunks(len(self), self.row_size, entries)) or [slice(0, 0)]

    def probes(self) -> "Coded":
        """A few rows that show how far any row's score moves: some evenly spaced ones, and one with each code."""
        holders = np.zeros(self.lift.shape[1], dtype=np.int64)
        for codes in self.store.codes.T:
            holders[codes[self.places]] = self.places
        probes = self.places[:: 1 + len(self) // PROBES]
        return replace(self, places=np.union1d(holders, probes))

    def gram(self, weights: Floats) -> Floats:
        """The weighted sum of the outer products of the rows, each with its last 1."""
        numbers = self.store.numbers
        width = numbers.shape[1]
        gram = np.zeros((self.lift.shape[1],) * 2)
        for part in chunks(len(self), width, PIECE_ENTRIES):
            scaled = numbers.take(self.places[part], axis=0) * np.sqrt(weights[part, None])
            gram[:width, :width] += scaled.T @ scaled
        coded_kernels.add_products(self.store, self.places, weights, gram)
        whole = np.tril(gram) + np.tril(gram, -1).T
        return self.lift @ (self.lift @ whole).T

    def dense(self) -> Floats:
        """Written out."""
        cells = np.zeros((len(self), self.lift.shape[1]))
        factors = np.ones(len(self))
        lines = np.arange(len(self))
        coded_kernels.add_rows(self.store, self.places, factors, lines, cells)
        return np.ascontiguousarray(cells @ self.lift[:-1].T)


def dense(X: Any) -> Floats:
    """An array as it is, and coded rows written out. It is for samples."""
    return X.dense() if isinstance(X, Coded) else X
