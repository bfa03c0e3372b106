"""Drawing a region in, until no call that was seen to fail lies inside it."""

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.probing.box import Box
from cutplane.region.base import Region
from cutplane.region.parts import features_of, form_of, region_from
from cutplane.region.polytope import Polytope

# Shares of the accepted points' extent. A corner that fails lies on the boundary, and so moves it in by one rung.
MARGINS = (0.0, 0.008, 0.02, 0.04, 0.065, 0.095, 0.13, 0.17, 0.21)
CUT_AT = 0.9  # of the way from the deepest accepted point to a failure, since its neighbours are likely to fail too


def drawn_in(region: Region, box: Box, X: Floats, y: Bools, is_test: Bools) -> Region:
    """Failed tests of the boundary move all of it in. Any failure that is still inside gets a facet of its own."""
    fitted = X[y & ~is_test]
    rungs = [region.shrink(margin * np.ptp(fitted, axis=0)) for margin in MARGINS]
    rungs = [rung for rung in rungs if rung.contains(fitted).any()] or [region]
    failures = X[~y]
    movable = is_test[~y] & ~rungs[-1].contains(failures)
    region = next(rung for rung in rungs if not (rung.contains(failures) & movable).any())

    return cut_off(region, box, fitted, failures)


def raised(region: Region, depth: float) -> Region:
    """With its whole boundary so many margins further in, which keeps its kind, its signs and its zeros."""
    return region_from(form_of(region).raised(depth), features_of(region))


def cut_off(region: Region, box: Box, accepted: Floats, failures: Floats) -> Region:
    """With a facet of its own for each failure that is inside."""
    deepest = accepted[np.argmin(region.violation(accepted))]
    spans = box.upper - box.lower
    inside = failures[region.contains(failures)]
    distances = np.linalg.norm((inside - deepest) / spans, axis=1)
    for failure in inside[np.argsort(distances)]:
        if region.contains([failure])[0]:
            way = (failure - deepest) / spans
            if not way.any():  # a log may hold one point with both answers; then any direction serves
                way = np.full(len(spans), MARGINS[1])
            normal = way / np.linalg.norm(way) / spans
            cut = failure - (1 - CUT_AT) * way * spans
            region = region & Polytope([normal], [normal @ cut], box.names)
    return region
