"""Millions of rows beside LightGBM: in memory, and on one and two worker processes."""

from collections.abc import Iterator
from typing import Any

import dask
import dask.array as da
import lightgbm
import numpy as np
from distributed import Client, wait

from benchmarks.data import raw
from benchmarks.harness import Options, Row, seconds
from cutplane import PolytopeSolver
from cutplane.arrays import Floats, Ints

CHUNK = 250_000
MEDIAN_SQUARE = 3.357  # of the length of four normal features
FLIPPED = 0.02
JITTER = 0.05


def run(options: Options) -> list[Row]:
    """Each fit is tested on a twenty-fifth as many other rows."""
    rows = 5000 if options.quick else 5_000_000
    if not options.quick:
        PolytopeSolver(1, n_facets=8).fit(*noisy_ball(2 * CHUNK))  # compile first
    results = []
    for name, facets, X, y in _problems(options, rows + rows // 25):
        models = PolytopeSolver(1, n_facets=facets), lightgbm.LGBMClassifier(verbose=-1)
        results.append({"set": name, "facets": facets} | _compared(*models, X[:rows], y[:rows], X[rows:], y[rows:]))
    for workers in () if options.quick else (1, 2):
        results.append({"set": f"ball, {workers} workers", "facets": 8} | _on_workers(workers, rows))
    return results


def noisy_ball(rows: int, seed: int = 0) -> tuple[Floats, Ints]:
    """Four normal features. The half nearest the centre is inner, and some labels are flipped."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    outer = np.einsum("ij,ij->i", X, X) > MEDIAN_SQUARE
    return X, 1 * (outer ^ (rng.random(rows) < FLIPPED))


def lazy_ball(rows: int, make: Any = noisy_ball) -> tuple[Any, Any]:
    """The same, made again a chunk at a time whenever it is read."""
    size = min(rows, CHUNK)
    chunks = [dask.delayed(make, nout=2)(size, seed + 1) for seed in range(rows // size)]
    X = da.concatenate([da.from_delayed(chunk[0], (size, 4), float) for chunk in chunks])
    y = da.concatenate([da.from_delayed(chunk[1], (size,), int) for chunk in chunks])
    return X, y


def _problems(options: Options, rows: int) -> Iterator[tuple[str, int, Floats, Ints]]:
    yield "ball", 8, *noisy_ball(rows)
    yield "ball", 64, *noisy_ball(rows)
    rng = np.random.default_rng(0)
    for name in ("magic", "htru2"):
        found = raw(options, name)
        if found is not None:
            X, y = found
            picks = rng.integers(len(X), size=rows)
            X = ((X - X.mean(axis=0)) / X.std(axis=0))[picks]
            yield name, 8, X + rng.normal(0, JITTER, X.shape), 1 * (y != np.bincount(y).argmax())[picks]


def _on_workers(workers: int, rows: int) -> Row:
    """Each has one thread, and holds its share of the rows."""
    with Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        PolytopeSolver(1, n_facets=8).fit(*lazy_ball(4 * CHUNK))  # the workers load the kernels
        X, y = dask.persist(*lazy_ball(rows))
        wait([X, y])
        models = PolytopeSolver(1, n_facets=8), lightgbm.DaskLGBMClassifier(verbose=-1)
        return _compared(*models, X, y, *noisy_ball(rows // 25))


def _compared(ours: Any, theirs: Any, X: Any, y: Any, X_test: Floats, y_test: Ints) -> Row:
    our_time = seconds(ours.fit, X, y)
    their_time = seconds(theirs.fit, X, y)
    trees = theirs.to_local() if isinstance(theirs, lightgbm.DaskLGBMClassifier) else theirs
    return {
        "status": ours.status_,
        "seconds": our_time,
        "LightGBM s": their_time,
        "ratio": our_time / their_time,
        "error %": 100 * (1 - ours.score(X_test, y_test)),
        "LightGBM error %": 100 * (1 - trees.score(X_test, y_test)),
    }
