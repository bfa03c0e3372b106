"""Few and many features, and lopsided classes: no regime may fall off a cliff."""

from collections.abc import Iterator

import numpy as np
from sklearn.svm import SVC

from benchmarks.data import raw
from benchmarks.harness import Options, Row, load_kernels, seconds
from cutplane import PolytopeSolver
from cutplane.arrays import Floats, Ints
from cutplane.datasets import make_ball


def run(options: Options) -> Iterator[Row]:
    """Each beside an RBF SVM on the same rows."""
    load_kernels()
    for name, X, y, C in _problems(options):
        model = PolytopeSolver(C, time_limit=300)
        ours, theirs = seconds(model.fit, X, y), seconds(SVC(C=100).fit, X, y)
        sizes = {"problem": name, "features": X.shape[1], "outer": int(y.sum()), "inner": int((y == 0).sum()), "C": C}
        yield sizes | {"status": model.status_, "rounds": model.n_iter_, "seconds": ours, "/ SVC": ours / theirs}


def _problems(options: Options) -> Iterator[tuple[str, Floats, Ints, float]]:
    rows = 200 if options.quick else 10_000
    for features in (2, 10, 100):
        yield "ball", *make_ball(rows, features, flipped=0.02), 100.0
    yield "mostly outer", *make_ball(10 * rows, inner_share=0.01), 1e6
    yield "mostly inner", *make_ball(10 * rows, inner_share=0.99), 1e4
    fashion = raw(options, "fashion_mnist")
    if fashion:
        pixels, labels = fashion
        yield "Fashion-MNIST", pixels[:rows] / 255, (labels[:rows] != 0).astype(np.int64), 10.0
