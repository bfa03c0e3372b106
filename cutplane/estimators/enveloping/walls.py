"""The facets of an envelope, before they are moved to their size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.estimators.enveloping.rows import Unlabelled
from cutplane.region.form import Form, Scores
from cutplane.region.optimize.ranges import Ranges
from cutplane.schema.features import Features

FITTED_ROWS = 10_000  # more would not place the facets better
FITTED_ENTRIES = 4 * 10**6
CLOUD_ROWS = 10_000
CLOUD_WIDTH = 2.0  # times the rows' own
REAL_WEIGHT = 3.0  # times the cloud's
CLOUD_COST = 1000.0  # of the whole cloud's slack
LEVEL_RIDGE = 1.0  # in rows: draws a rare level's shift towards none
FLAT = 1e-6  # in standard deviations: a direction with less spread is an exact dependence
ROWS_PER_AXIS = 2  # with fewer, rows lie flat by chance, and no correlation is believed
TIED_ROWS = 5  # at an end of a column's range show that it is a real limit, such as zero

Separate = Callable[[Floats, Bools, Floats], Scores]  # facets between rows and a cloud, which has the True labels


class Walls(NamedTuple):
    """In the region's coordinates. The first three move together, and a row's score is the highest among them."""

    learned: Scores
    sides: Scores  # of a box along the principal axes, each at the last fitted row
    slabs: Scores  # around each exact dependence, which only ever widen
    limits: Scores  # of constants, of indicators, and of ranges that many rows end on


def walls_around(rows: Unlabelled, separate: Separate, rng: np.random.Generator) -> Walls:
    """Around the fitted half."""
    features = rows.features
    layout = features.layout
    most = min(FITTED_ROWS, FITTED_ENTRIES // layout.width)
    shuffled = rng.permutation(np.flatnonzero(~rows.is_wild))
    is_fitted = rows.fitted[shuffled] > 0
    chosen = np.r_[shuffled[is_fitted][:most], shuffled[~is_fitted][:most]]
    X = layout.of_table(rows.table[chosen]).dense()
    assert features.extent is not None
    is_moving = ~features.indicators & (features.extent.lows < features.extent.highs)
    none = Scores.none(layout.width)
    limits = _limits(features, X)
    if not is_moving.any():
        return Walls(none, none, none, limits)
    weights = rows.fitted[chosen]
    axes, flat_axes = _whitening(X, weights + rows.held[chosen], weights, features, is_moving)
    opposite = Scores(-flat_axes.weights, -flat_axes.biases)
    slabs = Scores.stacked([flat_axes, opposite]).raised(-1.0)
    if not axes.size:
        return Walls(none, none, slabs, limits)
    Z = X[weights > 0] @ axes.weights.T + axes.biases
    box = Ranges(Z.min(axis=0), Z.max(axis=0)).facets()
    learned = _against_a_cloud(Z, weights[weights > 0], separate, rng)
    learned, sides = (Form.polytope(each).substituted(*axes).facets for each in (learned, box))
    return Walls(learned, sides, slabs, limits)


def _against_a_cloud(Z: Floats, weights: Floats, separate: Separate, rng: np.random.Generator) -> Scores:
    count = min(CLOUD_ROWS, FITTED_ENTRIES // Z.shape[1])
    cloud = rng.normal(0.0, CLOUD_WIDTH, (count, Z.shape[1]))
    shares = np.r_[REAL_WEIGHT * weights / weights.sum(), np.full(count, 1 / count)]
    is_cloud = np.arange(len(shares)) >= len(Z)
    facets = separate(np.r_[Z, cloud], is_cloud, CLOUD_COST * shares)
    return facets.take(facets.weights.any(axis=1))


def _whitening(
    X: Floats, weights: Floats, fitted: Floats, features: Features, is_moving: Bools
) -> tuple[Scores, Scores]:
    """Axes of unit spread, and then the flat ones in units of ``FLAT``. Each level and gap first shifts the numbers."""
    numbers = np.flatnonzero(is_moving)
    gap_flags = np.arange(features.size, X.shape[1])
    shifting = np.r_[np.flatnonzero(features.indicators), gap_flags]
    residuals = np.eye(X.shape[1])[numbers]
    mean = np.average(X, axis=0, weights=weights)
    X = X - mean
    if len(shifting):
        weighted = X[:, shifting].T * (fitted / fitted[fitted > 0].mean())
        gram = weighted @ X[:, shifting] + LEVEL_RIDGE * np.eye(len(shifting))
        residuals[:, shifting] = -np.linalg.solve(gram, weighted @ X[:, numbers]).T
    residuals /= features.spreads()[numbers, None]
    spans = X @ residuals.T * np.sqrt(weights / weights.sum())[:, None]
    if len(X) < ROWS_PER_AXIS * len(numbers):
        spreads, turn = np.ones(len(numbers)), np.eye(len(numbers))
    else:
        _, spreads, turn = np.linalg.svd(spans, full_matrices=False)
    is_flat = spreads < FLAT / 10
    axes = turn @ residuals / np.where(is_flat, FLAT, spreads)[:, None]
    both = Scores(axes, -axes @ mean)
    return both.take(~is_flat), both.take(is_flat)


def _limits(features: Features, X: Floats) -> Scores:
    assert features.extent is not None
    lows, highs = features.extent
    is_exact = features.indicators | (lows == highs)
    X = X[:, : features.size]
    is_floor = (lows == X).sum(axis=0) >= TIED_ROWS
    is_ceiling = (highs == X).sum(axis=0) >= TIED_ROWS
    low = np.where(is_exact | is_floor, lows, -np.inf)
    high = np.where(is_exact | is_ceiling, highs, np.inf)
    weights, biases = Ranges(low, high).facets()
    return Scores(features.padded(weights), biases)
