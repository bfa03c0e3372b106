"""Why a point is outside a polytope, and the smallest allowed change that gets it in."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Floats
from cutplane.region.form import Parts, Scores
from cutplane.region.geometry import shape
from cutplane.region.geometry.projection import nearest_points
from cutplane.region.optimize import blame, curved, extent, levels, milp
from cutplane.region.optimize.optimum import EmptyError
from cutplane.region.text import Explanation, shown
from cutplane.schema.columns import Category, spans
from cutplane.schema.features import Features
from cutplane.schema.frames import is_keyed, labels_of, with_cells

SWITCH_COST = 1.0  # of one category's level, in standard deviations of a number
UNMOVED = 1e-10  # in standard deviations: a MILP's change that is only rounding
CLEARANCE = 1e-7  # of a facet's largest weight: how far inside the MILP aims, beyond its own tolerance


def explain(parts: Parts, x: Any, fixed: Iterable[Any], standardize: bool | str, extrapolate: bool) -> Explanation:
    """For a polytope, or a curved region."""
    form, features, _ = parts
    points = features.points(x)
    if len(points.lacking) != 1:
        raise ValueError(f"explain takes one point; got {len(points.lacking)}.")
    if not points.is_known[0]:
        name = shown(features.described()[points.lacking[0]].name)
        no_facets = np.zeros(0, dtype=np.int64)
        return Explanation(no_facets, np.zeros(0), None, None, None, (name,), ())
    coordinates = points.dense()[0]
    point = coordinates[: features.size]
    held = _held(features, coordinates, fixed)
    excess = form.facets.weights @ coordinates + form.facets.biases
    worst_first = np.argsort(-excess, kind="stable")
    facets = worst_first[excess[worst_first] > 0]
    of_gaps = form.facets.weights[:, features.layout.flags] @ coordinates[features.layout.flags]
    at_its_gaps = parts._replace(form=form._replace(facets=form.facets.raised(of_gaps))).without_gaps()
    units = _units(at_its_gaps.form.facets, features, held, standardize)
    searched = extent.for_optima(at_its_gaps, extrapolate, held)
    nearest = _nearest(searched, point, held, units) if len(facets) else point.copy()
    if nearest is None and not (held.any() or features.indicators.any()):
        with extent.naming_the_range(parts, searched):
            raise EmptyError("The region is empty, so no point is nearest.")
    causes = blame.causes(form.facets, facets, features, coordinates)
    if nearest is None:
        return Explanation(facets, excess[facets], None, None, None, causes, ())
    changes, lines = _changes(features, point, nearest)
    row = _row(features, x, nearest, changes)
    return Explanation(facets, excess[facets], nearest - point, nearest, row, causes, lines)


def _held(features: Features, coordinates: Floats, fixed: Iterable[Any]) -> Bools:
    """The features that stay as they are: the fixed ones, and the gaps that have a weight."""
    held = np.zeros(features.size, dtype=bool)
    for key in [fixed] if isinstance(fixed, str) else fixed:
        held[features.span(key)] = True
    layout = features.layout
    held[layout.starts[layout.weighed]] |= coordinates[layout.flags] > 0
    return held


def _units(facets: Scores, features: Features, held: Bools, standardize: bool | str) -> Floats | None:
    """Each feature's standard deviation in training, or else the width of its box. None for the region's own units."""
    if standardize not in (True, False, "auto"):
        raise ValueError(f"standardize must be True, False or 'auto'; got {standardize!r}.")
    if not standardize:
        return None
    lower, upper = extent.stated_box(facets, features.size)
    spreads = upper - lower
    if features.training is not None:
        spreads = np.where(features.training.spreads > 0, features.training.spreads, spreads)
    else:
        may_move = facets.weights[:, : features.size].any(axis=0) & ~held & ~features.indicators
        unknown = [features.labels[place] for place in np.flatnonzero(may_move & np.isinf(spreads))]
        if unknown and standardize == "auto":
            return None
        if unknown:
            raise ValueError(
                f"standardize=True needs a spread for {unknown[:30]}, and this region has none from training. "
                "Give each both bounds with clip, or list it in fixed."
            )
    return np.where(np.isfinite(spreads) & (spreads > 0), spreads, 1.0)


def _nearest(parts: Parts, point: Floats, held: Bools, units: Floats | None) -> Floats | None:
    """A MILP switches categories, and chooses pieces of curves. The numbers then take the shortest step left."""
    form, features, _ = parts
    spreads = features.spreads() if units is None else units
    if features.is_curved:
        cell = None if held.all() else curved.nearest_cell(parts, point, held, spreads)
        if cell is None:
            return None
        form = cell.form
        held = held | features.indicators | (np.abs(cell.point - point) <= UNMOVED * spreads)
        point = np.where(features.indicators, cell.point, point)
    elif features.indicators.any():
        switched = _with_switches(form.facets, features, point, held, spreads)
        if switched is None:
            return None
        point = switched
        held = held | features.indicators
    if form.violation(point[None])[0] <= 0:
        return point
    if held.all():
        return None
    weights, biases = levels.holding(form, point, held).facets
    if shape.is_empty(weights, -biases):
        return None
    nearest = point.copy()
    if units is not None:
        start = point[~held] / units[~held]
        step = nearest_points(weights * units[~held], -biases, start[None])[0] - start
        nearest[~held] += step * units[~held]
        if form.greatest_violation(nearest[None])[0] <= 0:
            return nearest
    nearest[~held] = nearest_points(weights, -biases, nearest[None, ~held])[0]  # after a step, it only mends rounding
    return nearest


def _with_switches(facets: Scores, features: Features, point: Floats, held: Bools, spreads: Floats) -> Floats | None:
    """The least sum of the numbers' changes, in standard deviations, and of the switches. Few columns change."""
    moves, owners = [], []  # what a unit of each variable does to the point, and its category, if any
    columns = features.described()
    for number, (column, span) in enumerate(zip(columns, spans(columns), strict=True)):
        if held[span].any():
            continue
        if isinstance(column, Category):
            steps = np.equal.outer(column.choices, column.shown) - point[span]
        else:
            steps = np.outer([1, -1], spreads[span])
        for step in steps[steps.any(axis=1)]:
            move = np.zeros(features.size)
            move[span] = step
            moves.append(move)
            owners.append(number if isinstance(column, Category) else -1)
    if not moves:
        return None
    effects = facets.weights @ np.transpose(moves)
    room = -(facets.weights @ point + facets.biases)
    switches = np.array(owners) >= 0
    one_each = np.unique(np.array(owners)[switches])[:, None] == owners
    A = np.r_[effects, one_each, -np.eye(len(moves))[~switches]]
    is_slanted = np.count_nonzero(facets.weights, axis=1) > 1
    clearances = CLEARANCE * np.abs(effects).max(axis=1) * is_slanted
    b = np.r_[room - clearances, np.ones(len(one_each)), np.zeros((~switches).sum())]
    amounts = milp.solve_milp(A, b, switches, np.where(switches, SWITCH_COST, 1.0))
    return None if amounts is None else point + np.where(amounts > milp.TOLERANCE, amounts, 0.0) @ moves


