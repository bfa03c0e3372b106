"""Regions in the plane, or in a plane through more dimensions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import contourpy
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from cutplane.arrays import Bools, Floats, Ints
from cutplane.plot.canvas import axes, legend_beside, literal
from cutplane.plot.classes import in_order_of, inner_first
from cutplane.plot.points import draw_points
from cutplane.plot.subject import region_to_draw
from cutplane.plot.view import View, view_of
from cutplane.region.base import Region
from cutplane.region.classes import winners
from cutplane.region.form import Form, Scores
from cutplane.region.geometry.polygon import BOX_EDGE, polygon
from cutplane.region.parts import assembled, features_of, form_of, parts_of
from cutplane.region.polytope import Polytope

MOST_LINES = 40  # more facets than this, drawn in full, would hide the picture
FILL = 0.12  # the region's opacity
GRID = 400  # points along each axis, for a region that is no polygon
MARGINS = (-1, 1)  # the violations that a fit aims for, inside and outside
TITLE_WIDTH = 56  # characters that fit above the axes, beside a legend


class Outline(NamedTuple):
    """A polygon within the view."""

    corners: Floats
    segments: Floats  # those that lie on facets, and not on the edge of the view
    facets: Ints  # one for each segment


def region(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    features: Sequence[Any] | str = (0, 1),
    at: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """A region of any kind, with its margins and, if given, the rows.

    With more than two features the region is a slice, and a row's place in the picture does not tell its verdict.
    Its marker does: a dot is inside the region, and a cross is outside.

    Parameters
    ----------
    model : region, or anything that ``region_of`` takes
    X, y : array-like, optional
        The rows set the limits of the picture, and the labels their colours. A rare class is drawn large, and on top.
    features : two indices or names, or "auto"
        "auto" takes the two that decide the most verdicts.
    at : point, or dict that names some features, optional
        Where the other features are held. The default is the median of the rows inside, or without X a point inside.
        A category is given by its name and a level; the default is its commonest.
    """
    whole = region_to_draw(model)
    shape = _without_gaps(whole)
    if X is None:
        view = view_of(shape, None, None, features, at)
        ax = axes(ax)
        _slice(ax, shape, view)
        return _finish(ax, view, has_rows=False)
    points = _points(shape, X)
    inside = whole.contains(X)
    classes = inner_first(y, inside)
    view = view_of(shape, points, points[inside] if inside.any() else points, features, at)
    ax = axes(ax)
    _slice(ax, shape, view)
    draw_points(ax, points[:, view.shown], classes, inside, ("inside", "outside"))
    return _finish(ax, view, has_rows=True)


def cells(
    union: Any,
    X: Any,
    y: Any = None,
    *,
    features: Sequence[Any] | str = (0, 1),
    at: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """A fitted ``PolytopeUnion``'s cells: solid borders between classes, and dashed ones within a class.

    A cross is a row whose predicted class is wrong. Without y, each row has the colour of its predicted class.
    The other arguments are those of :func:`region`; ``at`` defaults to the median of X.
    """
    first = _without_gaps(union.regions_[0])
    points = _points(first, X)
    known = union.classes_.tolist()
    coordinates = features_of(union.regions_[0]).points(X).values
    predicted = winners([form_of(each) for each in union.regions_], coordinates)
    classes = in_order_of(known, union.classes_[predicted] if y is None else y, len(points))
    labels = np.searchsorted(union.classes_, union.cell_labels_)
    view = view_of(first, points, points, features, at)
    ax = axes(ax)
    between = []
    within = []
    for cell, label in enumerate(labels):
        form = form_of(_without_gaps(union.cell(cell)))
        corners, segments, facets = _outline(view, view.section(form).facets)
        if len(corners):
            ax.fill(*corners.T, color=f"C{label}", alpha=0.15, linewidth=0)
        once = facets >= cell  # each border belongs to two cells; a cell's facets skip its own number
        same = labels[facets[once] + 1] == label
        within.append(segments[once][same])
        between.append(segments[once][~same])
    _draw(ax, within, color="0.4", linewidth=0.7, linestyle="--", label="within a class")
    _draw(ax, between, color="black", linewidth=1.6, label="between classes")
    verdicts = ("predicted" if y is None else "right", "wrong")
    draw_points(ax, points[:, view.shown], classes, classes.codes == predicted, verdicts)
    return _finish(ax, view, has_rows=True)


def _without_gaps(shape: Region) -> Region:
    """A picture has no place for a gap, so a row with one is drawn at its fill."""
    return assembled(parts_of(shape).without_gaps())


def _points(shape: Region, X: Any) -> Floats:
    points = features_of(shape).dense_rows(X)
    if not len(points):
        raise ValueError("X has no rows to draw.")
    return points


def _slice(ax: Axes, shape: Region, view: View) -> None:
    """Fill the region, and draw its boundary and its margins. The sides of a box were not learned, and have none."""
    form = form_of(shape)
    sides = form.facets.are_sides()
    if isinstance(shape, Polytope):
        boundary, margins, is_seen = _polygon(ax, view, view.section(form), sides)
    else:
        boundary, margins, is_seen = _contours(ax, view, shape, sides)
    if not is_seen:
        ax.text(0.5, 0.5, "the region misses this view", transform=ax.transAxes, horizontalalignment="center")
    _draw(ax, margins, color="0.3", linewidth=0.8, linestyle="--", label="margins")
    _draw(ax, [boundary], color="black", linewidth=1.6, label="boundary")


def _outline(view: View, facets: Scores) -> Outline:
    corners, edges = polygon(facets.weights, -facets.biases, view.low, view.high)
    segments = np.stack([corners, np.roll(corners, -1, axis=0)], axis=1)
    real = edges != BOX_EDGE
    return Outline(corners, segments[real], edges[real])


def _polygon(ax: Axes, view: View, section: Form, sides: Bools) -> tuple[Floats, list[Floats], bool]:
    """Fill a polytope and draw its facets. Returns the boundary, the margins, and whether it is in view."""
    corners, boundary, facets = _outline(view, section.facets)
    if len(corners):
        ax.fill(*corners.T, color="C0", alpha=FILL, linewidth=0)
    if len(facets) <= MOST_LINES:
        lines = [_outline(view, section.facets.take([facet])).segments for facet in facets]
        _draw(ax, lines, color="0.75", linewidth=0.6, label="facets")
    margins = []
    for level in MARGINS:
        margin = _outline(view, section.facets.raised(np.where(sides, 0.0, -level)))
        margins.append(margin.segments[~sides[margin.facets]])
    return boundary, margins, len(corners) > 0


def _contours(ax: Axes, view: View, shape: Region, sides: Bools) -> tuple[Floats, list[Floats], bool]:
    """The same for any region, from its violation on a grid."""
    across, up = np.meshgrid(*np.linspace(view.low, view.high, GRID).T)
    grid = np.c_[across.ravel(), up.ravel()]
    form = form_of(shape)
    layout = features_of(shape).layout
    learned, past_the_box = np.empty((2, GRID, GRID))
    for line, places in enumerate(np.split(grid, GRID)):
        points = layout.with_hats(view.rows(places))
        learned[line] = form._replace(facets=form.facets.take(~sides)).violation(points)
        past_the_box[line] = form.facets.take(sides).highest(points)
    violations = np.maximum(learned, past_the_box)
    is_seen = bool(violations.min() <= 0)
    if is_seen:
        below_all = 2 * violations.min() - 1
        ax.contourf(across, up, violations, [below_all, 0], colors="C0", alpha=FILL)

    def contour(heights: Floats, level: float) -> Floats:
        return cast(Any, contourpy.contour_generator(across, up, heights, line_type="Separate").lines(level))

    within_the_box = np.ma.masked_where(past_the_box > 0, learned)
    return contour(violations, 0), [contour(within_the_box, level) for level in MARGINS], is_seen


def _draw(ax: Axes, segments: list[Floats], **style: Any) -> None:
    lines = [segment for part in segments for segment in part]
    if lines:
        ax.add_collection(LineCollection(lines, **style), autolim=False)


def _finish(ax: Axes, view: View, *, has_rows: bool) -> Axes:
    across, up = zip(view.low, view.high, strict=True)
    ax.set(xlim=across, ylim=up)
    ax.set_xlabel(literal(view.names[0]))
    if len(view.names) > 1:
        ax.set_ylabel(literal(view.names[1]))
    else:
        ax.set_yticks([])
    if view.held:
        lines = _title_lines(view.held)
        if has_rows:
            lines.append("Rows lie off the slice: the marker gives the verdict.")
        ax.set_title("\n".join(lines), fontsize="small")
    legend_beside(ax)
    return ax


def _title_lines(held: list[str]) -> list[str]:
    """Broken between entries, so that a value stays with its name."""
    lines = [f"slice at {held[0]}"]
    for entry in held[1:]:
        lines[-1] += ","
        if len(lines[-1]) + len(entry) < TITLE_WIDTH:
            lines[-1] += f" {entry}"
        else:
            lines.append(entry)
    return lines
