"""A threshold with a guaranteed false-acceptance rate."""

import math
from numbers import Real

import numpy as np
import scipy.stats

from cutplane.arrays import Floats


def safe_shift(violations: Floats, rate: float, confidence: float, relative_rounding: float) -> float:
    """The largest threshold on these outsiders' violations that admits at most ``rate`` of future ones.

    A threshold below the (k + 1)-th smallest of n admits more with probability at most ``P(Binomial(n, rate) <= k)``.
    That holds for any one function of a row, such as its violation less its own rounding.
    """
    for name, value in (("rate", rate), ("confidence", confidence)):
        if not (isinstance(value, Real) and 0 < value < 1):
            raise ValueError(f"{name} must be a number between 0 and 1; got {value!r}.")
    rows = len(violations)
    admitted = int((scipy.stats.binom.cdf(np.arange(rows), rows, rate) <= 1 - confidence).sum()) - 1
    if admitted < 0:
        needed = max(rows + 1, math.ceil(math.log1p(-confidence) / math.log1p(-rate)))
        raise ValueError(
            f"A rate of {rate:g} with confidence {confidence:g} needs at least {needed} outer rows; got {rows}."
        )
    first_refused = float(np.partition(violations, admitted)[admitted])
    if not np.isfinite(first_refused):
        raise ValueError("The region has no facet to move.")
    return math.nextafter(first_refused - relative_rounding * abs(first_refused), -math.inf)
