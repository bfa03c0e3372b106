"""The set ``A @ x <= b``."""

from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cutplane.arrays import Floats
from cutplane.region.base import Region
from cutplane.region.form import Form, Parts, Scores
from cutplane.region.geometry import shape
from cutplane.region.geometry.projection import nearest_points
from cutplane.region.io import storage
from cutplane.region.optimize import advice
from cutplane.region.pruning.redundancy import bounding_facets
from cutplane.region.rules import Counted, rules
from cutplane.region.table.weights import html_table, weight_table
from cutplane.region.text import Explanation, describe
from cutplane.region.vertices import vertices
from cutplane.schema.features import Features
from cutplane.schema.frames import is_frame, is_keyed
from cutplane.sources import with_labels


class Polytope(Region):
    """The convex region ``A @ x <= b``. It may be unbounded or empty, and it never changes.

    Parameters
    ----------
    A : array-like of shape (n_facets, n_features)
    b : array-like of shape (n_facets,)
    feature_names : sequence of str, optional
        With names, the columns of a DataFrame are matched by name, in any order.
    """

    __slots__ = ()

    def __init__(self, A: ArrayLike, b: ArrayLike, feature_names: Iterable[str] | None = None) -> None:
        A, b = np.asarray(A, dtype=np.float64), np.asarray(b, dtype=np.float64)
        if A.ndim != 2 or A.shape[1] == 0 or b.shape != A.shape[:1]:
            raise ValueError(
                f"A must have shape (n_facets, n_features) and b (n_facets,); got {A.shape} and {b.shape}."
            )
        features = Features.named(A.shape[1], feature_names)
        self._set(Parts.learned(Form.polytope(Scores(A, -b)), features))

    @property
    def A(self) -> Floats:
        """The facets' normals, one a row, pointing outwards. Read-only. The weights of gaps stand apart from them."""
        return self._form.facets.weights[:, : self._features.size]

    @property
    def b(self) -> Floats:
        """The facets' bounds. Read-only."""
        bounds = -self._form.facets.biases
        bounds.flags.writeable = False
        return bounds

    @property
    def n_facets(self) -> int:
        """The number of inequalities."""
        return self._form.facets.size

    def without_redundant(self) -> "Polytope":
        """The same region, without the inequalities that the others imply."""
        kept = bounding_facets(self._form.facets.weights, self.b).facets
        return self._of(self._parts.keeping(kept))

    def is_empty(self) -> bool:
        """Whether no point meets every inequality, even allowing for their rounding."""
        return shape.is_empty(self.A, self.b)

    def is_bounded(self) -> bool:
        """Whether some box holds the region. Most learned regions are unbounded: see :meth:`clip`."""
        return shape.is_bounded(self.A, self.b)

    def center(self) -> Floats:
        """The Chebyshev centre: the middle of a largest ball inside. A ``ValueError`` says why if there is none."""
        self._check_no_categories("center")
        return shape.chebyshev_centre(self.A, self.b)

    def vertices(self) -> Floats:
        """The corners of a bounded region of up to 8 features, one a row. In the plane they run anticlockwise."""
        self._check_no_categories("vertices")
        return vertices(self.A, self.b)

    def project(self, X: Any) -> Floats:
        """The nearest point inside to each row, by Euclidean distance in these units. A vector gives a vector."""
        self._check_no_categories("project")
        points = self._features.dense_rows(X).copy()
        outside = np.flatnonzero(self._parts.without_gaps().form.violation(points) > 0)
        if len(outside):
            if self.is_empty():
                raise ValueError("The region is empty, so no point is nearest.")
            points[outside] = nearest_points(self.A, self.b, points[outside])
        cells = list(dict(X).values()) if is_keyed(X) else X
        return points[0] if not is_frame(X) and np.ndim(cells) == 1 else points

    def explain(
        self, x: Any, *, fixed: Iterable[Any] = (), standardize: bool | str = "auto", extrapolate: bool = False
    ) -> Explanation:
        """Which facets one point violates, why, and the smallest change that gets it in. Print the result.

        A column is blamed by its weight times its distance from the typical insider, whatever its units.

        The columns in ``fixed``, given by name or index, stay as they are. The others keep to the training range, as
        in :meth:`minimize`. Among numbers alone the change is the shortest one. With categories it is the least sum of
        the numbers' changes, and of 1 for each category that is switched.

        A change is measured in the training rows' standard deviations, or else in widths of the box from
        :meth:`clip`. A region with neither uses its own units, or raises a ``ValueError`` if ``standardize`` is True.
        ``standardize=False`` asks for the region's own units.
        """
        return advice.explain(self._parts, x, fixed, standardize, extrapolate)

    def rules(self, X: Any, y: Any = None) -> str:
        """The inequalities as text, with the fewest digits that give these rows the same verdicts.

        The facet that keeps out most rows comes first, with its counts, and so does the column that matters most.
        """
        return rules([self._parts], lambda task: with_labels(partial(_on_rows, task), X, y))[0]

    def to_frame(self) -> pd.DataFrame:
        """A row for each facet, a column for each feature and each weighed gap, and last the ``bound``."""
        return weight_table(self._form.facets.weights, self.b, self._features, "bound").rename_axis("facet")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Polytope":
        """Read a file that holds one polytope. :func:`cutplane.load` reads any other."""
        record = storage.read(path)
        parts, *others = record.regions
        if others:
            raise ValueError(
                f"{path} holds a region for each of {len(record.regions)} classes. Use cutplane.load(path, label)."
            )
        if parts.kind != "polytope":
            raise ValueError(f"{path} holds a region that is not a plain polytope. Use cutplane.load(path).")
        return cls._of(parts)

    def _check_no_categories(self, action: str) -> None:
        if self._features.indicators.any():
            raise ValueError(
                f"{action} would give fractions of a category's levels. Hold each category with fix({{name: level}}) "
                "first, or use explain or minimize, which switch whole categories."
            )

    def _repr_html_(self) -> str:
        return html_table(self.to_frame(), "Polytope", self._features, "each facet's weighted sum is at most its bound")

    def __repr__(self) -> str:
        """The inequalities, to six digits."""
        return describe(self._form.facets, self._features)


def _on_rows(task: Callable[[Counted], Any], X: Any, y: Any) -> Any:
    return task(Counted(X, None if y is None else np.asarray(y)))
