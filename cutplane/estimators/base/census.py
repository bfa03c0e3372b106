"""The first pass over a source: it checks every value, and draws a sample that stands for all the rows."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.utils import check_array

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.inputs import LARGEST_VALUE, check_magnitude
from cutplane.schema.features import Extent
from cutplane.solver.limits import MOST_GROUPS
from cutplane.solver.stream import thresholds
from cutplane.solver.stream.hashing import own_floats, row_hashes
from cutplane.sources import Chunk, Source
from cutplane.sources.rows import check_alike, cut, rows_per_chunk

SURPLUS = 1.5  # the chunks together offer this many samples, since they need not hold the classes evenly
FEWEST_OFFERED = 2000  # by a chunk, which may hold all of a rare class
WORD = 2**64


class Part(NamedTuple):
    """Some rows of a chunk, as numbers."""

    X: Floats  # a copy
    labels: Any  # the distinct ones
    codes: Ints  # each row's place among those, or -1 for a gap
    weights: Floats

    def checksum(self) -> int:
        """It does not depend on the order of the rows, and adds up over parts, modulo ``WORD``."""
        label_hashes = np.append(pd.util.hash_array(self.labels), np.uint64(0))
        seeds = label_hashes[self.codes] ^ self.weights.view(np.uint64)
        return int(row_hashes(self.X, seeds).sum())

    def weighty(self) -> "Part":
        """Without the rows of weight zero."""
        used = self.weights > 0
        return self if used.all() else Part(self.X[used], self.labels, self.codes[used], self.weights[used])


class Census(NamedTuple):
    """Of some chunks. The sample is in their order, and each class in it has that class's whole weight."""

    rows: int
    checksum: int
    extent: Extent  # of the rows that have weight
    X: Floats
    y: Any
    weights: Floats


def parts_of(chunk: Chunk) -> Iterator[Part]:
    """Each of a bounded size."""
    step = rows_per_chunk(chunk.X)
    if sp.issparse(chunk.X):
        step = min(step, rows_per_chunk(np.empty((0, chunk.X.shape[1]))))
    for start in range(0, len(chunk.y), step):
        rows = slice(start, start + step)
        codes, labels = pd.factorize(chunk.y[rows])
        weights = np.ones(len(codes)) if chunk.weights is None else np.array(chunk.weights[rows], dtype=np.float64)
        yield Part(_numbers(cut(chunk.X, start, start + step)), labels, codes, weights)


def take_census(source: Source, names: Any, seed: int) -> Census:
    """Read every row once. ``names`` are the columns', or None."""
    size = min(thresholds.SAMPLE_ROWS, thresholds.SAMPLE_ENTRIES // source.template.shape[1])
    rows = None if source.sizes is None else sum(source.sizes)
    taker = _Taker(names, seed, size, rows, source.n_chunks)
    census = source.reduce(taker.of_chunk, taker.combined)
    if census is None:
        raise ValueError("X has no rows.")
    if not len(census.y):
        raise ValueError("Every sample_weight is zero, so there are no rows to fit.")
    return census


class _Taker(NamedTuple):
    names: Any
    seed: int
    size: int  # of the sample
    rows: int | None  # in all, if that is known
    chunks: int

    def of_chunk(self, chunk: Chunk) -> Census | None:
        rng = np.random.default_rng([self.seed, chunk.number])
        census = None
        for part in parts_of(chunk):
            _check(part, self.names, chunk.number)
            share = len(part.X) / self.rows if self.rows else len(part.X) / len(chunk.y) / self.chunks
            offered = min(self.size, max(FEWEST_OFFERED, math.ceil(SURPLUS * share * self.size)))
            X, labels, codes, weights = part.weighty()
            kept, weights = _thinned(codes, weights, offered, rng)
            extent = Extent(X.min(axis=0, initial=np.inf), X.max(axis=0, initial=-np.inf))
            own = Census(len(part.X), part.checksum(), extent, X[kept], labels[codes[kept]], weights)
            census = self.combined([census, own])
        return census

    def combined(self, parts: list[Census | None]) -> Census | None:
        present = [part for part in parts if part is not None]
        if len(present) <= 1:
            return present[0] if present else None
        counts, checksums, extents, *sample = zip(*present, strict=True)
        check_alike(sample[1])
        X, y, weights = map(np.concatenate, sample)
        rng = np.random.default_rng([self.seed, sum(counts), len(y)])
        kept, weights = _thinned(pd.factorize(y)[0], weights, self.size, rng)
        lows, highs = zip(*extents, strict=True)
        extent = Extent(np.min(lows, axis=0), np.max(highs, axis=0))
        return Census(sum(counts), sum(checksums) % WORD, extent, X[kept], y[kept], weights)


def _thinned(codes: Ints, weights: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """At most about ``size`` rows, shared evenly among the classes, and the weights that make them stand for all.

    This is priority sampling (Duffield, Lund and Thorup), by position: a row that is repeated may be drawn again.
    """
    counts = np.bincount(codes)
    if len(counts) > MOST_GROUPS:
        raise ValueError(f"y has more than {MOST_GROUPS:,} different labels. Is it a column of classes?")
    if len(codes) <= size:
        return np.arange(len(codes)), weights
    quota = _even_share(counts, size)
    priorities = weights / (1 - rng.random(len(codes)))
    standing_for = weights.copy()
    by_class = np.split(np.argsort(codes.astype(np.int16), kind="stable"), counts.cumsum()[:-1])
    for rows in by_class:
        if len(rows) > quota:
            threshold = np.partition(priorities[rows], -quota)[-quota]
            drawn = np.where(priorities[rows] >= threshold, np.maximum(weights[rows], threshold), 0.0)
            standing_for[rows] = drawn * (weights[rows].sum() / drawn.sum())
    kept = np.flatnonzero(standing_for)
    return kept, standing_for[kept]


def _even_share(counts: Ints, size: int) -> int:
    """The most that a class may have, where those with fewer keep all theirs."""
    counts = np.sort(counts)
    left = size - (counts.cumsum() - counts)
    return max(1, int((left // np.arange(len(counts), 0, -1)).max()))


def _numbers(X: Any) -> Floats:
    if sp.issparse(X):
        X = X.toarray()
    if isinstance(X, pd.DataFrame):
        return own_floats(np.column_stack([_column(name, values) for name, values in X.items()]))
    if X.dtype.kind not in "biuf":
        X = check_array(X, dtype=np.float64, ensure_all_finite=False)
    return own_floats(X)


def _column(name: Any, values: pd.Series) -> Floats:
    try:
        return check_array(values, dtype=np.float64, ensure_all_finite=False, ensure_2d=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} must hold numbers: {error}") from error


def _check(part: Part, names: Any, chunk: int) -> None:
    X, _, codes, weights = part
    if not max(X.max(), -X.min()) <= LARGEST_VALUE:
        column = int(np.argmin((np.abs(X) <= LARGEST_VALUE).all(axis=0)))
        name = f"Column {column if names is None else str(names[column])!r} of X"
        if not np.isfinite(X[:, column]).all():
            raise ValueError(f"{name} contains NaN or infinity. Fill or drop those rows first.")
        check_magnitude(X[:, column], name)
    if codes.min() < 0:
        raise ValueError(f"y contains NaN, in chunk {chunk}. Drop the rows that have no label.")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError(
            f"sample_weight is negative, NaN or infinite in chunk {chunk}. A weight counts copies of a row."
        )
    check_magnitude(weights, "sample_weight")