def _changes(features: Features, point: Floats, nearest: Floats) -> tuple[dict[int, Any], tuple[str, ...]]:
    """The new value of each column that changes, by its place, and the same in words."""
    changes, lines = {}, []
    columns = features.described()
    for place, (column, span) in enumerate(zip(columns, spans(columns), strict=True)):
        if (nearest[span] == point[span]).all():
            continue
        if isinstance(column, Category):
            changes[place] = column.level_of(nearest[span])
            lines.append(f"{shown(column.name)} to {changes[place]!r}")
        else:
            changes[place] = float(nearest[span.start])
            lines.append(f"{shown(column.name)} {changes[place] - point[span.start]:+.4g}, to {changes[place]:.6g}")
    return changes, tuple(lines)


def _row(features: Features, x: Any, nearest: Floats, changes: dict[int, Any]) -> Any:
    """The changed point, in the form in which it was given."""
    if features.raw_columns(x) is None:  # it is in the region's own features
        names = features.labels
        changes = dict(enumerate(nearest.tolist()))
    else:
        names = tuple(column.name for column in features.described())
    changed = with_cells(x, names if features.names_among(labels_of(x) or ()) else (), changes)
    if changed is not None:
        return changed
    cells = np.array(x, dtype=object).ravel() if features.raw_columns(x) is not None else nearest.copy()
    cells[list(changes)] = list(changes.values())
    if isinstance(x, pd.DataFrame):
        return pd.DataFrame([cells.tolist()], x.index, x.columns)
    if is_keyed(x):
        return pd.Series(cells, x.index, name=x.name)
    cells = cells.reshape(np.shape(x))
    return type(x)(cells.tolist()) if isinstance(x, list | tuple) else cells
