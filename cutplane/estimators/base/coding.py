"""Encoded rows as the solver's coded matrix, with the same features as their basis would write out."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats, Ints, chunks
from cutplane.estimators.base.basis import Basis
from cutplane.schema.columns import spans
from cutplane.schema.coordinates import Layout
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.coded_kernels import PackedRows
from cutplane.solver.core.lanes import padded
from cutplane.threads import in_parallel

FAR_CENTRE = 100.0  # in spreads; nearer zero than this, numbers of a narrow type need no centring and stay narrow


def coded(table: Floats, basis: Basis, middles: Floats, spreads: Floats) -> Coded:
    """``middles`` and ``spreads`` are of each column, roughly. A spread of zero marks a constant."""
    places = _Places.of(basis.layout)
    is_near_zero = (np.abs(middles) <= FAR_CENTRE * spreads)[spreads > 0].all()
    is_narrow = bool(np.can_cast(table.dtype, np.float32) and is_near_zero)
    origins = np.where(spreads == 0, middles, 0.0) if is_narrow else middles
    store, singles = _stored(table, basis.layout, places, None if is_narrow else origins)
    lift = _lift(basis, places, origins, is_varying=spreads > 0)
    return Coded(store, np.arange(len(table)), singles, lift)


class _Places(NamedTuple):
    """Of the cells: a 1, the straight numbers, the flags, and then the codes of each curve and each category."""

    straight: Ints  # the columns of numbers without a curve
    flags: slice
    firsts: Ints  # of the codes
    total: int

    @classmethod
    def of(cls, layout: Layout) -> "_Places":
        straight = np.setdiff1d(layout.numbers, [bend.place for bend in layout.bends])
        flags = slice(1 + len(straight), 1 + len(straight) + len(layout.weighed))
        levels = np.diff(layout.starts, append=layout.size)[layout.categories]
        knots = [len(bend.curve.knots) for bend in layout.bends]
        ends = np.cumsum([padded(flags.stop), *knots, *levels])
        return cls(straight, flags, ends[:-1], padded(int(ends[-1])))


def _stored(table: Floats, layout: Layout, places: _Places, origins: Floats | None) -> tuple[PackedRows, Any]:
    """With its numbers in float32 too. Without origins to measure them from, those are its only numbers."""
    straight, flags, firsts, _ = places
    curves = len(layout.bends)
    singles = np.zeros((len(table), padded(flags.stop)), dtype=np.float32)
    numbers = singles if origins is None else np.zeros(singles.shape)
    codes = np.empty((len(table), len(firsts)), dtype=np.uint32)
    fractions = np.empty((len(table), curves))
    store = PackedRows(numbers, codes, fractions)

    def fill(rows: slice) -> None:
        cells = table[rows]
        if len(layout.weighed):
            numbers[rows, flags] = np.isnan(cells[:, layout.weighed])
            cells = np.where(np.isnan(cells), layout.fills, cells)
        values = cells if len(straight) == cells.shape[1] else cells[:, straight]
        numbers[rows, 0] = 1.0
        numbers[rows, 1 : flags.start] = values if origins is None else values - origins[straight]
        if origins is not None:
            singles[rows] = numbers[rows]
        for slot, bend in enumerate(layout.bends):
            column = cells[:, bend.place].astype(np.float64)
            pieces, fractions[rows, slot] = bend.curve.located(column)
            codes[rows, slot] = firsts[slot] + pieces
        codes[rows, curves:] = cells[:, layout.categories] + firsts[curves:]

    in_parallel(fill, chunks(*table.shape))
    return store, singles


def _lift(basis: Basis, places: _Places, origins: Floats, is_varying: Bools) -> Any:
    """From the cells to the solver's coordinates, and a last 1."""
    layout = basis.layout
    straight, flags, firsts, count = places
    cells = np.zeros(layout.width, dtype=np.int64)  # of each of the region's coordinates
    cells[layout.starts[straight]] = np.arange(1, flags.start)
    cells[layout.flags] = np.arange(flags.start, flags.stop)
    column_spans = spans(layout.columns)
    coded_spans = [bend.hats for bend in layout.bends]
    coded_spans += [column_spans[place] for place in layout.categories]
    for slot, span in enumerate(coded_spans):
        skipped = slot < len(layout.bends)  # a curve's first knot has a cell, and no hat
        cells[span] = firsts[slot] + skipped + np.arange(span.stop - span.start)
    factors = np.ones(layout.width)
    factors[layout.starts[straight]] = is_varying[straight]
    one_a_row = np.arange(layout.width + 1)
    to_region = sp.csr_array((factors, cells, one_a_row), (layout.width, count))
    ramping, shifts = basis.ramping()
    shifts[layout.starts[straight]] += origins[straight]
    to_solver = sp.diags_array(1 / basis.scale) @ ramping @ to_region
    lift = sp.vstack([to_solver, sp.csr_array((1, count))])
    constants = np.r_[(shifts - basis.centre) / basis.scale, 1.0]
    return sp.csr_array(lift + sp.csr_array(constants[:, None]) @ sp.eye_array(1, count))
