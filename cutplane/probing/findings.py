"""What either search ends with, and the doubts that both can have."""

import math
from typing import NamedTuple

from cutplane.arrays import Bools
from cutplane.region.base import Region

HANDFUL = 10  # accepted calls; fewer cannot outline a region
MORE_CALLS = "Raise n_calls, narrow the bounds, or give known points as start."


class Findings(NamedTuple):
    """The region, and how far it can be trusted."""

    region: Region | None  # in raw units, and clipped
    held_out_error: float  # the share of the calls that a fit without them misjudges
    notices: list[str]


def without_boundary(accepted: Bools) -> Findings:
    """For calls that all had one verdict."""
    notice = (
        f"{'All' if accepted.any() else 'None'} of the {len(accepted):,} calls were accepted, so there is no boundary "
        "to learn, and the region is None. Change the bounds or the specs, raise n_calls, or give start."
    )
    return Findings(None, math.nan, [notice])


def if_few_accepted(accepted: Bools) -> list[str]:
    """A notice, or none."""
    if accepted.sum() >= HANDFUL:
        return []
    return [f"The region rests on only {accepted.sum()} accepted calls of {len(accepted):,}. {MORE_CALLS}"]
