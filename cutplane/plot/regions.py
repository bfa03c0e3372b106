"""Regions in the plane, or in a plane through more dimensions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import contourpy
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from cutplane.arrays import Floats, Ints
from cutplane.folding.regions import region_of
from cutplane.plot.canvas import axes, literal
from cutplane.region.base import Region
from cutplane.region.geometry.polygon import BOX_EDGE, polygon
from cutplane.region.geometry.shape import interior, is_empty
from cutplane.region.geometry.verified import natural_units
from cutplane.region.parts import features_of, form_of
from cutplane.region.polytope import Polytope

MOST_POINTS = 5000
MOST_LINES = 40  # more facets than this, drawn in full, would hide the picture
MOST_HELD = 4  # as many held features as fit in a title
PADDING = 0.08
FILL = 0.12  # the region's opacity
GRID = 400  # points along each axis, for a region that is no polygon
SPREADS_IN_VIEW = 3.0  # without data, the view reaches this far from the training rows' mean,
BEYOND = 1.5  # or else this many times as far as the facets,
FURTHEST_VIEW = 10  # but no further than this many of the region's natural units


class View(NamedTuple):
    """A box in the plane of two features, with the others held fixed."""

    names: Sequence[str]
    shown: list[int]
    fixed: Floats  # zero for the features that are shown
    low: Floats
    high: Floats

    def section(self, polytope: Polytope) -> tuple[Floats, Floats]:
        """The inequalities within the plane. With one feature, the second axis is blank."""
        A = np.zeros((polytope.n_facets, 2))
        A[:, : len(self.shown)] = polytope.A[:, self.shown]
        return A, polytope.b - polytope.A @ self.fixed

    def outline(self, polytope: Polytope, level: float = 0.0) -> tuple[Floats, Floats, Ints]:
        """Where the violation is at most ``level``: the corners, the segments that lie on facets, and those facets."""
        A, b = self.section(polytope)
        corners, facets = polygon(A, b + level, self.low, self.high)
        real = facets != BOX_EDGE
        return corners, np.stack([corners, np.roll(corners, -1, axis=0)], axis=1)[real], facets[real]


def region(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    features: Sequence[Any] = (0, 1),
    at: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """A region of any kind, with its margins and, if given, the points.

    Parameters
    ----------
    model : region, or anything that ``region_of`` takes
    X, y : array-like, optional
        The points set the limits of the picture. With more than two features they are projected onto the plane.
    features : two indices or names
    at : point, optional
        Where the other features are held. The default is the median of the rows inside, or without X the centre.
    """
    shape = model if isinstance(model, Region) else region_of(model)
    points = None if X is None else features_of(shape).dense_rows(X)
    view = _view(shape, points, features, at)
    ax = axes(ax)
    if isinstance(shape, Polytope):
        boundary, margins, is_seen = _polygon(ax, view, shape)
    else:
        boundary, margins, is_seen = _contours(ax, view, shape)
    if not is_seen:
        ax.text(0.5, 0.5, "the region misses this view", transform=ax.transAxes, horizontalalignment="center")
    _draw(ax, margins, color="0.3", linewidth=0.8, linestyle="--", label="margins")
    _draw(ax, [boundary], color="black", linewidth=1.6, label="boundary")
    labels = None if y is None else np.unique(y)
    if points is not None and labels is not None:  # the class inside takes the region's colour
        inside = form_of(shape).violation(points) <= 0
        labels = labels[np.argsort([-inside[np.asarray(y) == label].mean() for label in labels], kind="stable")]
    return _finish(ax, view, points, y, labels)


def cells(
    union: Any, X: Any, y: Any = None, *, features: Sequence[Any] = (0, 1), at: Any = None, ax: Axes | None = None
) -> Axes:
    """A fitted ``PolytopeUnion``'s cells: solid borders between classes, and dashed ones within a class.

    The other arguments are those of :func:`region`; ``at`` defaults to the median of X.
    """
    first = union.cell(0)
    points = features_of(first).dense_rows(X)
    labels = np.searchsorted(union.classes_, union.cell_labels_)
    view = _view(first, points, features, np.median(points, axis=0) if at is None else at)
    ax = axes(ax)
    between = []
    within = []
    for cell, label in enumerate(labels):
        corners, segments, facets = view.outline(union.cell(cell))
        if len(corners):
            ax.fill(*corners.T, color=f"C{label}", alpha=0.15, linewidth=0)
        once = facets >= cell  # each border belongs to two cells; a cell's facets skip its own number
        same = labels[facets[once] + 1] == label
        within.append(segments[once][same])
        between.append(segments[once][~same])
    _draw(ax, within, color="0.4", linewidth=0.7, linestyle="--", label="within a class")
    _draw(ax, between, color="black", linewidth=1.6, label="between classes")
    return _finish(ax, view, points, y, union.classes_)


def _polygon(ax: Axes, view: View, polytope: Polytope) -> tuple[Floats, list[Floats], bool]:
    """Fill a polytope and draw its facets. Returns the boundary, the margins, and whether it is in view."""
    corners, boundary, facets = view.outline(polytope)
    if len(corners):
        ax.fill(*corners.T, color="C0", alpha=FILL, linewidth=0)
    if len(facets) <= MOST_LINES:
        halves = [Polytope(polytope.A[[facet]], polytope.b[[facet]]) for facet in facets]
        _draw(ax, [view.outline(half)[1] for half in halves], color="0.75", linewidth=0.6, label="facets")
    return boundary, [view.outline(polytope, level)[1] for level in (-1, 1)], len(corners) > 0


def _contours(ax: Axes, view: View, shape: Region) -> tuple[Floats, list[Floats], bool]:
    """The same for any region, from its violation on a grid."""
    across, up = np.linspace(view.low, view.high, GRID).T
    violations = np.empty((GRID, GRID))
    line = np.tile(view.fixed, (GRID, 1))
    for row, height in enumerate(up):
        line[:, view.shown] = np.c_[across, np.full(GRID, height)][:, : len(view.shown)]
        violations[row] = form_of(shape).violation(line)
    is_seen = bool(violations.min() < 0)
    if is_seen:
        ax.contourf(across, up, violations, [violations.min() - 1, 0], colors="C0", alpha=FILL)
    contours = contourpy.contour_generator(across, up, violations, line_type="Separate")
    inner, boundary, outer = (cast(Any, contours.lines(level)) for level in (-1, 0, 1))
    return boundary, [inner, outer], is_seen


def _view(shape: Region, points: Floats | None, features: Sequence[Any], at: Any) -> View:
    names = features_of(shape).labels
    shown = [names.index(f) if f in names else f for f in features] if len(names) > 1 else [0]
    if len(names) > 1 and not (len(shown) == len(set(shown)) == 2 and set(shown) <= set(range(len(names)))):
        raise ValueError(f"features must be two of {list(names)}, or their indices; got {list(features)}.")
    extent = _without_data(shape) if points is None else points
    inside = extent[form_of(shape).violation(extent) <= 0] if points is not None else extent[:1]
    if at is None:
        fixed = np.median(inside if len(inside) else extent, axis=0)
    else:
        fixed = features_of(shape).dense_rows(at)[0].copy()
    fixed[shown] = 0.0
    low, high = np.full(2, -1.0), np.ones(2)
    low[: len(shown)] = extent[:, shown].min(axis=0)
    high[: len(shown)] = extent[:, shown].max(axis=0)
    pad = np.where(high > low, PADDING * (high - low), 1.0)
    return View(names, shown, fixed, low - pad, high + pad)


def _without_data(shape: Region) -> Floats:
    """A point inside, and two corners of the view. One cell would be a poor guide to a whole union."""
    training = features_of(shape).training
    if training is None or isinstance(shape, Polytope):
        return _landmarks(shape)
    corners = training.means + SPREADS_IN_VIEW * np.outer([-1, 1], features_of(shape).spreads())
    return np.r_[_landmarks(shape.clip(*corners))[:1], corners]


def _landmarks(shape: Region) -> Floats:
    """A point inside, and the corners of a box around it that reaches past the nearer facets."""
    size = features_of(shape).size
    pieces = (piece.inequalities() for piece in form_of(shape).convex_pieces())
    A, b = next((piece for piece in pieces if not is_empty(*piece)), (np.zeros((0, size)), np.zeros(0)))
    units = natural_units(A, b)
    middle = interior(A, b, units).point
    room = np.abs(b - A @ middle).max(initial=0.0) + 1
    reach = room / np.maximum(np.abs(A).max(axis=0, initial=0.0), room / (FURTHEST_VIEW * units))
    return (middle + np.outer([0, -BEYOND, BEYOND], reach))[:, :size]


def _draw(ax: Axes, segments: list[Floats], **style: Any) -> None:
    lines = [segment for part in segments for segment in part]
    if lines:
        ax.add_collection(LineCollection(lines, **style), autolim=False)


def _finish(ax: Axes, view: View, points: Floats | None, y: Any, labels: Any) -> Axes:
    if points is not None:
        rows = np.random.default_rng(0).permutation(len(points))[:MOST_POINTS]
        flat = np.c_[points[rows][:, view.shown], np.zeros(len(rows))]
        size = float(np.clip(4000 / len(rows), 3, 18))
        for k, label in enumerate([None] if y is None else labels):
            mine = slice(None) if y is None else np.asarray(y)[rows] == label
            name = None if y is None else f"class {literal(label)}"
            ax.scatter(
                flat[mine, 0],
                flat[mine, 1],
                s=size,
                color=f"C{k}",
                marker="os^vD"[k % 5],
                linewidths=0,
                label=name,
                zorder=1.5,
            )
    ax.set(xlim=(view.low[0], view.high[0]), ylim=(view.low[1], view.high[1]))
    ax.set(**dict(zip(("xlabel", "ylabel"), (literal(view.names[k]) for k in view.shown), strict=False)))
    held = [f"{literal(name)} = {view.fixed[k]:.4g}" for k, name in enumerate(view.names) if k not in view.shown]
    if len(held) > MOST_HELD:
        held[MOST_HELD:] = ["..."]
    if held:
        ax.set_title("slice at " + ", ".join(held), fontsize="medium")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), fontsize="small", frameon=False)
    return ax
