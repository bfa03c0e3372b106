"""What a region knows of its training rows, carried back to the pipeline's input."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.folding.trace import PROJECTIONS, Folding, folding_of
from cutplane.schema.features import Extent, Features, Training


def raw_features(fitted: Features, steps: list[tuple[str, Any]], folding: Folding) -> Features:
    """The folding's features, with the last step's statistics. Those are exact unless a step loses some."""
    if fitted.training is None:
        return folding.features
    matrix, shifts = folding.mapping.take(slice(fitted.size))
    origin, to_raw = _before_projection(steps, folding)
    inverse = to_raw @ _inverse(matrix @ to_raw)

    def raw(points: Floats) -> Floats:
        return origin + (points - shifts - matrix @ origin) @ inverse.T

    spreads = np.sqrt(inverse**2 @ fitted.training.spreads**2)
    training = Training(raw(fitted.training.means), spreads)
    classes = fitted.classes and fitted.classes._replace(means=raw(fitted.classes.means))
    extent = fitted.extent and _raw_extent(fitted.extent, matrix, shifts)
    wide = folding.features._replace(training=training, classes=classes, extent=extent, label=fitted.label)
    return wide.with_statistics(wide, list(range(wide.size))).discreet()


def _raw_extent(extent: Extent, matrix: Any, shifts: Floats) -> Extent:
    """Exact for a feature that has an output to itself. Mixed ones get a box around theirs, if none is lost."""
    matrix = sp.csr_array(matrix, copy=True)
    matrix.eliminate_zeros()
    ends = np.array(extent) - shifts
    raw = Extent.unknown(matrix.shape[1])
    is_alone = np.diff(matrix.indptr) == 1
    alone = matrix[is_alone]
    lows, highs = np.sort(ends[:, is_alone] / alone.data, axis=0)
    raw = raw.within(Extent(lows, highs), alone.indices.tolist())
    mixed = np.unique(matrix[~is_alone].indices)
    mixing = matrix[~is_alone][:, mixed].toarray()
    if not len(mixed) or np.linalg.matrix_rank(mixing) < len(mixed):
        return raw
    terms = np.linalg.pinv(mixing) * ends[:, None, ~is_alone]
    lows = terms.min(axis=0).sum(axis=1)
    highs = terms.max(axis=0).sum(axis=1)
    return raw.within(Extent(lows, highs), mixed.tolist())


def _before_projection(steps: list[tuple[str, Any]], folding: Folding) -> tuple[Floats, Any]:
    """The mean that a PCA saw, as a raw row, and the matrix from its inputs back to raw rows.

    What a projection loses is then made up in its own inputs, so a scaler before it still removes the units.
    """
    size = folding.features.width
    origin = np.zeros(size)
    to_raw = sp.eye_array(size, format="csr")
    place = next((place for place, (_, step) in enumerate(steps) if type(step) in PROJECTIONS), None)
    if place is None:
        return origin, to_raw
    shifts = origin
    if place > 0:
        before = folding_of(steps[:place])
        if before.features.labels != folding.features.labels:
            return origin, to_raw
        to_raw = _inverse(before.mapping.matrix)
        shifts = before.mapping.shifts
    return to_raw @ (getattr(steps[place][1], "mean_", 0.0) - shifts), to_raw


def _inverse(matrix: Any) -> Any:
    """The pseudo-inverse. It stays sparse if each output has one input."""
    matrix = sp.csr_array(matrix)
    if (np.diff(matrix.indptr) > 1).any():
        return np.linalg.pinv(matrix.toarray())
    squares = (matrix**2).sum(axis=0)
    return sp.diags_array(1 / np.where(squares > 0, squares, 1.0)) @ matrix.T
