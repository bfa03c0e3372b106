"""What each column adds to each facet."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cutplane.arrays import Floats
from cutplane.plot.canvas import literal
from cutplane.plot.subject import region_to_draw
from cutplane.region.parts import parts_of
from cutplane.region.trends import profiles, stations
from cutplane.schema.columns import Category
from cutplane.schema.coordinates import Layout, Points
from cutplane.schema.features import Features

MOST_PANELS = 12
MOST_FACETS = 32  # more lines could not be told apart
PANELS_ACROSS = 4
MINOR = 0.05  # a column that swings less than this share of the leading one gets no panel
SHOWN_LEVELS = 12
SPREAD_HEIGHT = 0.18  # of a panel
BINS = 40


def curves(model: Any, X: Any = None) -> Figure:
    """A panel for each column that matters, with a line for each facet. What rises pushes a row out.

    Each line is measured from its mean. Beneath them is the data's spread: that of X, or else of the training rows as
    the knots tell it, with both classes counted alike. It makes a figure of its own, and returns that.

    Parameters
    ----------
    model : CurvedRegion, Polytope, or anything that ``region_of`` makes one of
    X : array-like, optional
    """
    form, features, held = parts_of(region_to_draw(model))
    facets = np.flatnonzero(~held)
    if form.rivals.size or not 0 < len(facets) <= MOST_FACETS:
        raise ValueError(f"plot.curves draws a region of 1 to {MOST_FACETS} learned facets, curved or straight.")
    by_column = profiles(form.facets.weights[facets], features)
    heights = [each - each.mean(axis=1, keepdims=True) for each in by_column]
    swings = np.array([each.std(axis=1).max() for each in heights])
    places = np.argsort(-swings, kind="stable")[:MOST_PANELS]
    places = places[swings[places] >= MINOR * swings.max()]
    rows = None if X is None else features.points(X)
    figure, panels = _panels(len(places))
    for place, ax in zip(places.tolist(), panels, strict=True):
        column = features.described()[place]
        ax.set_xlabel(literal(column.name))
        if isinstance(column, Category):
            _levels(ax, column, heights[place])
            continue
        ax.plot(stations(features, place), heights[place].T, marker=".", markersize=4, linewidth=1.3)
        _spread(ax, features, place, None if rows is None else _known_values(rows, features.layout, place))
    figure.supylabel("adds to the facet, in margins", fontsize="medium")
    names = [f"facet {facet}" for facet in facets]
    figure.legend(panels[0].lines, names, loc="outside right upper", fontsize="small", frameon=False)
    return figure


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    across = min(count, PANELS_ACROSS)
    down = math.ceil(count / across)
    figure = plt.figure(figsize=(1.6 + 2.7 * across, 0.3 + 2.4 * down), layout="constrained")
    panels = [figure.add_subplot(down, across, 1 + number) for number in range(count)]
    for ax in panels[1:]:
        ax.sharey(panels[0])
    return figure, panels


def _levels(ax: Axes, column: Category, heights: Floats) -> None:
    """Those that move some facet most."""
    effects = np.abs(heights).max(axis=0)
    shown = np.sort(np.argsort(-effects, kind="stable")[:SHOWN_LEVELS])
    ax.plot(heights[:, shown].T, marker="o", markersize=4, linestyle="none")
    names = [literal(column.levels[level]) for level in shown]
    ax.set_xticks(range(len(shown)), names, rotation=90, fontsize="small")


def _known_values(rows: Points, layout: Layout, place: int) -> Floats:
    """Of one column of numbers, without the fills of its gaps."""
    own = rows.values[:, np.flatnonzero(layout.owners[: layout.flags.stop] == place)]
    cells = Points(own, rows.lacking).dense()[rows.lacking != place]
    return cells[~cells[:, 1:].any(axis=1), 0]


def _spread(ax: Axes, features: Features, place: int, values: Floats | None) -> None:
    edges = stations(features, place)
    if values is not None:
        density, edges = np.histogram(values, BINS, (edges[0], edges[-1]))
    elif len(edges) > 2:
        density = 1 / np.diff(edges)
    else:
        return
    heights = SPREAD_HEIGHT * density / (density.max() or 1)
    along_the_foot = ax.get_xaxis_transform()
    ax.fill_between(edges, np.r_[heights, 0], step="post", transform=along_the_foot, color="0.85", zorder=0)
