"""A feasible dual point: no row over its capacity, and each group receiving as much as it sends.

A multiplier is a *flow* from its row's own group to the rival, and all the flows between two groups make a *route*.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from cutplane.arrays import Floats, Ints
from cutplane.backends.highs import LinearProgram, Status
from cutplane.solver.core.certificate import Dual
from cutplane.solver.core.clusters import sums
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet, keys_of, places_of
from cutplane.solver.groups.data import GroupData

FLOW_ROUNDING = 1e-13  # an imbalance below this share of all the flow is the rounding of its own sum
LEEWAY = FLOW_ROUNDING / 8  # the imbalances sum to zero only up to their rounding
REPAIRS = 3  # each LP leaves at most its tolerance, 1e-7, of the imbalance that it was given
GRACE = 0.05  # of the time limit: what an LP may take after it, for the sake of a lower bound


class Routes(NamedTuple):
    """The routes of a working set."""

    of_pairs: Ints
    incidence: sp.csc_array  # groups by routes: 1 for the sender, -1 for the receiver

    @classmethod
    def of(cls, data: GroupData, pairs: WorkingSet) -> "Routes":
        """Those that some pair takes."""
        shape = len(data.labels), len(data.labels)
        pair_keys = keys_of(shape, data.groups[pairs.rows], pairs.columns)
        of_pairs, keys = pd.factorize(pair_keys, sort=True)
        ends = np.column_stack(places_of(shape, keys)).ravel()
        signs = np.tile([1.0, -1.0], len(keys))
        starts = 2 * np.arange(len(keys) + 1)
        incidence = sp.csc_array((signs, ends, starts), shape=(shape[0], len(keys)))
        return cls(of_pairs, incidence)

    def totals(self, flows: Floats) -> Floats:
        """The flow along each."""
        return sums(flows, self.of_pairs, self.incidence.shape[1])


def dual_point(data: GroupData, pairs: WorkingSet, stop: StopRule) -> Dual:
    """Clip the rows, then scale the routes down to a largest circulation."""
    flows = pairs.multipliers / np.maximum(1.0, pairs.row_sums / data.capacity)[pairs.rows]
    routes = Routes.of(data, pairs)
    for _ in range(REPAIRS + 1):
        totals = routes.totals(flows)
        if np.abs(routes.incidence @ totals).sum() <= FLOW_ROUNDING * totals.sum():
            pairs = pairs.with_multipliers(flows)
            return Dual(float(flows.sum()) - data.norms(data.weights(pairs)), pairs)
        kept = _kept_shares(routes.incidence, totals, stop)
        if kept is None:
            break
        flows = flows * kept[routes.of_pairs]
    return Dual(0.0, pairs.with_multipliers(np.zeros(len(pairs))))


def _kept_shares(incidence: sp.csc_array, totals: Floats, stop: StopRule) -> Floats | None:
    """The share of each route that is left after the least cuts that balance the groups."""
    excess = incidence @ totals
    unit = np.abs(excess).max()
    leeway = LEEWAY * (abs(incidence) @ totals)
    largest_cuts = np.minimum(totals, np.abs(excess).sum())
    cuts = LinearProgram(len(totals), 0.0, largest_cuts / unit)
    cuts.add_rows(incidence, (excess - leeway) / unit, (excess + leeway) / unit)
    cuts.limit_time(max(stop.seconds_left, GRACE * (stop.time_limit or 0.0)))
    if cuts.run(1.0) != Status.kOptimal:
        return None
    cut_shares = unit * cuts.point / np.where(totals > 0, totals, 1.0)
    return np.clip(1 - cut_shares, 0.0, 1.0)
