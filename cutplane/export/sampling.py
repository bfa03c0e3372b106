"""Points spread through a region, by a seeded random walk along one axis at a time."""

from itertools import islice

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.region.form import Form, Scores
from cutplane.region.geometry import shape
from cutplane.region.geometry.verified import natural_units
from cutplane.region.trends import stations
from cutplane.schema.columns import Category
from cutplane.schema.features import Features

DRAWN_ROWS = 10_000
WALKERS = 1000  # a share of 3% is then known to about half a per cent
SCORES_PER_MOVE = 10**6  # a region of very many facets gets fewer walkers, so that it is sampled quickly
FEWEST_WALKERS = 100  # but enough to see a loss of a few per cent
MOVES = 24  # of each walker; one move crosses the whole region along its axis
MOST_STARTS = 16  # each of a union's cells costs an LP, and the walkers can reach the others
MOST_TRIES = 60  # for one move; each miss about halves the range of the next try


def spread_through(form: Form, lower: Floats, upper: Floats, axes: Ints, rng: np.random.Generator) -> Floats:
    """Roughly uniform points of the region within a finite box, if it has any. Only these axes are walked along."""
    identity = np.eye(form.features)
    form = form.with_facets(Scores(np.r_[identity, -identity], np.r_[-upper, lower]))
    starts = _starts(form)
    if not starts:
        return np.zeros((0, form.features))
    scores = sum(part.size for part in form)
    walkers = int(np.clip(SCORES_PER_MOVE // scores, FEWEST_WALKERS, WALKERS))
    points = np.array(starts)[np.arange(walkers) % len(starts)]
    for axis in np.resize(rng.permutation(axes), MOVES):
        _move(form, points, axis, rng)
    return points


def like_training(features: Features, rng: np.random.Generator) -> Floats:
    """Rows of features whose columns are independent: even among the knots or the levels, and else within range."""
    layout = features.layout
    table = np.empty((DRAWN_ROWS, len(layout.columns)))
    for place, column in enumerate(layout.columns):
        if isinstance(column, Category):
            table[:, place] = rng.integers(len(column.levels), size=DRAWN_ROWS)
        else:
            values = stations(features, place)
            drawn = np.interp(rng.random(DRAWN_ROWS), np.linspace(0, 1, len(values)), values)
            table[:, place] = drawn if column.curve else rng.choice(values, DRAWN_ROWS)
    return layout.of_table(table).dense()[:, : features.size]


def _starts(form: Form) -> list[Floats]:
    """The middle of the box if that is inside, which saves an LP; or else a point deep in each convex piece."""
    middle = np.mean(shape.box(form.facets.weights, -form.facets.biases), axis=0)
    if form.violation(middle[None])[0] < 0:
        return [middle]
    systems = (piece.inequalities() for piece in form.convex_pieces())
    occupied = (system for system in systems if not shape.is_empty(*system))
    deepest = [shape.interior(A, b, natural_units(A, b)) for A, b in islice(occupied, MOST_STARTS)]
    return [each.point[: form.features] for each in deepest]


def _move(form: Form, points: Floats, axis: int, rng: np.random.Generator) -> None:
    """Slice sampling: a step that leaves the core becomes an end of the range for the next try."""
    back, forward = _room(form.facets, points, axis)
    waiting = np.arange(len(points))
    for _ in range(MOST_TRIES):
        steps = rng.uniform(back, forward)
        tried = points[waiting]
        tried[:, axis] += steps
        missed = form.core(tried) > 0
        points[waiting[~missed]] = tried[~missed]
        if not missed.any():
            return
        waiting = waiting[missed]
        back = np.where(steps < 0, steps, back)[missed]
        forward = np.where(steps > 0, steps, forward)[missed]


def _room(facets: Scores, points: Floats, axis: int) -> tuple[Floats, Floats]:
    """The least and the greatest step along the axis that keeps each point within the facets."""
    weights, biases = facets.take(facets.weights[:, axis] != 0)
    slopes = weights[:, axis]
    back = np.empty(len(points))
    forward = np.empty(len(points))
    for rows in chunks(len(points), len(slopes)):
        scores = np.minimum(points[rows] @ weights.T + biases, -np.finfo(float).tiny)
        with np.errstate(over="ignore", divide="ignore"):
            nearness = -slopes / scores  # the inverse of the step that reaches each facet
            back[rows] = 1 / nearness.min(axis=1)
            forward[rows] = 1 / nearness.max(axis=1)
    return back, forward
