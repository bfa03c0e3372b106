"""How the violation is distributed, which shows every row's verdict in any number of features."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, NullLocator

from cutplane.arrays import Floats
from cutplane.folding.regions import region_of
from cutplane.plot.canvas import axes, legend_beside
from cutplane.plot.classes import coded, inner_first
from cutplane.plot.subject import has_many_regions, region_to_draw

BINS = 50
MOST_DECADES = 4  # ticks on each side of zero; more would overlap
LONG_TAIL = 10  # past this many times the median size, a linear axis would squeeze most rows into a few bins


def scores(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """A histogram of the violation for each class, with the boundary at zero.

    Each class's bars add up to 100%, so a rare class is as plain as a common one. Long tails get an axis that is
    linear near zero and logarithmic further out.

    Parameters
    ----------
    model : region, or anything that ``region_of`` takes
        If it has more than two classes, each row is measured against the region of its own class.
    X, y : array-like
    """
    if has_many_regions(model) and y is not None:
        violations = _own_violations(model, X, y)
        measure = "violation of the class's own region"
    else:
        violations = region_to_draw(model).violation(X)
        measure = "violation"
    if not (len(violations) and np.isfinite(violations).all()):
        raise ValueError("There are no finite violations to draw: X has no rows, or the region has no boundary.")
    classes = inner_first(y, violations <= 0)
    ax = axes(ax)
    edges = _bin_edges(ax, violations)
    for place in classes.largest_first():
        own = violations[classes.codes == place]
        bins = np.searchsorted(edges[1:-1], own)  # a bin holds its right edge, as the region holds its boundary
        percents = 100 * np.bincount(bins, minlength=len(edges) - 1) / len(own)
        label = f"{classes.names[place]}:\n{np.count_nonzero(own > 0):,} of {len(own):,} outside"
        ax.stairs(percents, edges, color=f"C{place}", fill=True, alpha=0.25)
        ax.stairs(percents, edges, color=f"C{place}", linewidth=1.4, label=label)
    ax.axvline(0, color="black", linewidth=1.6, label="boundary")
    ax.set(xlabel=f"{measure} (positive is outside)", ylabel="share of the class's rows, %")
    legend_beside(ax)
    return ax


def _own_violations(model: Any, X: Any, y: Any) -> Floats:
    known = model.classes_.tolist()
    by_class = np.array([region_of(model, label).violation(X) for label in known])
    labels, codes = coded(y, by_class.shape[1])
    unknown = [label for label in labels if label not in known]
    if unknown:
        raise ValueError(f"y holds {unknown[:30]}, and the model has regions only for {known[:30]}.")
    places = np.array([known.index(label) for label in labels], dtype=np.int64)
    return by_class[places[codes], np.arange(len(codes))]


def _bin_edges(ax: Axes, violations: Floats) -> Floats:
    """Set the axis's scale, and return edges that are evenly spaced on it. Zero is one, so no bin mixes verdicts."""
    sizes = np.abs(violations[violations != 0])
    usual = float(np.median(sizes)) if len(sizes) else 1.0
    if sizes.max(initial=0.0) > LONG_TAIL * usual:
        ax.set_xscale("asinh", linear_width=usual)
        ax.xaxis.set_major_locator(FixedLocator(_decades(usual, sizes.max())))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter("{x:g}")
    scale = ax.xaxis.get_transform()
    least = min(violations.min(), -usual)
    greatest = max(violations.max(), usual)
    low, high = scale.transform(np.array([least, greatest]))
    width = (high - low) / BINS
    first = min(np.floor(low / width), -1)
    last = max(np.ceil(high / width), 1)
    steps = np.arange(first, last + 1)
    return scale.inverted().transform(width * steps)


def _decades(usual: float, largest: float) -> list[float]:
    """Zero, and powers of ten from about the usual size up. matplotlib's own ticks pile up around zero."""
    first = math.ceil(math.log10(usual / 2))
    last = math.floor(math.log10(largest))
    step = math.ceil((last - first + 1) / MOST_DECADES)
    powers = [10.0**exponent for exponent in range(last, first - 1, -step)]
    return sorted([0.0, *powers, *(-power for power in powers)])
