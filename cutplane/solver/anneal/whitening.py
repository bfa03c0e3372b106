"""Coordinates in which the rows have about the same spread in every direction, so that descent is quick."""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_range_finder

from cutplane.arrays import Floats, row_dots
from cutplane.solver.anneal.thresholds import WHITENED_FEATURES

LEADING_AXES = 48  # among many features only this many axes are found, and the rest share one scale
SKETCH_ENTRIES = 4 * 10**6  # of the rows from which they are found
CURVED_SHARE = 0.01  # roughly the share of rows that bend a group's objective
FAINTEST_VARIANCE = 1e-14  # of the largest; below this it is rounding


class Whitening(NamedTuple):
    """The symmetric map that multiplies each axis by its factor, and every other direction by ``rest``."""

    mean: Floats
    axes: Floats  # orthonormal columns
    factors: Floats
    rest: float

    @classmethod
    def of(cls, X: Floats, shares: Floats, total_cost: float) -> "Whitening":
        """For rows whose slacks cost ``total_cost * shares``. Directions of little spread are left to the norms."""
        mean = shares @ X
        spans = (X - mean) * np.sqrt(shares)[:, None]
        variances, axes = np.linalg.eigh(spans.T @ spans) if X.shape[1] <= WHITENED_FEATURES else _leading_axes(spans)
        variances = np.maximum(variances, 0.0)
        floor = max(1 / (CURVED_SHARE * total_cost), FAINTEST_VARIANCE * variances.max())
        others = min(X.shape) - len(variances)
        unexplained = max(0.0, row_dots(spans, spans).sum() - variances.sum())
        rest = (unexplained / others + floor) ** -0.5 if others > 0 else 0.0
        return cls(mean, axes, (variances + floor) ** -0.5, rest)

    def apply(self, vectors: Floats) -> Floats:
        """Map centred rows to whitened ones, or whitened weights to plain ones."""
        along = vectors @ self.axes * (self.factors - self.rest)
        return along @ self.axes.T + self.rest * vectors if self.rest else along @ self.axes.T

    def squared(self) -> "Whitening":
        """The map applied twice."""
        return self._replace(factors=self.factors**2, rest=self.rest**2)

    def undo(self, vectors: Floats) -> Floats:
        """Map plain weights to whitened ones."""
        inverse_rest = 1 / self.rest if self.rest else 0.0
        return self._replace(factors=1 / self.factors, rest=inverse_rest).apply(vectors)


def _leading_axes(spans: Floats) -> tuple[Floats, Floats]:
    """A randomised SVD. The axes' span comes from evenly spaced rows, and their variances from all."""
    stride = 1 if len(spans) <= LEADING_AXES else -(-spans.size // SKETCH_ENTRIES)
    sketch = spans[::stride]
    count = min(LEADING_AXES, len(sketch))
    basis = randomized_range_finder(sketch.T, size=count, n_iter=1, power_iteration_normalizer="QR", random_state=0)
    projected = spans @ basis
    variances, turn = np.linalg.eigh(projected.T @ projected)
    return variances, basis @ turn
