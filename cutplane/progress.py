"""Progress bars and notices, on standard error."""

import itertools
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

NEARLY_FULL = 0.97  # until its work has really ended
Move = Callable[..., None]  # it takes the share that is done, and perhaps new words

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
def bar(shown: bool, text: str) -> Iterator[Move]:
    """One that only moves forwards, and pulses until it first does. It needs a terminal or a notebook."""
    if not shown:
        yield _stay
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield _stay
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()
    stages = _STAGES.get()  # read here, since another thread may report
    with Progress(*columns, console=console, redirect_stdout=False) as progress:
        task = progress.add_task(": ".join([*stages, text]), total=None)

        def move(share: float, text: str = text) -> None:
            completed = max(progress.tasks[0].completed, min(share, NEARLY_FULL))
            progress.update(task, description=": ".join([*stages, text]), total=1.0, completed=completed)

        yield move
        progress.update(task, total=1.0, completed=1.0)


def _stay(share: float, text: str = "") -> None:
    return None


@contextmanager
def gap_bar(shown: bool, tol: float) -> Iterator[Callable[..., None]]:
    """A reporter for the solver's rounds. Each region fills its part of the bar as its gap falls, on a log scale."""
    shares: dict[int, float] = {}
    with bar(shown, "starting") as move:

        def report(state: Any, part: tuple[int, int] = (0, 1)) -> None:
            place, count = part
            shares[place] = math.log(max(state.gap, tol)) / math.log(tol)
            text = f"round {state.number}  gap {state.gap:.1e}  {state.pairs:,} constraints"
            move(sum(shares.copy().values()) / count, text)

        yield report


@contextmanager
def counting_bar(total: int, shown: bool, text: str) -> Iterator[Callable[[Any], Any]]:
    """A function that passes its argument on, and moves a bar by one."""
    counts = itertools.count(1)
    with bar(shown, text) as move:

        def count(result: Any) -> Any:
            move(next(counts) / max(total, 1))
            return result

        yield count
