"""Growing outwards from accepted points, when almost all of the box is infeasible and the answers are yes or no.

Each new point is a random step from an accepted one. The steps take the shape of the accepted points, so that they
follow a thin slanted set, and their length is steered to keep a fixed share accepted.
"""

import math

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.probing.box import Box

FIRST_STEP = 0.2  # as a share of the bounds
TARGET_RATE = 0.35  # of steps accepted: low enough that they reach the boundary, and high enough to keep moving
GAIN = 2.5  # a round with none accepted divides the step by 2.4
ROUNDNESS = 0.002  # of the steps' variance is kept in every direction, so that none is given up for good
WIDENING = 0.25  # of the accepted points' extent, on each side: the set reaches beyond them


def step_after(rates: list[float]) -> float:
    """The length of a step, after rounds that had these shares accepted."""
    step = FIRST_STEP
    for rate in rates:
        step = min(1.0, step * math.exp(GAIN * (rate - TARGET_RATE)))
    return step


def steps_from(accepted: Floats, box: Box, step: float, count: int, rng: np.random.Generator) -> Floats:
    """Points about one step away from accepted ones."""
    shares = (accepted - box.lower) / (box.upper - box.lower)
    n_points, size = shares.shape
    deviations = shares - shares.mean(axis=0)
    scatter = deviations.T @ deviations
    doubt = max(ROUNDNESS, (2 * size / (2 * size + n_points)) ** 2)  # few points say little of a shape
    shape = doubt * np.eye(size) / size
    if n_points > 1:
        shape += (1 - doubt) * scatter / max(np.trace(scatter), np.finfo(float).tiny)
    offsets = rng.multivariate_normal(np.zeros(size), shape, count, method="cholesky")
    return box.at(shares[rng.integers(n_points, size=count)] + step * offsets)


def focus_on(X: Floats, y: Bools, box: Box) -> Box:
    """The part of the bounds around the accepted points."""
    lower = X[y].min(axis=0)
    upper = X[y].max(axis=0)
    margin = WIDENING * (upper - lower)
    if not y.all():
        spans = box.upper - box.lower
        middle = (lower + upper) / 2
        offsets = np.abs((X[~y] - middle) / spans)
        nearest_failure = offsets.max(axis=1).min()
        margin = np.where(margin > 0, margin, 2 * nearest_failure * spans)
    lower = np.maximum(box.lower, lower - margin)
    upper = np.minimum(box.upper, upper + margin)
    has_width = lower < upper
    lower = np.where(has_width, lower, box.lower)
    upper = np.where(has_width, upper, box.upper)
    return Box(box.names, lower, upper)
