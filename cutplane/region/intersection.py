"""What ``&`` makes of two regions."""

import numpy as np

from cutplane.region.form import Parts, Scores, kind_of
from cutplane.schema.features import Features


def intersection(left: Parts, right: Parts) -> Parts:
    """One of them must be a polytope. The left one's boundary stays free to move, unless only the right was learned."""
    leads = _is_learned(left) or not _is_learned(right)
    if not _is_polytope(right) or (_is_polytope(left) and _knows_more(right.features, left.features)):
        return _within(right, left, host_leads=not (leads and _is_polytope(right)))
    return _within(left, right, host_leads=leads or not _is_polytope(left))


def _is_polytope(parts: Parts) -> bool:
    return kind_of(parts.form) == "polytope"


def _is_learned(parts: Parts) -> bool:
    return parts.features.training is not None or parts.features.label is not None


def _knows_more(features: Features, than: Features) -> bool:
    """Whether these have all the others' names and more, or the same names and the raw table's columns too."""
    names = set(features.names or ())
    fewer = set(than.names or ())
    if names == fewer:
        return bool(names and features.columns and not than.columns)
    return fewer < names if fewer else not than.names_among(names)


def _within(host: Parts, polytope: Parts, host_leads: bool) -> Parts:
    """In the host's coordinates. The facets of the one that does not lead become hard limits."""
    places = _places(polytope.features, host.features)
    facets = polytope.form.facets
    weights = np.zeros((facets.size, host.features.size))
    weights[:, places] = facets.weights
    form = host.form.with_facets(Scores(weights, facets.biases))
    held = np.r_[host.held | (not host_leads), polytope.held | host_leads]
    features = host.features.meeting(polytope.features, places)
    if not host_leads and polytope.features.label is not None:
        features = features._replace(label=polytope.features.label)
    return Parts(form, features, held)


def _places(features: Features, host: Features) -> list[int]:
    """Of each feature among the host's: by name where both have names, and else by position."""
    if host.names_among(features.labels) and features.names_among(host.labels):
        return [host.place(name) for name in features.labels]
    if features.size != host.size:
        raise ValueError(f"The regions have {host.size} and {features.size} features.")
    return list(range(host.size))
