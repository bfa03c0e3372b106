"""Answers for many rows, a chunk at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cutplane.sources import rows
from cutplane.sources.lazy import lazy_source
from cutplane.sources.source import Chunk, T, is_lazy, joined

FEW_ENTRIES = rows.CHUNK_ENTRIES  # a copy of so few costs no more than a chunk does


def by_chunks(function: Callable[[Any], T], X: Any) -> list[T]:
    """``function`` of each chunk of long or lazy input, or of all of any other. It must treat each row alone.

    An error comes from one chunk, and any count or row number in it is that chunk's.
    """
    if is_lazy(X):
        return _lazily(function, X)
    if isinstance(X, (np.ndarray, pd.DataFrame)) and X.size > FEW_ENTRIES and X.ndim == 2:
        return _in_memory(function, X)
    return [function(X)]


def with_labels(function: Callable[[Any, Any], T], X: Any, y: Any) -> list[T]:
    """``function(X, y)`` for each chunk of lazy input, or for all of any other. ``y`` may be None.

    A shuffle gives its rows in another order each time, so X and y come from one computation.
    """
    if not is_lazy(X, y):
        return [function(X, y)]
    return lazy_source(X, y).reduce(partial(_on_chunk, function), joined)


def _on_chunk(function: Callable[[Any, Any], T], chunk: Chunk) -> list[T]:
    return [function(chunk.X, chunk.y)]


def _in_memory(function: Callable[[Any], Any], X: Any) -> Any:
    step = rows.rows_per_chunk(X)
    answers = []
    for start in range(0, len(X), step):
        chunk = rows.cut(X, start, start + step)
        answers.append(_answer(function, chunk, f"rows {start:,} to {start + len(chunk) - 1:,}"))
    return answers


def _lazily(function: Callable[[Any], Any], X: Any) -> Any:
    from cutplane.sources import dask_graphs

    rows.check_table(X)
    blocks = dask_graphs.blocks_of(X)
    answers = dask_graphs.map_blocks(
        partial(_block_answer, function, getattr(X, "columns", None)), blocks.graph, blocks.keys
    )
    answers = [answer for answer in answers if answer is not None]
    return answers or [function(X.compute())]


def _block_answer(function: Callable[[Any], Any], columns: Any, number: int, block: Any) -> Any:
    return _answer(function, rows.in_order(block, columns, number), f"chunk {number}") if block.shape[0] else None


def _answer(function: Callable[[Any], Any], chunk: Any, where: str) -> Any:
    try:
        return function(chunk)
    except (ValueError, TypeError) as error:
        error.add_note(f"This is about {where} of X. Any count or row number above is within that part.")
        raise
