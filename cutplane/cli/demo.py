"""Fit a real data set and a generated problem with 100 million constraints."""

import argparse
import time

from rich import box
from rich.console import Console
from rich.table import Table

from cutplane.arrays import Floats, Ints
from cutplane.datasets import make_ball, split_breast_cancer
from cutplane.estimators.polytope_solver import PolytopeSolver

FIGURES = ("constraints in all", "constraints used", "gap", "facets kept", "test error", "time")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The demo takes none."""


def run(arguments: argparse.Namespace) -> None:
    """Print one column of figures for each problem."""
    with Console(stderr=True).status("Compiling the solver, which happens once"):
        for features in (2, 5):
            PolytopeSolver(1e3).fit(*make_ball(1200, features))
    columns = {
        "breast cancer": _figures(PolytopeSolver(10, inner=1, prune="cover"), *split_breast_cancer()),
        "disc": _figures(PolytopeSolver(1e4, prune="cover"), *make_ball(20_000), *make_ball(20_000, seed=1)),
    }
    table = Table("", *columns, box=box.SIMPLE)
    for row in zip(FIGURES, *columns.values(), strict=True):
        table.add_row(*row)
    Console().print(table)


def _figures(model: PolytopeSolver, X: Floats, y: Ints, X_test: Floats, y_test: Ints) -> list[str]:
    started = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - started
    inner = (y == model.inner_class_).sum()
    return [
        f"{inner * (len(y) - inner):,}",
        f"{model.history_[-1].pairs:,}",
        f"{model.dual_gap_:.1e}",
        f"{model.polytope_.n_facets:,}",
        f"{1 - model.score(X_test, y_test):.2%}",
        f"{seconds:.2f} s",
    ]
