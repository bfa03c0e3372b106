"""What ``&`` makes of two regions."""

import numpy as np

from cutplane.arrays import Floats
from cutplane.region.form import Parts, Scores
from cutplane.schema.columns import Category, Number, spans
from cutplane.schema.features import Features


def intersection(left: Parts, right: Parts) -> Parts:
    """One of them must be a polytope. The left one's boundary stays free to move, unless only the right was learned."""
    leads = _is_learned(left) or not _is_learned(right)
    if not _is_polytope(right) or (_is_polytope(left) and _knows_more(right.features, left.features)):
        return _within(right, left, host_leads=not (leads and _is_polytope(right)))
    return _within(left, right, host_leads=leads or not _is_polytope(left))


def _is_polytope(parts: Parts) -> bool:
    return parts.kind == "polytope"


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
    features = _with_gaps_of(polytope.features, places, host.features)
    form = host.form.substituted(
        _embedding(host.features, list(range(features.size)), features), np.zeros(host.form.features)
    )
    weights = facets.weights @ _embedding(polytope.features, places, features)
    form = form.with_facets(Scores(weights, facets.biases))
    held = np.r_[host.held | (not host_leads), polytope.held | host_leads]
    features = features.meeting(polytope.features, places)
    if not host_leads and polytope.features.label is not None:
        features = features._replace(label=polytope.features.label)
    return Parts(form, features, held)


def _with_gaps_of(other: Features, places: list[int], host: Features) -> Features:
    """The host's features, in which a gap means what it does to both regions. A fill needs one in each."""
    if not (other.columns or (host.columns and other.training)):  # a limit that was written by hand has no say
        return host
    columns = list(host.described())
    owners = host.layout.owners
    for column, span in zip(other.described(), spans(other.described()), strict=True):
        place = owners[places[span.start]] if span.stop > span.start else None
        if place is None:
            continue
        own = columns[place]
        if isinstance(column, Category) and isinstance(own, Category) and column.levels != own.levels:
            raise ValueError(
                f"The regions have different levels of {own.name!r}. Hold it with fix in one of them first."
            )
        if isinstance(column, Number) and isinstance(own, Number) and not (column.ignored or own.ignored):
            fill = None if column.fill is None else own.fill
            differs = fill is not None and (column.weighs_gaps or column.fill != fill)
            columns[place] = own._replace(fill=fill, weighs_gaps=own.weighs_gaps or differs)
    return host._replace(columns=host.columns and tuple(columns))


def _embedding(source: Features, places: list[int], target: Features) -> Floats:
    """The matrix that gives the source's coordinates from the target's, among whose features it has these places."""
    matrix = np.zeros((source.width, target.width))
    matrix[np.arange(source.size), places] = 1.0
    own, theirs = source.layout, target.layout
    flagged = own.starts[own.weighed].tolist()
    flags = {feature: flag for flag, feature in enumerate(flagged, own.flags.start)}
    numbers = own.starts[own.numbers].tolist()
    fills = dict(zip(numbers, own.fills[own.numbers], strict=True))
    for flag, column in enumerate(theirs.weighed.tolist(), target.size):
        if theirs.starts[column] in places:
            feature = places.index(theirs.starts[column])
            matrix[feature, flag] = np.nan_to_num(fills.get(feature, np.nan) - theirs.fills[column])
            if feature in flags:
                matrix[flags[feature], flag] = 1.0
    if own.bends:  # then the source is the host, whose curves the target has too
        matrix[own.flags.stop :, theirs.flags.stop :] = np.eye(own.width - own.flags.stop)
    return matrix


def _places(features: Features, host: Features) -> list[int]:
    """Of each feature among the host's: by name where both have names, and else by position."""
    if host.names_among(features.labels) and features.names_among(host.labels):
        return [host.place(name) for name in features.labels]
    if features.size != host.size:
        raise ValueError(f"The regions have {host.size} and {features.size} features.")
    return list(range(host.size))
