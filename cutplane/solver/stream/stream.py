"""Rows that the solver can pass over, but not hold."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.rows import Rows
from cutplane.sources import ArraySource, Chunk, Source


class Block(NamedTuple):
    """Some rows of positive weight, in the solver's terms."""

    X: Floats  # about the sample's centre; C-ordered, and the block's own
    labels: Ints
    costs: Floats  # of a unit of slack at C = 1
    tally: Any  # an array of whole numbers that the reader wants added up over a pass


class Reader(Protocol):
    """It travels to wherever the chunks are."""

    def blocks(self, chunk: Chunk) -> Iterator[Block]:
        """The chunk, in parts of a bounded size."""

    def audit(self, tally: Any) -> None:
        """Called where the fit runs, after each pass. Raises if the data has changed."""


class Stream(NamedTuple):
    """A source, and a weighted sample that stands for all of it."""

    source: Source
    reader: Reader
    sample: Rows
    labels: Ints  # for each class, the label that the QP knows it by
    indices: Ints | None  # for rows in memory, each one's index in the caller's X; they then get a multiplier each
    factors: tuple[float, ...] | None = None  # on the costs of each of the QP's labels

    def one_against_rest(self, inner: int) -> "Stream":
        """Labelled 0 for the class ``inner``, and 1 for all others."""
        outer = (self.labels != inner).astype(np.int64)
        return self._replace(sample=self.sample.one_against_rest(inner), labels=outer)

    def reweighted(self, factors: Floats) -> "Stream":
        """With each label's costs times its factor."""
        return self._replace(sample=self.sample.reweighted(factors), factors=tuple(factors.tolist()))

    def classes_of(self, labels: Ints) -> Ints:
        """The class that each of the QP's labels stands for, or -1 if it stands for several."""
        by_label = np.argsort(self.labels, kind="stable")
        classes = by_label[np.searchsorted(self.labels[by_label], labels)]
        return np.where(np.bincount(self.labels)[labels] == 1, classes, -1)

    def of_sample(self) -> "Stream":
        """As if the sample were all the rows."""
        sample = self.sample
        source = ArraySource(sample.X, sample.labels, sample.costs)
        return Stream(source, _AsTheyAre(), sample, np.arange(sample.labels[-1] + 1), None)


class _AsTheyAre:
    """Reads rows that are in the solver's terms already."""

    def blocks(self, chunk: Chunk) -> Iterator[Block]:
        yield Block(chunk.X, chunk.y, chunk.weights, 0)

    def audit(self, tally: Any) -> None:
        return None
