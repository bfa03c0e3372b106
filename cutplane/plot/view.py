"""The plane that a picture shows: its two features, its limits, and where it cuts the others."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.plot.held import categories, commonest_levels, given_values, held_text
from cutplane.plot.influence import by_influence, violations
from cutplane.region.base import Region
from cutplane.region.form import Form
from cutplane.region.geometry.shape import interior, is_empty
from cutplane.region.geometry.verified import natural_units
from cutplane.region.parts import features_of, form_of, region_from
from cutplane.region.trends import stations
from cutplane.schema.features import Features

PADDING = 0.08
SPREADS_IN_VIEW = 3.0  # without data, the view reaches this far from the training rows' mean,
BEYOND = 1.5  # or else this many times as far as the facets,
FURTHEST_VIEW = 10  # but no further than this many of the region's natural units
WIDENINGS = (0, 1, 3, 7)  # up to eight times the size; beyond that, the training rows would be a speck
STAND_INS = 1000  # random rows that rank the features when there are no data


class View(NamedTuple):
    """A box in the plane ``fixed + directions @ (across, up)``. With one feature, the second axis is blank."""

    names: list[str]  # of the features that are shown
    shown: list[int]
    fixed: Floats
    directions: Floats
    low: Floats
    high: Floats
    held: list[str]  # for the title

    def section(self, form: Form) -> Form:
        """As a function of the two axes."""
        return form.substituted(self.directions, self.fixed)

    def rows(self, places: Floats) -> Floats:
        """The features at these places in the picture."""
        return self.fixed + places @ self.directions.T


def view_of(shape: Region, points: Floats | None, usual: Floats | None, axes: Sequence[Any] | str, at: Any) -> View:
    """A view that takes in the points. What ``at`` leaves open is held at the middle of the ``usual`` rows."""
    features = features_of(shape)
    given = given_values(features, at)
    if points is None or usual is None:
        means = _typical_insider(features)
        middle, extent = _without_data(shape, _with(commonest_levels(features, means, []), given))
    else:
        means = usual.mean(axis=0)
        levels = commonest_levels(features, means, [])
        middle = np.where(features.indicators, levels, np.median(usual, axis=0))
        extent = points
    if features.size == 1:
        shown = [0]
    elif isinstance(axes, str) and axes == "auto":
        rows = _stand_ins(features, middle, extent) if points is None else points
        shown = _most_influential(shape, rows, middle, given)
    else:
        shown = _named(features, axes)
    fixed = _with(np.where(features.indicators, commonest_levels(features, means, shown), middle), given)
    fixed[shown] = 0.0
    names = [features.labels[place] for place in shown]
    low, high = _limits(extent[:, shown])
    held = held_text(features, fixed, shown, given)
    view = View(names, shown, fixed, _directions(features, fixed, shown), low, high, held)
    return _reaching_the_boundary(view, shape) if points is None else view


def _reaching_the_boundary(view: View, shape: Region) -> View:
    """The first wider view with a corner outside, if there is one. A rare alarm's boundary lies far from most rows."""
    is_shown = np.arange(2) < len(view.shown)
    half = np.where(is_shown, (view.high - view.low) / 2, 0.0)
    for widening in WIDENINGS:
        low = view.low - widening * half
        high = view.high + widening * half
        corners = np.array(list(product(*zip(low, high, strict=True))))
        if (violations(shape, view.rows(corners)) > 0).any():
            return view._replace(low=low, high=high)
    return view


def _with(point: Floats, given: Mapping[int, float]) -> Floats:
    return np.array([given.get(place, value) for place, value in enumerate(point)])


def _named(features: Features, axes: Sequence[Any] | str) -> list[int]:
    names = features.labels
    shown = [] if isinstance(axes, str) else [names.index(key) if key in names else key for key in axes]
    are_two = len(shown) == len(set(shown)) == 2
    are_known = set(shown) <= set(range(len(names)))
    if not (are_two and are_known):
        raise ValueError(f"features must be 'auto', or two of {list(names[:30])} or their indices; got {axes!r}.")
    return [int(place) for place in shown]


