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
        source = numbers.pop(int(row.indices[0]), None) if row.nnz == 1 and row.data[0] > 0 else None
        if source is None:
            raise ValueError(
                f"The curve along {fitted.columns[place].name!r} is not along one raw column, so the pipeline cannot "
                "be folded. With n_pieces, fit the raw table itself."
            )
        ends = ((np.r_[low, knots, high] - mapping.shifts[feature]) / row.data[0]).tolist()
        room = 4 * float(np.spacing(max(abs(ends[0]), abs(ends[-1]))))  # so that the training range stays within
        curves[source] = Curve(tuple(ends[1:-1]), ends[0] - room, ends[-1] + room)
    curved = layout.with_curves(curves)
    hats = {bend.place: np.arange(bend.hats.start, bend.hats.stop) for bend in curved.bends}
    picked = sp.eye_array(curved.width, format="csr")[np.concatenate([hats[source] for source in curves])]
    whole = Affine(sp.vstack([mapping.widened(curved.width), picked]), np.pad(mapping.shifts, (0, picked.shape[0])))
    return whole, raw._replace(names=raw.labels, columns=curved.columns)
