"""A feasible dual point: no row over its capacity, and each group receiving as much as it sends."""

import numpy as np
import scipy.sparse as sp

from cutplane.backends.highs import LinearProgram, Status
from cutplane.solver.core.certificate import Dual
from cutplane.solver.core.clusters import sums
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet, keys_of, places_of
from cutplane.solver.groups.data import GroupData

ROUNDING = 1e-13  # an imbalance below this share of all the flow is the rounding of its own sum
REPAIRS = 3  # each LP leaves at most its tolerance, 1e-7, of the imbalance that it was given
GRACE = 0.05  # of the time limit: what an LP may take after it, for the sake of a lower bound


def dual_point(data: GroupData, pairs: WorkingSet, stop: StopRule) -> Dual:
    """Clip the rows, then scale the flows between groups down to a largest circulation."""
    flows = pairs.multipliers / np.maximum(1.0, pairs.row_sums / data.capacity)[pairs.rows]
    count = len(data.labels)
    routes, route = np.unique(keys_of((count, count), data.groups[pairs.rows], pairs.columns), return_inverse=True)
    ends = np.column_stack(places_of((count, count), routes)).ravel()
    parts = np.tile([1.0, -1.0], len(routes)), ends, 2 * np.arange(len(routes) + 1)
    incidence = sp.csc_array(parts, shape=(count, len(routes)))
    for _ in range(REPAIRS + 1):
        totals = sums(flows, route, len(routes))
        excess = incidence @ totals
        if np.abs(excess).sum() <= ROUNDING * totals.sum():
            pairs = pairs.with_multipliers(flows)
            return Dual(float(flows.sum()) - data.norms(data.weights(pairs)), pairs)
        unit = np.abs(excess).max()
        cuts = LinearProgram(len(routes), 0.0, np.minimum(totals, np.abs(excess).sum()) / unit)
        leeway = ROUNDING / 8 * (abs(incidence) @ totals)  # the excesses sum to zero only up to their rounding
        cuts.add_rows(incidence, (excess - leeway) / unit, (excess + leeway) / unit)
        cuts.limit_time(max(stop.seconds_left, GRACE * (stop.time_limit or 0.0)))
        if cuts.run(1.0) != Status.kOptimal:
            break
        flows = flows * np.clip(1 - unit * cuts.point / np.where(totals > 0, totals, 1.0), 0.0, 1.0)[route]
    return Dual(0.0, pairs.with_multipliers(np.zeros(len(pairs))))
