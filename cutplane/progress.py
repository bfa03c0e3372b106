"""Progress bars and notices, on standard error."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_STAGES: ContextVar[tuple[str, ...]] = ContextVar("stages", default=())


@cache
def say_compiling() -> None:
    """Explain the wait, once in a process, and only to a person at a terminal."""
    from rich.console import Console

    if Console(stderr=True).is_terminal:
        print("cutplane: compiling, once. The result is kept for later fits.", file=sys.stderr, flush=True)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """The bars that start within this block begin with its name."""
    token = _STAGES.set((*_STAGES.get(), name))
    try:
        yield
    finally:
        _STAGES.reset(token)


@contextmanager
def gap_bar(shown: bool, tol: float) -> Iterator[Callable[[Any], None]]:
    """A reporter for the solver's rounds. The bar fills as the gap falls from 1 to ``tol``, on a log scale."""
    if not shown:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    stages = _STAGES.get()  # read here, since another thread may report
    with Progress("{task.description}", BarColumn(20), TimeElapsedColumn(), console=Console(stderr=True)) as bar:
        task = bar.add_task(": ".join([*stages, "starting"]), total=1.0)

        def report(state: Any) -> None:
            text = f"round {state.number}  gap {state.gap:.1e}  {state.pairs:,} constraints"
            share = math.log(max(state.gap, tol)) / math.log(tol)
            bar.update(task, description=": ".join([*stages, text]), completed=share)

        yield report


@contextmanager
def counting_bar(total: int, shown: bool, description: str) -> Iterator[Callable[[Any], Any]]:
    """A function that passes its argument on, and moves a bar by one."""
    if not shown:
        yield lambda result: result
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task(": ".join([*_STAGES.get(), description]), total=total)

        def count(result: Any) -> Any:
            bar.advance(task)
            return result

        yield count
