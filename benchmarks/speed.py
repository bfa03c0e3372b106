"""Fit times on real data, as ratios to an RBF SVM on the same rows, and the cost of a path."""

import numpy as np
from sklearn.svm import SVC

from benchmarks.data import Split, binaries
from benchmarks.harness import Options, Row, load_kernels, seconds
from cutplane import PolytopeSolver, fit_path
from cutplane.datasets import make_ball

TASKS = {"magic": (0, 30.0), "skin": (1, 1000.0), "shuttle": (0, 1.0)}  # the inner label, and C


def run(options: Options) -> list[Row]:
    """Without ``--data``, a generated problem stands in."""
    load_kernels()
    tasks = {name: (split, *TASKS[name]) for name, split in binaries(options, TASKS).items()}
    tasks = tasks or {"ball": (Split.of(*make_ball(600 if options.quick else 20_000, 10, flipped=0.05)), 0, 30.0)}
    rows = []
    for name, (split, inner, C) in tasks.items():
        model = PolytopeSolver(C, inner=inner)
        ours, theirs = (seconds(each.fit, split.X, split.y, repeats=2) for each in (model, SVC(C=100)))
        rows.append(_row(f"{name}, C={C:g}", "SVC(C=100)", ours, theirs, model.status_))
    name, (split, inner, _) = next(iter(tasks.items()))
    last, steps = PolytopeSolver(1000, inner=inner), []
    path = seconds(lambda: steps.extend(fit_path(last, split.X, split.y, np.logspace(-1, 3, 9))))
    status = "/".join(sorted({step.status_ for step in steps}))
    return [*rows, _row(f"{name}, 9 values of C", "its last fit", path, seconds(last.fit, split.X, split.y), status)]


def _row(problem: str, rival: str, ours: float, theirs: float, status: str) -> Row:
    return {
        "problem": problem,
        "rival": rival,
        "status": status,
        "seconds": ours,
        "theirs": theirs,
        "ratio": ours / theirs,
    }
