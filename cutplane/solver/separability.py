"""Linear programs that prove that classes cannot be separated."""

import numpy as np

from cutplane.arrays import Floats, highest_scores, row_dots
from cutplane.backends.highs import LinearProgram, Status
from cutplane.solver.groups.data import GroupData
from cutplane.solver.hard_margin import NotSeparableError
from cutplane.solver.rows import Rows
from cutplane.solver.solution import Fit
from cutplane.solver.stopping import StopRule

SUSPECTS = 20  # outer rows to test after each solve
BUDGET_TRIES = 4  # other groups may succeed where these fail, but only for so long


def check_hull(rows: Rows, fit: Fit, stop: StopRule) -> None:
    """A polytope separates exactly when no outer row is in the inner rows' hull. Test those that the fit failed."""
    weights, inner = fit.outcome.certificate.primal.weights, rows.labels == 0
    normals = weights[1:] - weights[0]
    margins = row_dots(normals, rows.X[~inner]) - highest_scores(normals, rows.X[inner], np.zeros(inner.sum()))[0]
    X, lengths = _whitened(rows.X), np.linalg.norm(normals, axis=1)
    for facet in np.argsort(margins / np.where(lengths > 0, lengths, 1.0), kind="stable")[
        : min(SUSPECTS, (margins <= 0).sum())
    ]:
        mixture, point = LinearProgram(int(inner.sum()), 0.0), np.r_[X[~inner][facet], 1.0]
        mixture.add_rows(np.c_[X[inner], np.ones(inner.sum())].T, point, point)
        mixture.limit_time(stop.seconds_left)
        if stop.expired:
            return
        if mixture.run(0.0) == Status.kOptimal:
            row = rows.source[~inner][facet]
            raise NotSeparableError(f"the classes are not separable: outer row {row} is in the inner rows' convex hull")


def check_groups(rows: Rows, fit: Fit, tries: int, stop: StopRule, *, searched: bool) -> None:
    """Test the working set's constraints alone. If the groups were ``searched`` for, that rules out only these."""
    if searched and tries >= BUDGET_TRIES:
        raise NotSeparableError("the classes may not be separable with so few facets: none found that do it")
    if searched or fit.solution is None:
        return
    data = GroupData.of(rows._replace(X=_whitened(rows.X)), 1.0, fit.solution.groups)
    program = LinearProgram(len(data.curvature()))
    program.add_rows(data.constraints(fit.outcome.iterate.pairs), lower=1.0)
    program.limit_time(stop.seconds_left)
    if program.run(0.0) == Status.kInfeasible:
        raise NotSeparableError("the classes are not separable by one linear score each")


def check_clashes(rows: Rows) -> None:
    """No model separates a point from itself."""
    _, first, places = np.unique(rows.X, axis=0, return_index=True, return_inverse=True)
    if len(clashes := np.flatnonzero(rows.labels != rows.labels[first[places.ravel()]])):
        twins = sorted(rows.source[[clashes[0], first[places.ravel()[clashes[0]]]]].tolist())
        raise NotSeparableError(f"the classes are not separable: rows {twins[0]} and {twins[1]} differ only in label")


def _whitened(X: Floats) -> Floats:
    spreads = X.std(axis=0)
    return X / np.where(spreads > 0, spreads, 1.0)
