"""The ways to choose the groups of a facet budget, and the growth of annealed fits with their rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.data import Split, binaries
from benchmarks.harness import Options, Row, isolated, seconds
from cutplane import LiftedPolytope, PolytopeSolver, fit_path
from cutplane.datasets import make_ball

SETS = {"magic": 0, "grid_stability": 0, "letter": 1}  # with the inner label
FACETS, C = 8, 10.0
GROWING = {"8 facets": (PolytopeSolver(n_facets=8), 4), "31 terms": (LiftedPolytope(n_terms=31), 10)}  # with features
ROUTES = {
    "annealing": ("anneal", [C]),
    "k-means": ("kmeans", [C]),
    "greedy cuts": ("greedy", [C]),
    "survivors of C/100": ("kmeans", [C / 100, C]),
}


def run(options: Options) -> Iterator[Row]:
    """All at one C, so that their objectives compare."""
    tasks = {name: (split, SETS[name]) for name, split in binaries(options, SETS).items()}
    for name, task in (tasks or {"ball": (Split.of(*make_ball(300 if options.quick else 10_000, 4)), 0)}).items():
        for route in ROUTES:
            yield {"problem": name, "groups": route} | _fit(*task, route)
    for rows in (1000,) if options.quick else (10**5, 10**6):
        for name, (model, features) in GROWING.items():
            yield {"problem": f"{name}, {rows:,} x {features}"} | isolated(partial(_ball, model, rows, features), 900)


def _ball(model: Any, rows: int, features: int) -> Row:
    seconds(model.fit, *make_ball(2000, features))  # so that its kernels are loaded
    elapsed = seconds(model.fit, *make_ball(rows, features, flipped=0.02))
    error = 1 - model.score(*make_ball(10_000, features, flipped=0.02, seed=1))
    return {"status": model.status_, "seconds": elapsed, "objective": model.objective_, "error %": 100 * error}


def _fit(split: Split, inner: int, route: str) -> Row:
    (init, Cs), steps = ROUTES[route], []
    solver = PolytopeSolver(n_facets=FACETS, inner=inner, init=init)
    elapsed = seconds(lambda: steps.extend(fit_path(solver, split.X, split.y, Cs)))
    model = steps[-1]
    figures = {"facets": model.polytope_.n_facets, "error %": 100 * (1 - model.score(split.X_test, split.y_test))}
    return {"status": model.status_, "seconds": elapsed, "objective": model.objective_} | figures
