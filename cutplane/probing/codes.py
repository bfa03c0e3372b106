"""Outputs such as 9999 or -1e10, with which a simulator says that it failed. They are no measurements."""

import numpy as np

from cutplane.arrays import Bools, Floats

JUMP = 10.0  # a size that is this many times all smaller ones is a code,
SHARED_JUMP = 2.0  # or this many times, if several calls gave exactly that size
FEWEST_BELOW = 3  # different sizes must lie below a jump,
SHARE_BELOW = 0.25  # and this share of them, since the calls that are nearest to a limit may be any ratio apart


def without_codes(excesses: Floats, accepted: Bools) -> Floats:
    """A rejected call with a code has no numbers. One that met the specs with it is as deep inside as any other."""
    largest = np.array([_largest_measured(np.abs(column)) for column in excesses.T])
    has_code = (np.abs(excesses) > largest).any(axis=1)
    deepest = np.where(np.abs(excesses) > largest, np.nan, excesses)
    clipped = np.maximum(excesses, np.fmin.reduce(deepest, axis=0, initial=-np.finfo(float).tiny))
    return np.where((has_code & ~accepted)[:, None], np.nan, clipped)


def _largest_measured(sizes: Floats) -> float:
    distinct, counts = np.unique(sizes[sizes > 0], return_counts=True)
    is_jump = distinct[1:] > distinct[:-1] * np.where(counts[1:] > 1, SHARED_JUMP, JUMP)
    is_jump[: max(FEWEST_BELOW, int(SHARE_BELOW * len(distinct))) - 1] = False
    return float(distinct[is_jump.argmax()]) if is_jump.any() else np.inf
