"""Time and memory against the number of outer rows, and the gap against time."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from benchmarks.harness import Options, Row, isolated, seconds
from cutplane import PolytopeSolver
from cutplane.arrays import Floats
from cutplane.datasets import make_ball

PROBLEMS = {"clean": (0.0, 1e4, 6), "2% flipped": (0.02, 100.0, 5)}  # flipped share, C, and the largest power of ten
LIMIT = 900.0


def run(options: Options) -> list[Row]:
    """Discs in 2-D, with as many inner rows as outer ones."""
    rows = [
        {"problem": name, "outer rows": 10**power} | isolated(partial(_fit, 10**power, flipped, C), LIMIT)
        for name, (flipped, C, largest) in PROBLEMS.items()
        for power in ((2, 3) if options.quick else range(3, largest + 1))
    ]
    figure, (times, memory, gaps) = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
    for name, part in pd.DataFrame(rows).dropna().groupby("problem"):
        times.loglog(part["outer rows"], part["seconds"], "o-", label=name)
        memory.loglog(part["outer rows"], part["peak MiB"], "o-")
        gaps.semilogy(
            *np.transpose(part["gaps"].iloc[-1]), ".-", label=f"{name}, {part['outer rows'].max():,} outer rows"
        )
    times.set(xlabel="outer rows", ylabel="seconds")
    memory.set(xlabel="outer rows", ylabel="peak MiB")
    gaps.set(xlabel="seconds", ylabel="gap")
    times.legend()
    gaps.legend()
    figure.savefig(options.out / "scaling.png")
    return [{key: value for key, value in row.items() if key != "gaps"} for row in rows]


def _fit(outer_rows: int, flipped: float, C: float) -> Row:
    X, y = make_ball(2 * outer_rows, flipped=flipped)
    model = PolytopeSolver(C)
    elapsed = seconds(model.fit, X, y)
    return {
        "status": model.status_,
        "seconds": elapsed,
        "/ one pass": elapsed / one_pass(X[y == 1], X[y == 0]),
        "rounds": model.n_iter_,
        "constraints held": max(state.pairs for state in model.history_),
        "gaps": [(state.seconds, state.gap) for state in model.history_],
    }


def one_pass(outer: Floats, inner: Floats) -> float:
    """The time NumPy takes to evaluate every constraint once in cache-sized blocks, scaled up from 2,048 facets."""
    facets, points = np.c_[outer, np.ones(len(outer))][:2048], np.vstack([inner.T, np.ones(len(inner))])

    def evaluate() -> None:
        for block in np.array_split(facets, -(-len(facets) // 256)):
            for first in range(0, len(inner), 1024):
                (block @ points[:, first : first + 1024]).max(axis=1)

    return seconds(evaluate, repeats=2) * len(outer) / len(facets)
