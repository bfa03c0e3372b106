"""Proofs, where there are any, that groups cannot separate the classes."""

import numpy as np

from cutplane.backends.highs import LinearProgram, Status
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.hard_margin import NotSeparableError
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.groups.data import GroupData

BUDGET_TRIES = 4  # other groups may succeed where these fail, but only for so long


def check_tries(tries: int) -> None:
    """For groups that were searched for, where a failure rules out only those."""
    if tries >= BUDGET_TRIES:
        raise NotSeparableError.because("the classes may not be separable with so few facets: none found that do it")


def check_groups(rows: Rows, fit: Fit, stop: StopRule) -> None:
    """For one group a label. An LP tests the working set's constraints alone."""
    data = GroupData.of(rows.standardised(), 1.0, fit.solution.groups)
    program = LinearProgram(len(data.curvature()))
    program.add_rows(data.constraints(fit.outcome.iterate.pairs), lower=1.0)
    program.limit_time(stop.seconds_left)
    if program.run(0.0) == Status.kInfeasible:
        raise NotSeparableError.because("the classes are not separable by one linear score each")


def check_clashes(rows: Rows) -> None:
    """No model separates a point from itself."""
    _, firsts, places = np.unique(rows.X, axis=0, return_index=True, return_inverse=True)
    first_twins = firsts[places.ravel()]
    clashes = np.flatnonzero(rows.labels != rows.labels[first_twins])
    if len(clashes):
        clash = clashes[0]
        one, other = sorted(rows.source[[clash, first_twins[clash]]].tolist())
        raise NotSeparableError.because(f"the classes are not separable: rows {one} and {other} differ only in label")
