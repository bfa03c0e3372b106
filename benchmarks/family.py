"""The classical machines beside LIBSVM, and the non-convex models beside their rivals."""

from collections.abc import Iterator
from typing import Any

from sklearn.datasets import make_friedman1, make_moons
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from benchmarks.data import Split, binary, raw
from benchmarks.harness import Options, Row, load_kernels, seconds
from cutplane import KernelPolytope, PolytopeUnion, SupportVectorClassifier, SupportVectorRegressor
from cutplane.datasets import make_ball


def run(options: Options) -> Iterator[Row]:
    """Generated problems stand in for the sets that ``--data`` lacks."""
    load_kernels()
    rows = 200 if options.quick else 5000
    split = binary(options, "grid_stability") or Split.of(*make_ball(2 * rows, 12, flipped=0.02))
    split = split._replace(X=split.X[:rows], y=split.y[:rows])
    for kernel in ("linear", "poly", "rbf"):
        yield _pair(f"{kernel} classifier", SupportVectorClassifier(kernel=kernel), SVC(kernel=kernel, coef0=1), split)
    X, y = (scale(part) for part in raw(options, "ccpp_regression") or make_friedman1(2 * rows, random_state=0))
    yield _pair("rbf regressor", SupportVectorRegressor(), SVR(), Split(X[:rows], y[:rows], X[rows:], y[rows:]))
    split = binary(options, "banana") or Split.of(*make_moons(rows, noise=0.3, random_state=0))
    yield _pair("one cell a row", PolytopeUnion(100), KNeighborsClassifier(1), split)
    yield _pair("16 cells a class", PolytopeUnion(10, n_facets=16), SVC(C=10), split)
    yield _pair("kernel polytope", KernelPolytope(100), SVC(C=10), split)
    letters = raw(options, "letter")
    if letters:
        yield _pair("16 cells a letter", PolytopeUnion(10, n_facets=16), SVC(C=10), Split.of(*letters))


def _pair(name: str, ours: Any, theirs: Any, split: Split) -> Row:
    times = [seconds(model.fit, split.X, split.y) for model in (ours, theirs)]
    losses = [100 * (1 - model.score(split.X_test, split.y_test)) for model in (ours, theirs)]  # 1 - R² for a regressor
    row = {"model": name, "rival": type(theirs).__name__, "rows": len(split.X), "status": ours.status_}
    return row | {"seconds": times[0], "/ rival": times[0] / times[1], "error %": losses[0], "rival's": losses[1]}
