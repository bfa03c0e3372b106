"""Outputs such as 9999 or -1e10, with which a simulator says that it failed. They are no measurements."""

import numpy as np

from cutplane.arrays import Bools, Floats

JUMP = 10.0  # a size that is this many times all smaller ones is a code,
SHARED_JUMP = 2.0  # or this many times, if several calls gave exactly that size
FEWEST_BELOW = 3  # different sizes must lie below a jump,
MOST_BELOW = 0.75  # and this share of them, since calls that crowd near a limit leave jumps too;
SOME_BELOW = 0.25  # or only this share,
GREAT_JUMP = 1e4  # if the jump is as great as this


def without_codes(excesses: Floats, accepted: Bools) -> Floats:
    """A rejected call with a code has no numbers. One that met the specs with it is as deep inside as any other."""
    largest = np.array([_largest_measured(np.abs(column)) for column in excesses.T])
    is_code = np.abs(excesses) > largest
    has_code = is_code.any(axis=1)
    measured = np.where(is_code, np.nan, excesses)
    floors = np.fmin.reduce(measured, axis=0, initial=-np.finfo(float).tiny)
    clipped = np.maximum(excesses, floors)
    return np.where((has_code & ~accepted)[:, None], np.nan, clipped)


def _largest_measured(sizes: Floats) -> float:
    distinct, counts = np.unique(sizes[sizes > 0], return_counts=True)
    ratios = distinct[1:] / distinct[:-1]
    below = np.arange(1, len(distinct))
    least_jumps = np.where(counts[1:] > 1, SHARED_JUMP, JUMP)
    is_jump = (ratios > least_jumps) & (below >= MOST_BELOW * len(distinct))
    is_jump |= (ratios > GREAT_JUMP) & (below >= SOME_BELOW * len(distinct))
    is_jump &= below >= FEWEST_BELOW
    return float(distinct[is_jump.argmax()]) if is_jump.any() else np.inf
