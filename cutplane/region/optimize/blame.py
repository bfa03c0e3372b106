"""The columns that keep a point out of a polytope. The choice does not depend on their units."""

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.region.form import Scores
from cutplane.region.geometry import shape
from cutplane.region.text import shown
from cutplane.schema.features import Features

CAUSES = 3  # columns to name, besides those that are beyond a limit of their own
LEAST_SHARE = 0.1  # of the leading column's blame; less is not worth a reader's attention


def causes(facets: Scores, violated: Ints, features: Features, point: Floats) -> tuple[str, ...]:
    """The worst facet's main columns, the leading one of each other, and every column beyond a limit of its own.

    ``violated`` is worst first. A limit's violation is in its column's units, so it is not ranked with the others.
    """
    columns = features.described()
    owners = features.layout.owners
    weights = facets.weights[violated]
    has_one_weight = np.count_nonzero(weights, axis=1) == 1
    is_limit = has_one_weight & weights[:, : features.size].any(axis=1)
    offsets = point - typical_insider(facets, features)
    blamed: list[int] = []
    for normal in weights[~is_limit]:
        by_column = np.bincount(owners, normal * offsets, len(columns))
        ranked = _ranked(by_column.astype(np.float64))
        used = np.unique(owners[normal != 0]).tolist()
        if not ranked and len(used) <= CAUSES:  # the typical insider breaks this facet too, so no column stands out
            ranked = used
        blamed += [place for place in (ranked[:1] if blamed else ranked) if place not in blamed]
        if len(blamed) >= CAUSES:
            break
    beyond_limits = owners[weights[is_limit].any(axis=0)].tolist()
    return tuple(shown(columns[place].name) for place in dict.fromkeys(blamed[:CAUSES] + beyond_limits))


def _ranked(blames: Floats) -> list[int]:
    """The columns that add a fair part, the greatest first."""
    order = np.argsort(-blames, kind="stable")
    return order[blames[order] > max(0.0, LEAST_SHARE * blames.max())].tolist()


def typical_insider(facets: Scores, features: Features) -> Floats:
    """The inner class's mean, or else all rows'. Without those: the middle of the box, its one bound, or zero."""
    typical = features.typical_insider()
    if typical is not None:
        return features.layout.with_hats(typical[None])[0]
    bounds = np.array(shape.box(facets.weights, -facets.biases))
    finite = np.isfinite(bounds)
    totals = np.where(finite, bounds, 0.0).sum(axis=0)
    return totals / np.maximum(1, finite.sum(axis=0))
