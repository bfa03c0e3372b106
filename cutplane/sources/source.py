"""What every source of rows offers."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from cutplane.sources import rows

T = TypeVar("T")

FAN_IN = 8  # results that are combined at once


class Chunk(NamedTuple):
    """Some rows, as the source holds them. Nothing has been checked or converted, and there may be none."""

    number: int  # its place among the source's chunks
    X: Any  # a 2-D array of any type, a sparse matrix, or a pandas frame
    y: Any  # a 1-D array or a Categorical
    weights: Any = None  # a 1-D array
    origins: Any = None  # an array or a frame that says where each row comes from, such as its group

    def take(self, places: Any) -> "Chunk":
        """A copy of these rows."""
        parts = (None if part is None else rows.picked(part, places) for part in self[1:])
        return Chunk(self.number, *parts)

    @classmethod
    def stacked(cls, chunks: "list[Chunk]") -> "Chunk":
        """One below another."""
        numbers, *parts = zip(*chunks, strict=True)
        rows.check_alike(parts[1])
        wholes = (None if pieces[0] is None else rows.stacked(pieces) for pieces in parts)
        return cls(numbers[0], *wholes)


@runtime_checkable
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


class MappedSource(NamedTuple):
    """Another source, with a function applied to each chunk as it is read."""

    source: Any
    function: Callable[[Chunk], Chunk]  # it must pickle
    template: Any
    sizes: list[int] | None = None

    @property
    def n_chunks(self) -> int:
        """See :attr:`Source.n_chunks`."""
        return int(self.source.n_chunks)

    def reduce(self, task: Callable[[Chunk], T], combine: Callable[[list[T]], T]) -> T:
        """See :meth:`Source.reduce`."""
        return self.source.reduce(partial(_in_turn, self.function, task), combine)


def _in_turn(first: Callable[[Chunk], Chunk], second: Callable[[Chunk], T], chunk: Chunk) -> T:
    return second(first(chunk))


def is_lazy(*things: Any) -> bool:
    """Whether any of these is a Dask collection."""
    kinds = map(type, things)
    return any(kind.__module__.startswith("dask") and hasattr(kind, "__dask_graph__") for kind in kinds)


def joined(lists: list[list[T]]) -> list[T]:
    """One after another: the way to combine the results of tasks that each give a list."""
    return [each for part in lists for each in part]


def each_chunk(source: Source, task: Callable[[Chunk], T]) -> list[T]:
    """The result for each chunk that has rows."""
    return source.reduce(partial(_listed, task), joined)


def _listed(task: Callable[[Chunk], T], chunk: Chunk) -> list[T]:
    return [task(chunk)] if chunk.X.shape[0] else []


def loaded(source: Source) -> Chunk:
    """All the rows, in memory."""
    chunks = each_chunk(source, Chunk._make)
    return Chunk.stacked(chunks or [Chunk(0, source.template, rows.flat([]))])


def count_rows(source: Source) -> int:
    """That takes a read, unless the sizes are known."""
    return sum(each_chunk(source, _length) if source.sizes is None else source.sizes)


def _length(chunk: Chunk) -> int:
    return int(chunk.X.shape[0])
