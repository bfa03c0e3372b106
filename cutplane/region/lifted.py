"""A polytope with very many facets and few weights."""

from cutplane.region.base import Region
from cutplane.region.text import SHOWN_FACETS, affine_text, counted, facet_lines


class LiftedRegion(Region):
    """The convex region ``s_0(x) + |s_1(x)| + ... + |s_T(x)| <= 0``, where each ``s`` is affine.

    Its violation is the left side, and it prints as that formula. It comes from :func:`region_of` or :func:`load`.
    """

    __slots__ = ()
    _kind = "lifted"

    def __repr__(self) -> str:
        facets, first, _, terms = self._form
        features = self._features
        lines = [f"Lifted region with {counted(terms.size, 'term')} in {counted(features.size, 'dimension')}"]
        lines += [f"    {affine_text(weights, bias, features)}" for weights, bias in zip(*first, strict=True)]
        shown = zip(*terms.take(slice(SHOWN_FACETS)), strict=True)
        lines += [f"  + |{affine_text(weights, bias, features)}|" for weights, bias in shown]
        lines += [f"  + ... and {terms.size - SHOWN_FACETS:,} more"] * (terms.size > SHOWN_FACETS)
        return "\n".join([*lines, "  <= 0" + ", within" * bool(facets.size), *facet_lines(facets, features)])
