"""A proof that no polytope separates the classes."""

import numpy as np

from cutplane.arrays import highest_scores, row_dots
from cutplane.backends.highs import LinearProgram, Status
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.hard_margin import NotSeparableError
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule

SUSPECTS = 20  # outer rows to test after each solve


def check_hull(rows: Rows, fit: Fit, stop: StopRule) -> None:
    """A polytope separates exactly when no outer row is in the inner rows' hull. Test those that the fit failed."""
    weights = fit.outcome.certificate.primal.weights
    normals = weights[1:] - weights[0]
    inner = rows.labels == 0
    reach, _ = highest_scores(normals, rows.X[inner], np.zeros(inner.sum()))
    margins = row_dots(normals, rows.X[~inner]) - reach
    lengths = np.linalg.norm(normals, axis=1)
    deepest_first = np.argsort(margins / np.where(lengths > 0, lengths, 1.0), kind="stable")
    lifted = np.c_[rows.standardised().X, np.ones(len(inner))]
    for facet in deepest_first[: min(SUSPECTS, (margins <= 0).sum())]:
        if stop.expired:
            return
        point = lifted[~inner][facet]
        mixture = LinearProgram(int(inner.sum()), 0.0)
        mixture.add_rows(lifted[inner].T, point, point)
        mixture.limit_time(stop.seconds_left)
        if mixture.run(0.0) == Status.kOptimal:
            row = rows.source[~inner][facet]
            cause = f"the classes are not separable: outer row {row} is in the inner rows' convex hull"
            raise NotSeparableError.because(cause)
