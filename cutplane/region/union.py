"""A class that need not be convex."""

import numpy as np
import pandas as pd

from cutplane.region.base import Region
from cutplane.region.form import Form, Parts, Scores
from cutplane.region.polytope import Polytope
from cutplane.region.table.weights import html_table, score_table
from cutplane.region.text import counted, dimensions, within


class UnionRegion(Region):
    """Where the best of a class's own linear scores is at least the best of its rivals'.

    Its violation is the second less the first. It comes from :func:`region_of` or :func:`load`.
    """

    __slots__ = ()

    @property
    def cells(self) -> tuple[Polytope, ...]:
        """The polytopes whose union this is: one own score against every rival. They overlap, and may be empty."""
        facets = (Scores.stacked([piece.rivals, piece.facets]) for piece in self._form.convex_pieces())
        forms = (Form.polytope(each) for each in facets)
        held = np.r_[np.zeros(self._form.rivals.size, dtype=bool), self._held]
        return tuple(Polytope._of(Parts(form, self._features, held)) for form in forms)

    def to_frame(self) -> pd.DataFrame:
        """A row for each score ``weights @ x + bias``, a column for each feature, and last the ``bias``.

        The index gives each score's ``part``: ``"own"``, ``"rival"``, or ``"facet"`` for one that must be at most 0.
        """
        facets, rivals, own, _ = self._form
        return score_table(self._features, own=own, rival=rivals, facet=facets)

    def _repr_html_(self) -> str:
        meaning = "the highest own score is at least the highest rival's, and no facet's is above 0"
        return html_table(self.to_frame(), "Union", self._features, meaning)

    def __repr__(self) -> str:
        facets, rivals, own, _ = self._form
        heading = (
            f"Union of {counted(own.size, 'cell')} of {counted(rivals.size, 'facet')} {dimensions(self._features)}"
        )
        return within(heading, facets, self._features)
