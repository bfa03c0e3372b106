"""A region whose facets bend along each column."""

from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import pandas as pd

from cutplane.region.base import Region
from cutplane.region.optimize import advice
from cutplane.region.polytope import Polytope
from cutplane.region.table.weights import html_table, weight_table
from cutplane.region.text import Explanation
from cutplane.region.trends import describe


class CurvedRegion(Region):
    """Each facet is a sum of one piecewise-linear curve for each column, and must be at most its bound.

    It need not be convex, so optimisers get a MILP. A curve is flat beyond its end knots, and a value that lies past
    both the training range and the fence of wild values is no evidence. It prints each facet's main columns, and which
    way they run. It comes from :func:`region_of` or :func:`load`.
    """

    __slots__ = ()

    @property
    def n_facets(self) -> int:
        """The number of inequalities."""
        return self._form.facets.size

    def explain(
        self, x: Any, *, fixed: Iterable[Any] = (), standardize: bool | str = "auto", extrapolate: bool = False
    ) -> Explanation:
        """As :meth:`Polytope.explain`. The least sum of changes chooses the columns, so few of them change."""
        return advice.explain(self._parts, x, fixed, standardize, extrapolate)

    def fix(self, values: Mapping[Any, Any]) -> Any:
        """As :meth:`Polytope.fix`. With every curved column held, what is left is a :class:`Polytope`."""
        parts = super().fix(values)._parts
        return self._of(parts) if parts.features.is_curved else Polytope._of(parts)

    def to_frame(self) -> pd.DataFrame:
        """A row for each facet. The column ``name@knot`` is a curve's height there, measured from its first knot."""
        weights, biases = self._form.facets
        return weight_table(weights, -biases, self._features, "bound").rename_axis("facet")

    def shrink(self, tolerances: Any) -> NoReturn:
        """Refused."""
        raise _refusal("shrink", "Keep a margin with calibrate")

    def retreat(self, x: Any, check: Any, *, max_checks: int = 24) -> NoReturn:
        """Refused."""
        raise _refusal("retreat", "Use minimize with check")

    def largest_box(self, *, extrapolate: bool = False) -> NoReturn:
        """Refused."""
        raise _refusal("largest_box", "Use minimize or explain")

    def _repr_html_(self) -> str:
        return html_table(self.to_frame(), "Curved region", self._features, "each facet's sum is at most its bound")

    def __repr__(self) -> str:
        return describe(self._parts)


def _refusal(operation: str, remedy: str) -> ValueError:
    return ValueError(f"{operation} needs straight facets, and these are curved. {remedy}, or fit with n_pieces=1.")
