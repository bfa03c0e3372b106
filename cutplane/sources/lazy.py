"""The way in to Dask, which is imported only for input that already comes from it."""

from typing import Any

from cutplane.sources.source import Source


def lazy_source(X: Any, y: Any, weights: Any = None, groups: Any = None) -> Source:
    """A source over Dask collections, some of which may be arrays in memory instead."""
    from cutplane.sources.dask_source import DaskSource

    return DaskSource(X, y, weights, groups)
