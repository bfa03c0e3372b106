"""Timing, and running a measurement in a process of its own."""

import multiprocessing
import resource
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from cutplane import LiftedPolytope, PolytopeSolver, PolytopeUnion, SupportVectorClassifier
from cutplane.datasets import make_ball

Row = dict[str, Any]


class Options(NamedTuple):
    """The command line's choices."""

    quick: bool
    data: Path | None
    limit: float
    out: Path


def seconds(action: Callable[..., object], *arguments: Any, repeats: int = 1) -> float:
    """The least wall time of ``action(*arguments)``."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):  # the tables report each status
            action(*arguments)
        times.append(time.perf_counter() - started)
    return min(times)


def load_kernels() -> None:
    """Compile, or load from the cache, so that no measurement pays for it."""
    for features in (2, 5):
        PolytopeSolver(1e3).fit(*make_ball(2400, features))
    PolytopeSolver(n_facets=16).fit(*make_ball(3000, 60))
    PolytopeSolver(n_facets=4).fit(*make_ball(2000))
    LiftedPolytope().fit(*make_ball(300))
    PolytopeUnion().fit(*make_ball(200))
    SupportVectorClassifier().fit(*make_ball(300))


def isolated(task: Callable[[], Row], limit: float, compiled: bool = True) -> Row:
    """The task's row and its process's peak memory; or, as the status, why there is none."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.harness"])
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=partial(_child, task, compiled, sender))
    process.start()
    sender.close()
    try:
        receiver.recv()  # the clock starts once the child is ready
        return receiver.recv() if receiver.poll(limit) else {"status": f"over {limit:g} s"}
    except EOFError:
        return {"status": "crashed"}
    finally:
        process.kill()
        process.join()


def _child(task: Callable[[], Row], compiled: bool, sender: Connection) -> None:
    if compiled:
        load_kernels()
    sender.send(None)
    row = task()
    unit = 2**20 if sys.platform == "darwin" else 2**10
    sender.send(row | {"peak MiB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // unit})
