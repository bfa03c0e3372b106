"""How far the seed moves the result of a facet budget, whose search is local."""

from collections.abc import Iterator

from benchmarks.data import Split, binary
from benchmarks.harness import Options, Row
from cutplane import PolytopeSolver
from cutplane.datasets import make_ball

FACETS, C, SEEDS = 32, 10.0, 12


def run(options: Options) -> Iterator[Row]:
    """One fit for each seed, on magic, or on a ball if ``--data`` lacks it."""
    magic = binary(options, "magic")
    split = magic or Split.of(*make_ball(300 if options.quick else 10_000, 4))
    for seed in range(2 if options.quick else SEEDS):
        model = PolytopeSolver(C, n_facets=FACETS, inner=0, random_state=seed).fit(split.X, split.y)
        figures = {"objective": model.objective_, "error %": 100 * (1 - model.score(split.X_test, split.y_test))}
        yield {"problem": "magic" if magic else "ball", "seed": seed, "status": model.status_} | figures
