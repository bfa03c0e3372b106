"""The set ``A @ x <= b``, as an immutable value."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from cutplane.arrays import CHUNK_ENTRIES, Bools, Floats, Ints, chunks
from cutplane.region import geometry, storage
from cutplane.region.calibration import safe_shift
from cutplane.region.geometry import rounding_error
from cutplane.region.linear_model import LinearModel
from cutplane.region.points import as_rows, by_name
from cutplane.region.projection import nearest_points
from cutplane.region.redundancy import bounding_facets
from cutplane.region.text import Explanation, describe, shown_names
from cutplane.region.vertices import vertices

FEWEST_CHUNK_ROWS = 64  # with fewer, a chunk's time goes into reading the facets again
FEW_FACETS = CHUNK_ENTRIES // FEWEST_CHUNK_ROWS


class Polytope:
    """The convex region ``A @ x <= b``. It may be unbounded or empty, and it never changes.

    Parameters
    ----------
    A : array-like of shape (n_facets, n_features)
    b : array-like of shape (n_facets,)
    feature_names : sequence of str, optional
        With names, the columns of a DataFrame are matched by name, in any order.
    """

    __slots__ = ("_A", "_b", "_names")

    def __init__(self, A: ArrayLike, b: ArrayLike, feature_names: Iterable[str] | None = None) -> None:
        self._A = np.array(A, dtype=np.float64, order="C")
        self._b = np.array(b, dtype=np.float64)
        if self._A.ndim != 2 or self._A.shape[1] == 0 or self._b.shape != self._A.shape[:1]:
            raise ValueError(
                f"A must have shape (n_facets, n_features) and b (n_facets,); got {self._A.shape} and {self._b.shape}."
            )
        if not (np.isfinite(self._A).all() and np.isfinite(self._b).all()):
            raise ValueError("A and b must be finite, but they hold NaN or infinity.")
        self._A.flags.writeable = self._b.flags.writeable = False
        self._names = None if feature_names is None else tuple(map(str, feature_names))
        if self._names is not None and not len(self._names) == len(set(self._names)) == self._A.shape[1]:
            raise ValueError(f"feature_names must be {self._A.shape[1]} different names; got {self._names}.")

    @property
    def A(self) -> Floats:
        """The facets' normals, one a row, pointing outwards. Read-only."""
        return self._A

    @property
    def b(self) -> Floats:
        """The facets' bounds. Read-only."""
        return self._b

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of the coordinates, if known."""
        return self._names

    @property
    def n_facets(self) -> int:
        """The number of inequalities."""
        return len(self._b)

    def violation(self, X: Any) -> Floats:
        """``max(A @ x - b)`` for each row: positive outside, and at most zero inside."""
        return largest_excess(self, self._points(X))

    def contains(self, X: Any) -> Bools:
        """Whether each row satisfies every inequality. The boundary is inside."""
        return self.violation(X) <= 0

    def without_redundant(self) -> "Polytope":
        """The same region, without the inequalities that the others imply."""
        return self._subset(bounding_facets(self._A, self._b).facets)

    def is_empty(self) -> bool:
        """Whether no point meets every inequality, even allowing for their rounding."""
        return geometry.is_empty(self._A, self._b)

    def is_bounded(self) -> bool:
        """Whether some box holds the region. Most learned regions are unbounded: see :meth:`clip`."""
        return geometry.is_bounded(self._A, self._b)

    def center(self) -> Floats:
        """The Chebyshev centre: the middle of a largest ball inside. A ``ValueError`` says why if there is none."""
        return geometry.chebyshev_centre(self._A, self._b)

    def vertices(self) -> Floats:
        """The corners of a bounded region of up to 8 features, one a row. In the plane they run anticlockwise."""
        return vertices(self._A, self._b)

    def clip(self, lower: Any, upper: Any) -> "Polytope":
        """The part within a box. A bound is one number or one a feature; infinite ones add no facet."""
        features = self._A.shape[1]
        lower, upper = (np.asarray(by_name(bound, self._names), dtype=np.float64) for bound in (lower, upper))
        if {lower.shape, upper.shape} - {(), (features,)}:
            raise ValueError(
                f"lower and upper must each be one number or {features}; got {lower.shape} and {upper.shape}."
            )
        if not ((lower <= upper) & (lower < np.inf) & (upper > -np.inf)).all():
            raise ValueError(f"Each lower bound must be a number at most its upper bound; got {lower} and {upper}.")
        bounds = np.r_[np.full(features, upper), np.full(features, 0.0 - lower)]
        axes = np.eye(features)
        finite = bounds < np.inf
        return Polytope(np.r_[self._A, np.r_[axes, 0.0 - axes][finite]], np.r_[self._b, bounds[finite]], self._names)

    def project(self, X: Any) -> Floats:
        """The nearest point inside to each row, by Euclidean distance in these units. A vector gives a vector."""
        points = self._dense_points(X).copy()
        if len(outside := np.flatnonzero(largest_excess(self, points) > 0)):
            if self.is_empty():
                raise ValueError("The region is empty, so no point is nearest.")
            points[outside] = nearest_points(self._A, self._b, points[outside])
        return points[0] if np.ndim(by_name(X, self._names)) == 1 else points

    def explain(self, x: Any) -> Explanation:
        """Which facets one point violates, by how much, and the smallest change that gets it in. Print the result."""
        points = self._dense_points(x)
        if len(points) != 1:
            raise ValueError(f"explain takes one point; got {len(points)}.")
        excess = self._A @ points[0] - self._b
        nearest = self.project(points)[0]
        facets = np.argsort(-excess, kind="stable")[: (excess > 0).sum()]
        return Explanation(facets, excess[facets], nearest - points[0], nearest, shown_names(self._names, len(nearest)))

    def calibrate(self, X_outer: Any, rate: float, confidence: float = 0.95) -> "Polytope":
        """Move all facets, in or out, until at most ``rate`` of outsiders get in, with the given confidence.

        The bound is exact (binomial). It holds if the rows of ``X_outer`` took no part in the fit, and are drawn
        independently from the same source as later outsiders. Each ``b`` changes by the same amount.
        """
        points = self._dense_points(X_outer)
        rounding = rounding_error(self._A, self._b, np.abs(points).max(axis=0, initial=0.0)).max(initial=0.0)
        return Polytope(
            self._A, self._b + safe_shift(largest_excess(self, points), rate, confidence, rounding), self._names
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write a JSON file, exact to the bit. An existing file is replaced whole or not at all."""
        storage.write(path, storage.Record([(self._A, self._b)], self._names))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Polytope":
        """Read a file written by :meth:`save` or by ``cutplane fit``."""
        record = storage.read(path)
        if len(record.regions) > 1:
            raise ValueError(
                f"{path} holds a polytope for each of {len(record.regions)} classes. Fit with --inner for one."
            )
        return cls(*record.regions[0], record.feature_names)

    def _violation(self, X: Floats) -> Floats:
        return largest_excess(self, X)

    def _linear_model(self) -> LinearModel:
        return LinearModel(sp.csr_array(self._A), self._b, np.zeros(self._A.shape[1], dtype=bool))

    def _dense_points(self, X: Any) -> Floats:
        points: Any = self._points(X)
        return points.toarray() if sp.issparse(points) else points

    def _subset(self, facets: Ints) -> "Polytope":
        return Polytope(self._A[facets], self._b[facets], self._names)

    def _points(self, X: Any) -> Floats:
        return as_rows(X, self._names, self._A.shape[1])

    def __eq__(self, other: object) -> bool:
        """Whether the inequalities and names are the same, in the same order."""
        if not isinstance(other, Polytope):
            return NotImplemented
        return self._names == other._names and np.array_equal(self._A, other._A) and np.array_equal(self._b, other._b)

    def __hash__(self) -> int:
        return hash((self._A.shape, tuple(self._b), self._names))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Polytope, (self._A, self._b, self._names)

    def __repr__(self) -> str:
        """The inequalities, to six digits."""
        return describe(self._A, self._b, shown_names(self._names, self._A.shape[1]))


def largest_excess(polytope: Polytope, X: Floats) -> Floats:
    """``Polytope.violation`` for rows that are already validated, a cache-sized block at a time."""
    if X.shape[0] < FEWEST_CHUNK_ROWS and polytope.n_facets <= FEW_FACETS:
        return (X @ polytope.A.T - polytope.b).max(axis=1, initial=-np.inf)
    largest = np.full(X.shape[0], -np.inf)
    for facets in chunks(polytope.n_facets, FEWEST_CHUNK_ROWS):
        A, b = polytope.A[facets], polytope.b[facets, None]
        for rows in chunks(X.shape[0], len(A), CHUNK_ENTRIES // 2):
            excess = A @ X[rows].T  # facets down, so that the maximum runs along long rows
            excess -= b
            np.maximum(largest[rows], excess.max(axis=0), out=largest[rows])
    return largest
