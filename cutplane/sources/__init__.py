"""Rows that are read a chunk at a time, from memory, from a memory map or through Dask."""

from cutplane.sources.in_memory import ArraySource
from cutplane.sources.lazy import lazy_source
from cutplane.sources.prediction import by_chunks, with_labels
from cutplane.sources.source import Chunk, MappedSource, Source, count_rows, each_chunk, is_lazy, joined, loaded

__all__ = [
    "ArraySource",
    "Chunk",
    "MappedSource",
    "Source",
    "by_chunks",
    "count_rows",
    "each_chunk",
    "is_lazy",
    "joined",
    "lazy_source",
    "loaded",
    "with_labels",
]
