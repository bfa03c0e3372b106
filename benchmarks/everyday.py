"""What people run first, and the sizes at which a method is most likely to be slow, each beside its rival."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from benchmarks.data import Split, binaries, binary, raw
from benchmarks.harness import Options, Row, load_kernels, seconds
from benchmarks.scaling import one_pass
from cutplane import MulticlassSVM, Polytope, PolytopeSolver, PolytopeSolverCV, PolytopeUnion, SupportVectorClassifier
from cutplane.arrays import Floats, Ints
from cutplane.datasets import make_ball

TUNED_SETS = ("grid_stability", "letter", "htru2", "mammography")
SAMPLED_SETS = ("banana", "magic", "occupancy", "ringnorm", "shuttle")
SAMPLED_ROWS = 5000
W = 22  # a small class that lies well apart
CALLS = 2000  # of contains, to time


def run(options: Options) -> Iterator[Row]:
    """A generated problem stands in for the sets that ``--data`` lacks."""
    load_kernels()
    rows = 200 if options.quick else 4000
    stand_in = Split.of(*make_ball(rows, 10, flipped=0.05))
    splits = binaries(options, TUNED_SETS)
    for name, split in (splits or {"ball": stand_in}).items():
        search = GridSearchCV(SVC(), {"C": [1, 10, 100]}, cv=3)
        yield _beside(f"{name}, tuning 8 facets", PolytopeSolverCV(n_facets=8), *split[:2], search)
    for name, split in binaries(options, SAMPLED_SETS).items():
        few = np.random.default_rng(0).permutation(len(split.y))[:SAMPLED_ROWS]
        search = GridSearchCV(SVC(), {"C": [1, 10, 100]}, cv=3)
        problem = f"{len(few):,} rows of {name}, tuning 8 facets"
        yield _beside(problem, PolytopeSolverCV(n_facets=8), split.X[few], split.y[few], search)
    letters = raw(options, "letter")
    if letters:
        X, y, *_ = Split.of(*letters)
        yield _beside("26 letters, 8 facets a class", PolytopeSolver(10, n_facets=8), X, y)
        yield _beside("26 letters, a union of 16", PolytopeUnion(10, n_facets=16), X, y)
        X, y = X[:8000], y[:8000]
        yield _beside(f"the paper's model, the letter W in {len(y):,} rows", PolytopeSolver(100), X, 1 * (y != W))
    for features in (60,) if options.quick else (60, 140, 300):
        X, y = make_ball(rows, features, flipped=0.02)
        yield _beside(f"16 facets, {rows:,} x {features}", PolytopeSolver(1, n_facets=16), X, y)
    if not options.quick:
        X, y = make_blobs(5000, 25, centers=100, cluster_std=8, random_state=0)
        yield _beside("MulticlassSVM, 100 classes, 5,000 x 25", MulticlassSVM(1), X / 10, y)
    magic = binary(options, "magic")
    name = "magic" if magic else "ball"
    X, y, *_ = magic or stand_in
    yield _beside(f"{name}, 200 facets", PolytopeSolver(10, n_facets=200), X, y)
    yield _beside(f"{name}, RBF machine", SupportVectorClassifier(100), X, y)
    yield _beside(f"{name}, linear machine", SupportVectorClassifier(kernel="linear"), X, y, SVC(kernel="linear"))
    X, y = make_ball(rows if options.quick else 50_000, 20)
    model = PolytopeSolver(100)
    yield _row(
        f"the paper's model, {len(X):,} x 20",
        "one NumPy pass",
        seconds(model.fit, X, y),
        one_pass(X[y == 1], X[y == 0]),
        model,
    )
    yield _one_row()


def _beside(problem: str, model: Any, X: Floats, y: Ints, rival: Any = None) -> Row:
    rival = rival or SVC(C=100)
    name = "a grid search of SVC" if isinstance(rival, GridSearchCV) else repr(rival)
    return _row(problem, name, seconds(model.fit, X, y), seconds(rival.fit, X, y), model)


def _row(problem: str, rival: str, ours: float, theirs: float, model: Any = None) -> Row:
    status = getattr(model, "status_", "")
    return {"problem": problem, "rival": rival, "status": status, "seconds": ours, "ratio": ours / theirs}


def _one_row() -> Row:
    A, b = np.random.default_rng(0).normal(size=(8, 10)), np.ones(8)
    region = Polytope(A, b)
    x = np.zeros((1, 10))
    ours = seconds(lambda: [region.contains(x) for _ in range(CALLS)], repeats=5)
    theirs = seconds(lambda: [(x @ A.T <= b).all(axis=1) for _ in range(CALLS)], repeats=5)
    return _row("contains, one row", "NumPy", ours / CALLS, theirs / CALLS)
