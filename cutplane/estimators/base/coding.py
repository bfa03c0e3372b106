"""Encoded rows as the solver's coded matrix, with the same features as their basis would write out."""

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats, chunks
from cutplane.estimators.base.basis import Basis
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.coded_kernels import Store
from cutplane.solver.core.lanes import padded
from cutplane.threads import in_parallel

FAR_CENTRE = 100.0  # in spreads; nearer zero than this, numbers of a narrow type need no centring and stay narrow


def coded(table: Floats, basis: Basis, middles: Floats, spreads: Floats) -> Coded:
    """``middles`` and ``spreads`` are of each column, roughly. A spread of zero marks a constant."""
    layout = basis.layout
    numbers = layout.numbers
    is_narrow = np.can_cast(table.dtype, np.float32) and bool(
        (np.abs(middles) <= FAR_CENTRE * spreads)[spreads > 0].all()
    )
    origins = np.zeros(len(numbers)) if is_narrow else middles[numbers]
    first_flag = 1 + len(numbers)
    width = padded(first_flag + len(layout.weighed))
    sizes = np.diff(layout.starts, append=layout.size)[layout.categories]
    firsts = width + sizes.cumsum() - sizes
    store = Store(
        np.zeros((len(table), width), dtype=np.float32 if is_narrow else np.float64),
        np.empty((len(table), len(sizes)), dtype=np.uint32),
        np.empty((len(table), 0)),
    )

    singles = store.numbers if is_narrow else np.empty(store.numbers.shape, dtype=np.float32)

    def fill(rows: slice) -> None:
        values = table[rows][:, numbers] if len(sizes) else table[rows]
        if len(layout.weighed):
            store.numbers[rows, first_flag : first_flag + len(layout.weighed)] = np.isnan(
                table[rows][:, layout.weighed]
            )
            values = np.where(np.isnan(values), layout.fills[numbers], values)
        store.numbers[rows, 0] = 1.0
        store.numbers[rows, 1:first_flag] = values if is_narrow else values - origins
        if not is_narrow:
            singles[rows] = store.numbers[rows]
        store.codes[rows] = table[rows][:, layout.categories] + firsts

    in_parallel(fill, chunks(*table.shape))
    cells = np.zeros(layout.width + 1, dtype=np.int64)  # of each feature, and of the last 1
    cells[layout.starts[numbers]] = np.arange(1, first_flag)
    cells[layout.size : layout.width] = first_flag + np.arange(len(layout.weighed))
    for start, first, size in zip(layout.starts[layout.categories], firsts, sizes, strict=True):
        cells[start : start + size] = first + np.arange(size)
    factors = np.r_[1 / basis.scale, 1.0]
    shifts = -basis.centre
    shifts[layout.starts[numbers]] += np.where(spreads[numbers] > 0, origins, middles[numbers])
    factors[layout.starts[numbers[spreads[numbers] == 0]]] = 0.0
    lift = sp.csr_array((factors, cells, np.arange(len(cells) + 1)), (len(cells), padded(width + sizes.sum())))
    return Coded(store, np.arange(len(table)), singles, lift) + shifts / basis.scale
