"""The values at which a slice holds the features that it does not show."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cutplane.arrays import Floats
from cutplane.plot.canvas import literal
from cutplane.schema.columns import Category, spans
from cutplane.schema.features import Features
from cutplane.schema.frames import is_keyed, labels_of, named_columns

MOST_HELD = 4  # as many held columns as fit in a title


def given_values(features: Features, at: Any) -> dict[int, float]:
    """By place. ``at`` is a whole point, or names some of the columns."""
    if at is None:
        return {}
    if _is_whole_point(features, at):
        return dict(enumerate(features.dense_rows(at)[0].tolist()))
    if not is_keyed(at):
        names = tuple(labels_of(at) or ())
        columns = named_columns(at, names) or ()
        at = {name: cells[0] for name, cells in zip(names, columns, strict=True)}
    given = features.encoded_values(dict(at))
    if not np.isfinite(list(given.values())).all():
        raise ValueError(f"at takes finite values; got {dict(at)}. Leave a feature out to hold it at a typical value.")
    return given


def _is_whole_point(features: Features, at: Any) -> bool:
    labels = labels_of(at)
    if labels is None:
        return not isinstance(at, Mapping)
    if features.names is None:
        return not labels <= set(features.labels)  # a region without names reads any other labels by position
    return labels >= set(features.names) or labels >= {column.name for column in features.described()}


def categories(features: Features) -> list[tuple[Category, slice]]:
    """Each category, with the places of its indicators."""
    columns = features.described()
    described = zip(columns, spans(columns), strict=True)
    return [(column, span) for column, span in described if isinstance(column, Category) and column.features]


def commonest_levels(features: Features, means: Floats, shown: list[int]) -> Floats:
    """A point whose indicators give each category its commonest level, other than those on an axis.

    A median of indicators would often be no level at all.
    """
    point = np.zeros(features.size)
    for category, span in categories(features):
        free = [place for place in range(span.start, span.stop) if place not in shown]
        dropped_share = -np.inf if category.dropped is None else 1 - means[span].sum()
        if free and means[free].max() > dropped_share:
            point[free[means[free].argmax()]] = 1.0
    return point


def held_text(features: Features, fixed: Floats, shown: list[int], given: Mapping[int, float]) -> list[str]:
    """``name = value`` for the first few held columns, starting with those that the caller chose."""
    columns = features.described()
    described = list(zip(columns, spans(columns), strict=True))
    described.sort(key=lambda pair: pair[1].start not in given)
    held = []
    for column, span in described:
        places = set(range(span.start, span.stop))
        if places <= set(shown):
            continue
        if isinstance(column, Category):
            relation = "=" if places.isdisjoint(shown) else "otherwise"
            held.append(literal(f"{column.name} {relation} {column.level_of(fixed[span])}"))
        elif not column.ignored:
            held.append(f"{literal(column.name)} = {fixed[span.start]:.4g}")
    if len(held) > MOST_HELD:
        held[MOST_HELD:] = [f"and {len(held) - MOST_HELD:,} more"]
    return held
