"""One fit of a billion generated rows, through Dask's threads."""

from functools import partial

from benchmarks.harness import Options, Row, isolated, seconds
from benchmarks.streaming import CHUNK, lazy_ball, noisy_ball
from cutplane import PolytopeSolver
from cutplane.arrays import Floats, Ints

LIMIT = 3600.0


def run(options: Options) -> list[Row]:
    """The time includes making the rows again for every read."""
    return [isolated(partial(_fit, 5000 if options.quick else 10**9), LIMIT, compiled=False)]


def _fit(rows: int) -> Row:
    PolytopeSolver(1, n_facets=8).fit(*lazy_ball(min(rows, 4 * CHUNK)))  # compile first
    made = []

    def make(size: int, seed: int) -> tuple[Floats, Ints]:
        made.append(size)
        return noisy_ball(size, seed)

    model = PolytopeSolver(1, n_facets=8)
    elapsed = seconds(model.fit, *lazy_ball(rows, make))
    return {
        "rows": rows,
        "status": model.status_,
        "gap": model.dual_gap_,
        "seconds": elapsed,
        "reads": sum(made) / rows,
        "error %": 100 * (1 - model.score(*noisy_ball(min(rows, CHUNK)))),
    }
