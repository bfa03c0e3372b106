"""What exported code must do about gaps and unknown levels, to agree with its region."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.region.form import Form, Scores
from cutplane.region.markers import numeric_markers
from cutplane.schema.columns import Category, spans
from cutplane.schema.features import Features


class Fill(NamedTuple):
    """Of a feature that may have a gap."""

    feature: int
    value: float
    markers: list[float]  # numbers that mean a gap too
    flag: int | None  # the coordinate that is 1 for a gap


class Levels(NamedTuple):
    """A category's indicators, of which one must be set."""

    features: slice
    pooled: int | None  # the one that is taken if none is; without it, such a row is outside


def fills_of(features: Features) -> list[Fill]:
    """In the order of the features."""
    layout = features.layout
    flags = {place: flag for flag, place in enumerate(layout.weighed.tolist(), layout.flags.start)}
    fills = []
    for place in np.flatnonzero(~np.isnan(layout.fills)).tolist():
        markers = numeric_markers(layout.columns[place])
        feature = int(layout.starts[place])
        value = float(layout.fills[place])
        fills.append(Fill(feature, value, markers, flags.get(place)))
    return fills


def unfilled_markers(features: Features) -> list[tuple[int, float]]:
    """Each feature without a fill, with each number that means a gap in it. A row that has one is outside."""
    layout = features.layout
    unfilled = [place for place in layout.numbers.tolist() if np.isnan(layout.fills[place])]
    found = []
    for place in unfilled:
        feature = int(layout.starts[place])
        found += [(feature, marker) for marker in numeric_markers(layout.columns[place])]
    return found


def levels_of(features: Features) -> list[Levels]:
    """Of the categories that need a level."""
    columns = features.described()
    found = []
    for column, span in zip(columns, spans(columns), strict=True):
        if isinstance(column, Category) and column.needs_a_level:
            found.append(Levels(span, None if column.unknown is None else span.start + column.unknown))
    return found


def with_rounded_fills(
    forms: list[Form], fills: list[Fill], rounded: Callable[[Fill], float]
) -> tuple[list[Form], list[Fill]]:
    """For a type that must round the fills. A gap's flag makes up for that, and is added if need be."""
    width = forms[0].features
    moved = []
    for fill in fills:
        needs_flag = fill.flag is None and rounded(fill) != fill.value
        moved.append(fill._replace(value=rounded(fill), flag=width if needs_flag else fill.flag))
        width += needs_flag

    def corrected(scores: Scores, are_sides: Any) -> Scores:
        added_flags = width - forms[0].features
        weights = np.pad(scores.weights, [(0, 0), (0, added_flags)])
        for exact, fill in zip(fills, moved, strict=True):
            slopes: Floats = weights[:, fill.feature]
            holds_both = are_sides & (np.maximum(slopes * exact.value, slopes * fill.value) + scores.biases <= 0)
            if fill.flag is not None:  # a side of a box stays one if it can, since sides are tested exactly
                weights[:, fill.flag] += slopes * (exact.value - fill.value) * ~holds_both
        return Scores(weights, scores.biases)

    is_compared = len(forms) > 1
    widened = []
    for facets, *core in forms:
        sides = facets.are_sides() & (not is_compared)
        widened.append(Form(corrected(facets, sides), *(corrected(part, np.False_) for part in core)))
    return widened, moved
