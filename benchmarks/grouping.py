"""The ways to choose the groups of a facet budget, and the growth of a budgeted fit with its rows."""

from collections.abc import Iterator
from functools import partial

from benchmarks.data import Split, binary
from benchmarks.harness import Options, Row, isolated, seconds
from cutplane import PolytopeSolver, fit_path
from cutplane.datasets import make_ball

SETS = {"magic": 0, "grid_stability": 0, "letter": 1}  # with the inner label
FACETS, C = 8, 10.0
ROUTES = {
    "annealing": ("anneal", [C]),
    "k-means": ("kmeans", [C]),
    "greedy cuts": ("greedy", [C]),
    "survivors of C/100": ("kmeans", [C / 100, C]),
}


def run(options: Options) -> Iterator[Row]:
    """All at one C, so that their objectives compare."""
    tasks = {name: (split, inner) for name, inner in SETS.items() if (split := binary(options, name))}
    for name, task in (tasks or {"ball": (Split.of(*make_ball(300 if options.quick else 10_000, 4)), 0)}).items():
        for route in ROUTES:
            yield {"problem": name, "groups": route} | _fit(*task, route)
    for rows in (1000,) if options.quick else (10**5, 10**6):
        yield {"problem": f"ball, {rows:,} rows", "groups": "annealing"} | isolated(partial(_ball, rows), 900, False)


def _ball(rows: int) -> Row:
    return _fit(Split(*make_ball(rows, 4, flipped=0.02), *make_ball(10_000, 4, flipped=0.02, seed=1)), 0, "annealing")


def _fit(split: Split, inner: int, route: str) -> Row:
    (init, Cs), steps = ROUTES[route], []
    solver = PolytopeSolver(n_facets=FACETS, inner=inner, init=init)
    elapsed = seconds(lambda: steps.extend(fit_path(solver, split.X, split.y, Cs)))
    model = steps[-1]
    figures = {"facets": model.polytope_.n_facets, "error %": 100 * (1 - model.score(split.X_test, split.y_test))}
    return {"status": model.status_, "seconds": elapsed, "objective": model.objective_} | figures
