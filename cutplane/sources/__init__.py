"""Rows that are read a chunk at a time, from memory, from a memory map or through Dask."""

from cutplane.sources.in_memory import ArraySource
from cutplane.sources.lazy import is_lazy, lazy_source
from cutplane.sources.prediction import by_chunks
from cutplane.sources.source import Chunk, Source, count_rows

__all__ = ["ArraySource", "Chunk", "Source", "by_chunks", "count_rows", "is_lazy", "lazy_source"]