def _most_influential(shape: Region, rows: Floats, typical: Floats, given: Mapping[int, float]) -> list[int]:
    """In the table's order. Numbers go before indicators, whose points pile up on two lines, and ``at``'s go last."""
    features = features_of(shape)
    free = np.array([place not in given for place in range(features.size)])
    if free.sum() < 2:
        free[:] = True
    ranked = by_influence(shape, rows, typical, free & ~features.indicators)
    if len(ranked) < 2:
        ranked += by_influence(shape, rows, typical, free & features.indicators)
    idle = [int(place) for place in np.flatnonzero(free) if place not in ranked]
    return sorted((ranked + idle)[:2])


def _directions(features: Features, fixed: Floats, shown: list[int]) -> Floats:
    """An indicator's axis leads from the held level to its own, so that both ends are real levels."""
    directions = np.zeros((features.size, 2))
    for axis, place in enumerate(shown):
        for _, span in categories(features):
            if span.start <= place < span.stop:
                directions[span, axis] = -fixed[span]
        directions[place, axis] = 1.0
    return directions


def _limits(places: Floats) -> tuple[Floats, Floats]:
    low = np.full(2, -1.0)
    high = np.ones(2)
    low[: places.shape[1]] = places.min(axis=0)
    high[: places.shape[1]] = places.max(axis=0)
    around_one_value = np.maximum(1.0, PADDING * np.abs(high))
    pad = np.where(high > low, PADDING * (high - low), around_one_value)
    return low - pad, high + pad


def _stand_ins(features: Features, middle: Floats, corners: Floats) -> Floats:
    """Rows around the middle, spread as in training if that is known."""
    spreads = np.ptp(corners, axis=0) / (2 * SPREADS_IN_VIEW) if features.training is None else features.spreads()
    return np.random.default_rng(0).normal(middle, spreads, (STAND_INS, features.size))


def _without_data(shape: Region, levels: Floats) -> tuple[Floats, Floats]:
    """A point that is inside at these levels of the categories, and two corners of the view."""
    features = features_of(shape)
    indicators = features.indicators
    if features.is_curved:
        corners = np.array([levels, np.ones(features.size)])
        for place in features.layout.numbers.tolist():
            corners[:, features.layout.starts[place]] = stations(features, place)[[0, -1]]
        return np.where(indicators, levels, _typical_insider(features)), corners
    numbers = sp.diags_array(np.where(indicators, 0.0, 1.0))
    at_levels = region_from(form_of(shape).substituted(numbers, levels * indicators), features)
    if features.training is None:
        middle, corners = _landmarks(at_levels)
    else:
        corners = features.training.means + SPREADS_IN_VIEW * np.outer([-1, 1], features.spreads())
        middle = _inside_among_training(at_levels, corners)
    return np.where(indicators, levels, middle), np.where(indicators, [[0.0], [1.0]], corners)


def _typical_insider(features: Features) -> Floats:
    """Or the nearest thing to one that the region remembers."""
    typical = features.typical_insider()
    return np.zeros(features.size) if typical is None else typical


def _inside_among_training(shape: Region, box: Floats) -> Floats:
    """An unbounded region's own centre may be far from any row, so the typical insider is tried first."""
    typical = _typical_insider(features_of(shape))
    if form_of(shape).violation(typical[None])[0] <= 0:
        return typical
    middle, _ = _landmarks(shape.clip(*box))
    return middle if form_of(shape).violation(middle[None])[0] <= 0 else typical


def _landmarks(shape: Region) -> tuple[Floats, Floats]:
    """A point inside, and the corners of a box around it that reaches past the nearer facets."""
    size = features_of(shape).size
    pieces = (piece.inequalities() for piece in form_of(shape).convex_pieces())
    occupied = (piece for piece in pieces if not is_empty(*piece))
    everywhere = np.zeros((0, size)), np.zeros(0)
    A, b = next(occupied, everywhere)
    units = natural_units(A, b)
    middle = interior(A, b, units).point
    room = np.abs(b - A @ middle).max(initial=0.0) + 1
    steepest = np.abs(A).max(axis=0, initial=0.0)
    reach = room / np.maximum(steepest, room / (FURTHEST_VIEW * units))
    corners = middle + np.outer([-BEYOND, BEYOND], reach)
    return middle[:size], corners[:, :size]
