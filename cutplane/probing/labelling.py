"""Points in and around the set that a surrogate accepts, however small it is. They are shares of the bounds."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.probing.surrogate import Surrogate

AMPLE_SHARE = 0.05  # of a uniform sample; with less inside, a random walk finds the set
LEAST_SHARE = 0.005  # of a box around the walkers; with less inside, their own steps are the sample
WIDENING = 0.15  # of that box on each side, since the walkers miss the set's tips
WALKERS = 500
SETTLING_STEPS = 40  # each can halve the volume that the walkers are in
STRIDES = (0.1, 1.5)  # as shares of the way between two walkers: short ones stay inside, and long ones cross out
JITTER = 1e-4  # lets walkers that have come to share a point part again


class ModelledPoints(NamedTuple):
    """Points, and the surrogate's worst excess at each."""

    points: Floats
    worst: Floats

    @property
    def inside(self) -> Bools:
        """Which are modelled as feasible."""
        return self.worst <= 0


def labelled_sample(surrogate: Surrogate, size: int, rng: np.random.Generator) -> ModelledPoints:
    """About so many points. If none is feasible, they gather where the excess is least."""
    points = rng.random((size // 4, surrogate.calls.shape[1]))
    even = ModelledPoints(points, surrogate.worst(points))
    if even.inside.mean() >= AMPLE_SHARE:
        points = rng.random((size - len(points), points.shape[1]))
        return _joined([even, ModelledPoints(points, surrogate.worst(points))])
    walkers = _settled(
        surrogate, _joined([even, ModelledPoints(surrogate.calls, surrogate.worst(surrogate.calls))]), rng
    )
    level = max(0.0, walkers.worst.max())
    parts = [even]
    lower, upper = _around(walkers.points)
    points = rng.uniform(lower, upper, (size, len(lower)))
    trial = surrogate.worst(points[: size // 8])
    if np.mean(trial <= level) >= LEAST_SHARE:  # an even sample weighs the two kinds of error alike
        rest = surrogate.worst(points[len(trial) :])
        return _joined([even, ModelledPoints(points, np.r_[trial, rest])])
    for _ in range(size // WALKERS):
        walkers, tried = _step(surrogate, walkers, level, rng)
        parts.append(tried)
    return _joined(parts)


def _around(points: Floats) -> tuple[Floats, Floats]:
    room = WIDENING * np.ptp(points, axis=0)
    lower = np.maximum(points.min(axis=0) - room, 0)
    upper = np.minimum(points.max(axis=0) + room, 1)
    return lower, upper


def _settled(surrogate: Surrogate, start: ModelledPoints, rng: np.random.Generator) -> ModelledPoints:
    """Subset simulation: at each step, copies of the better half replace the walkers that are still outside."""
    best = np.argsort(start.worst, kind="stable")[:WALKERS]
    walkers = ModelledPoints(start.points[best], start.worst[best])
    for _ in range(SETTLING_STEPS):
        level = max(0.0, float(np.median(walkers.worst)))
        good = np.flatnonzero(walkers.worst <= level)
        kept = np.r_[good, rng.choice(good, WALKERS - len(good))]
        walkers, _ = _step(surrogate, ModelledPoints(walkers.points[kept], walkers.worst[kept]), level, rng)
    return walkers


def _step(
    surrogate: Surrogate, walkers: ModelledPoints, level: float, rng: np.random.Generator
) -> tuple[ModelledPoints, ModelledPoints]:
    """The walkers after one move, and the points tried. Moves along their differences suit a thin, slanted set."""
    differences = rng.permutation(walkers.points) - rng.permutation(walkers.points)
    shortest, longest = np.log(STRIDES)
    strides = np.exp(rng.uniform(shortest, longest, (WALKERS, 1)))
    points = walkers.points + strides * differences + rng.normal(0, JITTER, differences.shape)
    points = 1 - np.abs(1 - np.abs(points))  # reflected at the bounds
    worst = surrogate.worst(points)
    moves = worst <= level
    positions = np.where(moves[:, None], points, walkers.points)
    moved = ModelledPoints(positions, np.where(moves, worst, walkers.worst))
    return moved, ModelledPoints(points, worst)


def _joined(parts: list[ModelledPoints]) -> ModelledPoints:
    return ModelledPoints(*(np.concatenate(field) for field in zip(*parts, strict=True)))
