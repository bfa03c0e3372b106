"""A polytope with very many facets and few weights."""

import pandas as pd

from cutplane.region.base import Region
from cutplane.region.table.weights import html_table, score_table
from cutplane.region.text import SHOWN_FACETS, affine_text, counted, dimensions, within


class LiftedRegion(Region):
    """The convex region ``s_0(x) + |s_1(x)| + ... + |s_T(x)| <= 0``, where each ``s`` is affine.

    Its violation is the left side, and it prints as that formula. It comes from :func:`region_of` or :func:`load`.
    """

    __slots__ = ()

    def to_frame(self) -> pd.DataFrame:
        """A row for each score ``weights @ x + bias``, a column for each feature, and last the ``bias``.

        The index gives each score's ``part``: ``"linear"``, ``"term"``, or ``"facet"`` for one that must be at most 0.
        """
        facets, linear, _, terms = self._form
        return score_table(self._features, linear=linear, term=terms, facet=facets)

    def _repr_html_(self) -> str:
        meaning = "the linear score plus the terms' absolute values is at most 0, as is a facet"
        return html_table(self.to_frame(), "Lifted region", self._features, meaning)

    def __repr__(self) -> str:
        facets, first, _, terms = self._form
        features = self._features
        lines = [f"Lifted region with {counted(terms.size, 'term')} {dimensions(features)}"]
        lines += [f"    {affine_text(weights, bias, features)}" for weights, bias in zip(*first, strict=True)]
        shown = zip(*terms.take(slice(SHOWN_FACETS)), strict=True)
        lines += [f"  + |{affine_text(weights, bias, features)}|" for weights, bias in shown]
        if terms.size > SHOWN_FACETS:
            lines.append(f"  + ... and {terms.size - SHOWN_FACETS:,} more")
        lines.append("  <= 0")
        return within("\n".join(lines), facets, features)
