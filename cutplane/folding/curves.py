"""Curves carried back through a pipeline, which works where each one's input is a raw column in other units."""

import numpy as np
import scipy.sparse as sp

from cutplane.folding.trace import Affine
from cutplane.schema.coordinates import Layout
from cutplane.schema.curves import Curve
from cutplane.schema.features import Features


def with_raw_curves(fitted: Layout, mapping: Affine, raw: Features) -> tuple[Affine, Features]:
    """The mapping with the hats added, and the raw features with the knots in their units."""
    matrix = sp.csr_array(mapping.matrix, copy=True)
    matrix.eliminate_zeros()
    layout = raw.layout
    numbers = {int(layout.starts[place]): place for place in layout.numbers.tolist()}
    curves: dict[int, Curve] = {}
    for place, feature, _, (knots, low, high) in fitted.bends:
        row = matrix[[feature]]
        rises_with_one = row.nnz == 1 and row.data[0] > 0
        source = numbers.pop(int(row.indices[0]), None) if rises_with_one else None
        if source is None:
            raise ValueError(
                f"The curve along {fitted.columns[place].name!r} is not along one raw column, so the pipeline cannot "
                "be folded. With n_pieces, fit the raw table itself."
            )
        unshifted = np.r_[low, knots, high] - mapping.shifts[feature]
        first, *raw_knots, last = (unshifted / row.data[0]).tolist()
        room = 4 * float(np.spacing(max(abs(first), abs(last))))  # so that the training range stays within
        curves[source] = Curve(tuple(raw_knots), first - room, last + room)
    curved = layout.with_curves(curves)
    hats = {bend.place: np.arange(bend.hats.start, bend.hats.stop) for bend in curved.bends}
    in_fitted_order = np.concatenate([hats[source] for source in curves])
    picked = sp.eye_array(curved.width, format="csr")[in_fitted_order]
    stacked = sp.vstack([mapping.widened(curved.width), picked])
    whole = Affine(stacked, np.pad(mapping.shifts, (0, picked.shape[0])))
    return whole, raw._replace(names=raw.labels, columns=curved.columns)
