"""Curved facets in words: the columns that matter most to each, and which way they run."""

import itertools

import numpy as np

from cutplane.arrays import Floats
from cutplane.region.form import Parts
from cutplane.region.text import SHOWN_FACETS, counted, dimensions, shown, within
from cutplane.schema.columns import Category
from cutplane.schema.features import Features

MAIN_COLUMNS = 5
MINOR = 0.15  # of a facet's greatest swing, or of a curve's: anything less is left unsaid
MOST_TURNS = 3


def describe(parts: Parts) -> str:
    """A heading, a line for each curved facet, and then the straight ones."""
    form, features, _ = parts
    first_hat = features.layout.flags.stop
    is_curved = form.facets.weights[:, first_hat:].any(axis=1)
    heading = f"Curved region with {counted(form.facets.size, 'facet')} {dimensions(features)}."
    lines = [f"{heading} A rise pushes a row outwards; the numbers are each column's reach, in margins:"]
    for facet in np.flatnonzero(is_curved)[:SHOWN_FACETS].tolist():
        lines.append(f"  facet {facet}: {_facet_text(form.facets.weights[facet], features)}")
    if is_curved.sum() > SHOWN_FACETS:
        lines.append(f"  ... and {is_curved.sum() - SHOWN_FACETS:,} more")
    return within("\n".join(lines), form.facets.take(~is_curved), features)


def profiles(weights: Floats, features: Features) -> list[Floats]:
    """For each column, what it adds to each of these facets: at its knots, its levels, or the ends of its range."""
    layout = features.layout
    hats = {bend.place: bend.hats for bend in layout.bends}
    found = []
    for place, (column, start) in enumerate(zip(layout.columns, layout.starts.tolist(), strict=True)):
        if isinstance(column, Category):
            heights = np.zeros((len(weights), len(column.levels)))
            heights[:, column.shown] = weights[:, start : start + len(column.shown)]
        else:
            heights = np.outer(weights[:, start], stations(features, place))
        if place in hats:
            heights[:, 1:] += weights[:, hats[place]]
        found.append(heights)
    return found


def stations(features: Features, place: int) -> Floats:
    """The values at which a column of numbers is described: its knots, or else the ends of its range."""
    layout = features.layout
    curve = getattr(layout.columns[place], "curve", None)
    if curve is not None:
        return np.array(curve.knots)
    ends = np.full(2, np.inf)
    if features.extent:
        ends = np.array(features.extent)[:, layout.starts[place]]
    return ends if np.isfinite(ends).all() else np.array([0.0, 1.0])


def _facet_text(weights: Floats, features: Features) -> str:
    layout = features.layout
    effects = []
    for column, [heights] in zip(layout.columns, profiles(weights[None], features), strict=True):
        manner = "by level" if isinstance(column, Category) else _trend(heights)
        effects.append((np.ptp(heights), f"{shown(column.name)} {manner}"))
    for place, weight in zip(layout.weighed.tolist(), weights[layout.flags], strict=True):
        effects.append((abs(weight), f"missing({shown(layout.columns[place].name)}) {_trend(np.r_[0.0, weight])}"))
    effects.sort(key=lambda effect: -effect[0])
    main = [f"{text} ({swing:.2g})" for swing, text in effects if swing > MINOR * effects[0][0]]
    return "; ".join(main[:MAIN_COLUMNS] + ["..."] * (len(main) > MAIN_COLUMNS))


def _trend(heights: Floats) -> str:
    """Such as "falls then rises"."""
    runs = [sum(steps) for _, steps in itertools.groupby(np.diff(heights), np.sign)]
    ways = ["rises" if run > 0 else "falls" for run in runs if abs(run) > MINOR * np.ptp(heights)]
    ways = [way for way, _ in itertools.groupby(ways)]
    return "goes up and down" if len(ways) > MOST_TURNS or not ways else " then ".join(ways)
