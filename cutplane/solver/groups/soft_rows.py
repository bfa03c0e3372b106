"""Whitened or coded rows as the softened kernels take them, and a table as those kernels take it."""

from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.anneal.descent import WhitenedRows
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.coded_kernels import PackedRows
from cutplane.solver.core.jit import kernel
from cutplane.solver.core.lanes import padded
from cutplane.solver.groups.soft_kernels import BLOCK, Cooled

NO_CODES = np.zeros((0, 0), dtype=np.float32)


class PlainColumns:
    """For rows that have been whitened themselves."""

    def __init__(self, rows: WhitenedRows) -> None:
        self._lifted = rows.lifted

    def in_blocks(self, rows: Ints) -> tuple[Any, Any, Any]:
        """The columns, the codes and the fractions of these rows, which fill whole blocks."""
        columns = self._lifted.take(rows, axis=0).reshape(len(rows) // BLOCK, BLOCK, -1)
        none = len(columns), 0, BLOCK
        codes = np.zeros(none, dtype=np.uint32)
        fractions = np.zeros(none, dtype=np.float32)
        return np.ascontiguousarray(columns.mT), codes, fractions

    def cooled(self, table: Floats) -> Cooled:
        """For a table in units of the temperature."""
        return Cooled(table.astype(np.float32), NO_CODES)

    def gradient(self, found: Cooled) -> Floats:
        """With respect to the table."""
        return found.table


class CodedColumns:
    """The same for coded rows."""

    def __init__(self, rows: WhitenedRows) -> None:
        self._X: Coded = rows.X.narrow()
        lift = self._X.lift.toarray()
        centred = lift[:-1] - np.outer(rows.whitening.mean, lift[-1])
        whitened = rows.whitening.apply(centred.T)
        self._to_cells = np.ascontiguousarray(np.c_[whitened, lift[-1]].T)
        padded_width = self._X.store.numbers.shape[1]
        is_used = lift[:, :padded_width].any(axis=0)
        self._width = 1 + int(np.flatnonzero(is_used)[-1])

    def in_blocks(self, rows: Ints) -> tuple[Any, Any, Any]:
        """See :meth:`PlainColumns.in_blocks`."""
        store = self._X.store
        count = len(rows) // BLOCK
        blocks = PackedRows(
            numbers=np.empty((count, self._width, BLOCK), np.float32),
            codes=np.empty((count, store.codes.shape[1], BLOCK), np.uint32),
            fractions=np.empty((count, store.fractions.shape[1], BLOCK), np.float32),
        )
        _transpose(store, self._X.places[rows], blocks)
        return blocks

    def cooled(self, table: Floats) -> Cooled:
        """See :meth:`PlainColumns.cooled`."""
        by_cell = (table - table[0]) @ self._to_cells
        by_code = np.zeros((by_cell.shape[1], padded(len(table) - 1)), dtype=np.float32)
        by_code[:, : len(table) - 1] = by_cell[1:].T
        return Cooled(by_cell[:, : self._width].astype(np.float32), by_code)

    def gradient(self, found: Cooled) -> Floats:
        """See :meth:`PlainColumns.gradient`."""
        by_cell = found.by_code[:, : len(found.table) - 1].T.astype(np.float64)
        by_cell[:, : self._width] = found.table[1:]
        others = by_cell @ self._to_cells.T
        return np.r_[-others.sum(axis=0, keepdims=True), others]


@kernel
def _transpose(store: PackedRows, rows: Ints, blocks: PackedRows) -> None:
    for place in range(len(rows)):
        block = place // BLOCK
        row = rows[place]
        for axis in range(blocks.numbers.shape[1]):
            blocks.numbers[block, axis, place % BLOCK] = store.numbers[row, axis]
        for slot in range(blocks.codes.shape[1]):
            blocks.codes[block, slot, place % BLOCK] = store.codes[row, slot]
        for slot in range(blocks.fractions.shape[1]):
            blocks.fractions[block, slot, place % BLOCK] = store.fractions[row, slot]
