"""Rows that are stored as numbers and codes, compiled. A score is a sum of look-ups, and a gradient a histogram."""

from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.jit import kernel, step
from cutplane.solver.core.lanes import add_scaled, lane_dot, set_product

TILE = 128  # rows that go through each step together, so that none waits for the one before
ONE: Any = np.uint32(1)  # keeps a code unsigned, which spares each look-up a test for a negative index


class PackedRows(NamedTuple):
    """A row stands for a vector of *cells*: its numbers, and then zeros but for what its codes set.

    A plain code sets its cell to 1. One with a fraction ``f`` sets its cell to ``1 - f``, and the next to ``f``.
    """

    numbers: Any  # float32 or float64; the first is 1, and zeros pad them to a multiple of the lanes
    codes: Any  # uint32
    fractions: Floats  # of the first codes


@step
def score_of(store: PackedRows, row: int, weights: Floats) -> float:
    """With a weight for each cell."""
    score = lane_dot(store.numbers[row], weights)
    curves = store.fractions.shape[1]
    for slot in range(curves):
        code = store.codes[row, slot]
        score += weights[code] + store.fractions[row, slot] * (weights[code + ONE] - weights[code])
    for slot in range(curves, store.codes.shape[1]):
        score += weights[store.codes[row, slot]]
    return score


@step
def add_row(store: PackedRows, row: int, factor: float, sums: Floats) -> None:
    """Add its cells times the factor."""
    add_scaled(sums, factor, store.numbers[row])
    curves = store.fractions.shape[1]
    for slot in range(curves):
        code = store.codes[row, slot]
        share = factor * store.fractions[row, slot]
        sums[code] += factor - share
        sums[code + ONE] += share
    for slot in range(curves, store.codes.shape[1]):
        sums[store.codes[row, slot]] += factor


@kernel
def add_rows(store: PackedRows, rows: Ints, factors: Floats, lines: Ints, sums: Floats) -> None:
    """Add each of these rows, times its factor, to its line of the sums."""
    for entry in range(len(rows)):
        add_row(store, rows[entry], factors[entry], sums[lines[entry]])


@step
def set_scores(store: PackedRows, rows: Ints, table: Any, scores: Any) -> None:
    """``table`` has a line for each cell, and ``scores`` one for each row. Both have a lane for each score."""
    for place in range(len(rows)):
        set_product(scores[place], store.numbers[rows[place]], table)
    curves = store.fractions.shape[1]
    for slot in range(curves):
        for place in range(len(rows)):
            code = store.codes[rows[place], slot]
            fraction = store.fractions[rows[place], slot]
            add_scaled(scores[place], 1 - fraction, table[code])
            add_scaled(scores[place], fraction, table[code + ONE])
    for slot in range(curves, store.codes.shape[1]):
        for place in range(len(rows)):
            add_scaled(scores[place], 1.0, table[store.codes[rows[place], slot]])


@kernel
def fill_scores(store: PackedRows, rows: Ints, table: Floats, scores: Floats) -> None:
    """The same, a tile at a time."""
    for first in range(0, len(rows), TILE):
        set_scores(store, rows[first : first + TILE], table, scores[first : first + TILE])


@kernel
def add_products(store: PackedRows, rows: Ints, weights: Floats, gram: Floats) -> None:
    """Add the codes' lines of the weighted sum of outer products, left of the diagonal and on it."""
    curves = store.fractions.shape[1]
    for entry in range(len(rows)):
        row = rows[entry]
        for slot in range(store.codes.shape[1]):
            code = store.codes[row, slot]
            share = weights[entry] * store.fractions[row, slot] if slot < curves else 0.0
            _add_earlier_cells(store, row, slot, weights[entry] - share, gram[code])
            if slot < curves:
                _add_earlier_cells(store, row, slot, share, gram[code + ONE])


@step
def _add_earlier_cells(store: PackedRows, row: int, last_slot: int, factor: float, sums: Floats) -> None:
    add_scaled(sums, factor, store.numbers[row])
    curves = min(store.fractions.shape[1], last_slot + 1)
    for slot in range(curves):
        code = store.codes[row, slot]
        share = factor * store.fractions[row, slot]
        sums[code] += factor - share
        sums[code + ONE] += share
    for slot in range(curves, last_slot + 1):
        sums[store.codes[row, slot]] += factor
