"""The time on each side of the solver's thresholds. A change of method should not show as a jump."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs

from benchmarks.harness import Options, Row, load_kernels, seconds
from cutplane import KernelPolytope, MulticlassSVM, PolytopeSolver, PolytopeUnion, SupportVectorClassifier
from cutplane.arrays import Floats, Ints
from cutplane.datasets import make_ball
from cutplane.solver.anneal import thresholds as anneal
from cutplane.solver.core import thresholds as whole
from cutplane.solver.groups import thresholds as groups
from cutplane.solver.pairs import thresholds as pairs
from cutplane.solver.search import thresholds as search
from cutplane.solver.search.kernels import TREE_FEATURES
from cutplane.solver.svm import thresholds as svm

SEEDS = 3  # problems at each size, since the rounds that one needs vary
Case = tuple[Any, Floats, Ints]


class Sweep(NamedTuple):
    """A family of problems along one size, and the last size before each change of method."""

    title: str
    case: Callable[[int, int], Case]  # from the size and a seed
    thresholds: list[int]


def _ball(rows: int, features: int, seed: int) -> tuple[Floats, Ints]:
    X, y = make_ball(rows, features, seed=seed)
    swapped = np.r_[np.flatnonzero(y == 0)[: rows // 100], np.flatnonzero(y)[: rows // 100]]  # the classes stay equal
    y[swapped] = 1 - y[swapped]
    return X, y


def _classes(count: int, features: int, seed: int) -> Case:
    X, y = make_blobs(30 * count, features, centers=count, cluster_std=8, random_state=seed)
    return MulticlassSVM(), X / 10, y


def _starts(per_row: int) -> list[int]:
    return [anneal.STARTS_WORK // (per_row * starts) for starts in range(anneal.MOST_STARTS, 1, -1)]


SWEEPS = [
    Sweep(
        "the paper's model, rows",
        lambda n, seed: (PolytopeSolver(100), *_ball(n, 2, seed)),
        [pairs.UNCOMPILED_ROWS, 4 * pairs.SHARD_ROWS - 1, 2 * search.TREE_POINTS - 2, pairs.THREADED_ENTRIES // 8],
    ),
    Sweep(
        "the paper's model, features",
        lambda d, seed: (PolytopeSolver(100), *_ball(4000, d, seed)),
        [TREE_FEATURES, pairs.SHARD_FEATURES, search.LOOP_FEATURES],
    ),
    Sweep(
        "8 facets, rows",
        lambda n, seed: (PolytopeSolver(n_facets=8), *_ball(n, 4, seed)),
        [
            whole.AUTO_WHOLE_VARIABLES - 45,
            groups.SPLITTING_WORK // 45,
            *_starts(9 * 20),
            groups.TALL_ROWS * 45,
            anneal.ANNEALED_ROWS,
            2 * groups.PILOT_ROWS,
        ],
    ),
    Sweep(
        "16 facets, features",
        lambda d, seed: (PolytopeSolver(1, n_facets=16), *_ball(1500, d, seed)),
        [groups.INTERIOR_VARIABLES // 17 - 1, anneal.WHITENED_FEATURES, math.isqrt(groups.SPLITTING_ENTRIES // 17)],
    ),
    Sweep(
        "a union, cells a class",
        lambda K, seed: (PolytopeUnion(n_facets=K), *_ball(3000, 8, seed)),
        [anneal.LISTED_GROUPS // 2, groups.INTERIOR_GROUPS // 2, groups.COMPILED_GROUPS - 1],
    ),
    Sweep(
        "MulticlassSVM, classes",
        lambda count, seed: _classes(count, 24, seed),
        [anneal.LISTED_GROUPS, groups.INTERIOR_VARIABLES // 25, groups.COMPILED_GROUPS],
    ),
    Sweep(
        "RBF machine, rows",
        lambda n, seed: (SupportVectorClassifier(10), *_ball(n, 6, seed)),
        [svm.QUADPROG_ROWS, svm.SMO_BLOCK, svm.STORED_ROWS],
    ),
    Sweep(
        "linear machine, features",
        lambda d, seed: (SupportVectorClassifier(0.1, kernel="linear"), *_ball(2000, d, seed)),
        [svm.LINEAR_FEATURES],
    ),
    Sweep("kernel polytope, rows", lambda n, seed: (KernelPolytope(100), *_ball(n, 2, seed)), [svm.EXACT_ROWS]),
]


def run(options: Options) -> Iterator[Row]:
    """Each threshold's ``jump`` is the time just past it over the time at it."""
    load_kernels()
    figure, panels = plt.subplots(3, 3, figsize=(11, 8), sharey=True, layout="constrained")
    for sweep, ax in zip(SWEEPS[: 1 if options.quick else None], panels.flat, strict=False):
        thresholds = sweep.thresholds[: 1 if options.quick else None]
        sizes = sorted({thresholds[0] // 2, *thresholds, *(size + 1 for size in thresholds), 3 * thresholds[-1] // 2})
        times = {size: _seconds(sweep, size) for size in sizes}
        ax.loglog(sizes, list(times.values()), "o-", markersize=3)
        ax.set_xlabel(sweep.title)
        ticks = [sizes[0], math.isqrt(sizes[0] * sizes[-1]), sizes[-1]]
        ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
        ax.tick_params(which="minor", labelbottom=False, labelleft=False)
        for size in thresholds:
            ax.axvline(size + 0.5, color="0.7", linewidth=0.8, zorder=0)
            yield {"sweep": sweep.title, "size": size, "seconds": times[size], "jump": times[size + 1] / times[size]}
    figure.supylabel("seconds")
    figure.savefig(options.out / "thresholds.png", dpi=90)


def _seconds(sweep: Sweep, size: int) -> float:
    cases = (sweep.case(size, seed) for seed in range(SEEDS))
    return float(np.median([seconds(model.fit, X, y) for model, X, y in cases]))
