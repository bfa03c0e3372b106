"""What every source of rows offers."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar

T = TypeVar("T")

FAN_IN = 8  # results that are combined at once


class Chunk(NamedTuple):
    """Some rows, as the source holds them. Nothing has been checked or converted, and there may be none."""

    number: int  # its place among the source's chunks
    X: Any  # a 2-D array of any type, a sparse matrix, or a pandas frame
    y: Any  # a 1-D array
    weights: Any  # the same, or None


class Source(Protocol):
    """Labelled rows that can be read again and again, a chunk at a time."""

    @property
    def template(self) -> Any:
        """X with no rows: an array or a frame that has its columns and their types."""

    @property
    def sizes(self) -> list[int] | None:
        """The rows in each chunk, if that is known without reading."""

    @property
    def n_chunks(self) -> int:
        """How many there are."""

    def reduce(self, task: Callable[[Chunk], T], combine: Callable[[list[T]], T]) -> T:
        """Read every chunk once, and give it to ``task`` where it lies.

        Results are combined in the order of their chunks, ``FAN_IN`` neighbours at a time and level by level, so the
        answer depends on the chunks alone. Few chunks and results are held at once. Both functions must pickle.
        """

    def load(self) -> tuple[Any, Any, Any]:
        """X, y and the weights, whole and in memory."""


def is_lazy(*things: Any) -> bool:
    """Whether any of these is a Dask collection."""
    kinds = map(type, things)
    return any(kind.__module__.startswith("dask") and hasattr(kind, "__dask_graph__") for kind in kinds)


def joined(lists: list[list[T]]) -> list[T]:
    """One after another: the way to combine the results of tasks that each give a list."""
    return [each for part in lists for each in part]


def count_rows(source: Source) -> int:
    """That takes a read, unless the sizes are known."""
    return source.reduce(_length, _total) if source.sizes is None else sum(source.sizes)


def _total(counts: list[int]) -> int:
    return sum(counts)


def _length(chunk: Chunk) -> int:
    return int(chunk.X.shape[0])
