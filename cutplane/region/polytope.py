"""The set ``A @ x <= b``, as an immutable value."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from cutplane.arrays import CHUNK_ENTRIES, Bools, Floats, Ints, chunks
from cutplane.region.redundancy import bounding_facets

FEWEST_CHUNK_ROWS = 64  # with fewer, a chunk's time goes into reading the facets again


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
        self._A, self._b = np.array(A, dtype=np.float64, order="C"), np.array(b, dtype=np.float64)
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
        return self._subset(bounding_facets(self._A, self._b))

    def _subset(self, facets: Ints) -> "Polytope":
        return Polytope(self._A[facets], self._b[facets], self._names)

    def _points(self, X: Any) -> Floats:
        """Rows of float64 in this region's column order. One point may be given as a vector."""
        if self._names is not None and hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            if missing := [name for name in self._names if name not in X.columns]:
                raise ValueError(f"X lacks the columns {missing}.")
            X = X[list(self._names)]
        X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_2d=False, ensure_min_samples=0, input_name="X")
        X = X[None] if X.ndim == 1 else X
        if X.shape[1] != self._A.shape[1]:
            raise ValueError(f"X has {X.shape[1]} features, but the polytope has {self._A.shape[1]}.")
        return X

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
        return f"<Polytope: {self.n_facets} facets in {self._A.shape[1]} dimensions>"


def largest_excess(polytope: Polytope, X: Floats) -> Floats:
    """``Polytope.violation`` for rows that are already validated, a cache-sized block at a time."""
    largest = np.full(X.shape[0], -np.inf)
    for facets in chunks(polytope.n_facets, FEWEST_CHUNK_ROWS):
        A, b = polytope.A[facets], polytope.b[facets, None]
        for rows in chunks(X.shape[0], len(A), CHUNK_ENTRIES // 2):
            excess = A @ X[rows].T  # facets down, so that the maximum runs along long rows
            excess -= b
            np.maximum(largest[rows], excess.max(axis=0), out=largest[rows])
    return largest
