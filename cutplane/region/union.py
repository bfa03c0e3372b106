"""A class that need not be convex."""

from cutplane.region.base import Region
from cutplane.region.form import Form, Scores
from cutplane.region.polytope import Polytope
from cutplane.region.text import counted, facet_lines


class UnionRegion(Region):
    """Where the best of a class's own linear scores is at least the best of its rivals'.

    Its violation is the second less the first. It comes from :func:`region_of` or :func:`load`.
    """

    __slots__ = ()
    _kind = "union"

    @property
    def cells(self) -> tuple[Polytope, ...]:
        """The polytopes whose union this is: one own score against every rival. They overlap, and may be empty."""
        facets = (Scores.stacked([piece.rivals, piece.facets]) for piece in self._form.convex_pieces())
        forms = (Form.of(self._features.size, facets=each) for each in facets)
        return tuple(Polytope._of(form, self._features, self._intersected) for form in forms)

    def _others(self) -> list["UnionRegion"]:
        """The region of the rivals, unless plain facets make that no union of this kind."""
        swapped = self._form._replace(own=self._form.rivals, rivals=self._form.own)
        return [] if self._form.facets.size else [self._of(swapped, self._features)]

    def __repr__(self) -> str:
        facets, rivals, own, _ = self._form
        heading = (
            f"Union of {counted(own.size, 'cell')} of {counted(rivals.size, 'facet')} "
            f"in {counted(self._features.size, 'dimension')}"
        )
        return "\n".join([heading + ", within" * bool(facets.size), *facet_lines(facets, self._features)])
