"""A last step that fills gaps itself, seen as one more step of its pipeline."""

from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.schema.coordinates import Layout


class OwnFills(NamedTuple):
    """From the last step's input to its region's coordinates."""

    places: tuple[int, ...]  # of the columns that it uses
    layout: Layout

    def transform(self, X: Any) -> Floats:
        """Like a pipeline's step, it refuses what it has no answer for."""
        table = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        points = self.layout.of_table(table[:, self.places])
        if not points.is_known.all():
            raise ValueError("a column has a gap, and had none in training.")
        return points.dense()


def own_steps(last: Any) -> list[tuple[str, Any]]:
    """That step, if the estimator does anything to its input."""
    schema, layout = last._schema, last._layout.straight()  # noqa: SLF001
    if len(layout.categories):
        raise ValueError(
            f"The last step reads {layout.columns[layout.categories[0]].name!r} as a category, so the steps before it "
            "cannot be folded. Fit it on the raw table, with no pipeline, or encode that column in the pipeline."
        )
    return [("last", OwnFills(schema.places, layout))] if len(layout.weighed) or schema.left_out else []
