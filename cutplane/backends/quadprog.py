"""quadprog, guarded. It can loop for ever on dependent rows, deaf to Ctrl-C, unless their bounds all differ."""

import numpy as np
import quadprog

from cutplane.arrays import Floats
from cutplane.threads import watched

NUDGE = 1e-9  # each bound moves by a different amount of about this size, so that no rows tie
WATCHED_ENTRIES = 20_000  # a larger QP may take long enough for Ctrl-C to matter
GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, are all different and evenly spread


class QPError(RuntimeError):
    """A QP package gave no answer."""


def nudges(count: int) -> Floats:
    """Tiny amounts, all different."""
    return NUDGE * (1 + np.arange(count) * GOLDEN % 1)


def guarded_quadprog(
    G: Floats, a: Floats, rows: Floats, bounds: Floats, seconds: float, equalities: int = 0
) -> tuple[Floats, Floats]:
    """Minimise ``½x'Gx - a'x`` subject to ``rows @ x >= bounds``, for a QP that is already scaled and nudged."""

    def run() -> tuple[Floats, ...]:
        return quadprog.solve_qp(G, a, rows.T, bounds, equalities)

    try:
        result = watched(run, seconds) if rows.size > WATCHED_ENTRIES else run()
    except ValueError as error:
        raise QPError(f"quadprog: {error}") from error
    except TimeoutError as error:
        raise QPError(f"quadprog did not finish in {seconds:.3g} s") from error
    if not (np.isfinite(result[0]).all() and np.isfinite(result[4]).all()):
        raise QPError("quadprog overflowed")
    return result[0], np.maximum(result[4], 0.0)
