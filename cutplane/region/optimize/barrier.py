"""The box of greatest volume, by Newton's method on a logarithmic barrier, which follows any change of units.

A box is its middle ``m`` and its half-widths ``r``. With any extra variables ``t``, the problem is::

    maximise Σ log r    subject to    A @ (m, t) + |A's columns for m| @ r <= b
"""

import numpy as np
from scipy.linalg import qr, solve_triangular

from cutplane.arrays import Floats

VOLUME_GAP = 1e-9  # the share of the greatest volume that may be missed
WEIGHT_GROWTH = 20.0  # of the volume's weight against the barrier, from one stage to the next
CENTRED = 1e-6  # a stage ends when Newton's step promises less than this
MOST_STEPS = 200  # in a stage; about ten are usual, and the box fits after any number
LENGTHS = 0.99 * 0.5 ** np.arange(40)  # of a step, as shares of the longest that stays inside


def grown(A: Floats, b: Floats, point: Floats, radii: Floats, pull: float) -> tuple[Floats, Floats]:
    """The middle and the half-widths of the largest box, from a box that is strictly inside.

    In an unbounded region the barrier would push the box away for ever, so give a ``pull`` of 1 there, and 0 otherwise.
    """
    count = len(radii)
    rows = np.c_[np.abs(A[:, :count]), A]
    state = np.r_[radii, np.zeros(len(point))]  # the middle is measured from the point, so large offsets cancel once
    slacks = b - A @ point - rows @ state
    weight = 1.0
    while len(b) / weight > VOLUME_GAP:
        weight *= WEIGHT_GROWTH
        state, slacks = _centred(rows, slacks, state, count, weight, pull)
    return point[:count] + state[count : 2 * count], state[:count]


def _centred(
    rows: Floats, slacks: Floats, state: Floats, count: int, weight: float, pull: float
) -> tuple[Floats, Floats]:
    """Minimise ``-weight Σ log r - Σ log slacks + ½ |pull (m - m₀) / r₀|²``, from ``m₀`` and ``r₀``."""
    on_radii = np.eye(count, len(state))
    pulls = pull * np.eye(count, len(state), count) / state[:count, None]
    start = state
    for _ in range(MOST_STEPS):
        drift = pulls @ (state - start)
        # Newton's step as least squares: the Hessian itself would square the condition number.
        for_volume = weight**0.5 * on_radii / state[:count, None]
        system = np.r_[rows / slacks[:, None], for_volume, pulls]
        wanted = np.r_[-np.ones(len(slacks)), np.full(count, weight**0.5), -drift]
        triangle = qr(np.c_[system, wanted], mode="r")[0][: len(state)]
        if triangle[:, -1] @ triangle[:, -1] < CENTRED:
            break
        step = solve_triangular(triangle[:, :-1], triangle[:, -1])
        used = rows @ step / slacks
        growth = step[:count] / state[:count]
        lengths = LENGTHS[:, None] / max(used.max(), -growth.min(), LENGTHS[0])
        moves = lengths * (pulls @ step)
        in_volume = np.log1p(lengths * growth).sum(axis=1)
        in_slacks = np.log1p(-lengths * used).sum(axis=1)
        gains = weight * in_volume + in_slacks
        gains -= (moves * (drift + moves / 2)).sum(axis=1)
        if not gains.max() > 0:
            break
        length = lengths[gains.argmax(), 0]
        state = state + length * step
        slacks = slacks * (1 - length * used)
    return state, slacks
