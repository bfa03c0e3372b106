"""A weighted sample that stands for all the rows, and holds every class."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Floats, Ints
from cutplane.sources.source import Chunk, Source

SURPLUS = 1.5  # the chunks together offer this many samples, since they need not hold the classes evenly
FEWEST_OFFERED = 2000  # by a chunk, which may hold all of a rare class
MOST_CLASSES = 1000  # more different labels are measurements or names, and each would need a region


class Sampler(NamedTuple):
    """Its samples keep the rows' order, and each class in them has that class's whole weight."""

    size: int
    seed: int = 0
    rows: int | None = None  # in all, if that is known
    chunks: int = 1

    @classmethod
    def of(cls, source: Source, size: int, seed: int = 0) -> "Sampler":
        """For this source."""
        return cls(size, seed, None if source.sizes is None else sum(source.sizes), source.n_chunks)

    def offered(self, chunk: Chunk) -> Chunk:
        """One chunk's part."""
        share = len(chunk.y) / self.rows if self.rows else 1 / self.chunks
        size = min(self.size, max(FEWEST_OFFERED, math.ceil(SURPLUS * share * self.size)))
        return _thinned(chunk, size, np.random.default_rng([self.seed, chunk.number]))

    def combined(self, parts: list[Chunk]) -> Chunk:
        """The sample of neighbouring chunks, from their parts."""
        whole = Chunk.stacked(parts)
        rng = np.random.default_rng([self.seed, parts[-1].number, len(parts)])
        return _thinned(whole, self.size, rng)

    def in_one_read(self, chunks: Iterable[Chunk]) -> Chunk:
        """The sample of chunks whose number is not known."""
        waiting = []
        for chunk in chunks:
            waiting.append(self.offered(chunk))
            if sum(len(part.y) for part in waiting) > 2 * self.size:
                waiting = [self.combined(waiting)]
        return self.combined(waiting)


def sample_of(source: Source, size: int) -> Chunk:
    """About so many rows."""
    sampler = Sampler.of(source, size)
    return source.reduce(sampler.offered, sampler.combined)


def check_class_count(count: int) -> None:
    """Refuse a target that is no column of classes."""
    if count > MOST_CLASSES:
        raise ValueError(
            f"The target has more than {MOST_CLASSES:,} different labels. Is it a column of classes? If it is a "
            "measurement, threshold it, as in y > limit."
        )


def _thinned(chunk: Chunk, size: int, rng: np.random.Generator) -> Chunk:
    codes, labels = pd.factorize(chunk.y)
    check_class_count(len(labels))
    weights = np.ones(len(codes)) if chunk.weights is None else np.asarray(chunk.weights, dtype=np.float64)
    kept, weights = drawn(codes, weights, size, rng)
    return chunk.take(kept)._replace(weights=weights)


def drawn(codes: Ints, weights: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """At most about ``size`` rows, shared evenly among the classes, and the weights that make them stand for all.

    This is priority sampling (Duffield, Lund and Thorup), by position: a row that is repeated may be drawn again.
    """
    used = np.flatnonzero(weights)
    if len(used) <= size:
        return used, weights[used]
    counts = np.bincount(codes[used])
    quota = _even_share(counts, size)
    priorities = weights / (1 - rng.random(len(codes)))
    standing_for = weights.copy()
    order = np.argsort(codes[used].astype(np.int16), kind="stable")
    by_class = np.split(used[order], counts.cumsum()[:-1])
    for rows in by_class:
        if len(rows) > quota:
            threshold = np.partition(priorities[rows], -quota)[-quota]
            shares = np.where(priorities[rows] >= threshold, np.maximum(weights[rows], threshold), 0.0)
            standing_for[rows] = shares * (weights[rows].sum() / shares.sum())
    kept = np.flatnonzero(standing_for)
    return kept, standing_for[kept]


def _even_share(counts: Ints, size: int) -> int:
    """The most that a class may have, where those with fewer keep all theirs."""
    counts = np.sort(counts)
    left = size - (counts.cumsum() - counts)
    classes_left = np.arange(len(counts), 0, -1)
    return max(1, int((left // classes_left).max()))
