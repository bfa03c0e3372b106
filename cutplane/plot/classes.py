"""The rows' labels, as the colours and the legend show them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Ints
from cutplane.plot.canvas import literal

MOST_CLASSES = 8  # more could not be told apart by colour, and their legend would not fit


class Colouring(NamedTuple):
    """A name for each class, and each row's class. The class at place k has matplotlib's colour k."""

    names: list[str]
    codes: Ints

    @property
    def counts(self) -> Ints:
        """How many rows each has."""
        return np.bincount(self.codes, minlength=len(self.names))

    def largest_first(self) -> list[int]:
        """The order of drawing, which leaves a rare class on top. Classes without rows are left out."""
        counts = self.counts
        return [int(place) for place in np.argsort(-counts, kind="stable") if counts[place]]


def coded(y: Any, rows: int) -> tuple[list[Any], Ints]:
    """The different labels, and each row's place among them."""
    labels = np.asarray(y)
    if labels.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"y must have one label for each of X's {rows:,} rows; got the shape {labels.shape}.")
    codes, different = pd.factorize(labels.ravel(), sort=True, use_na_sentinel=False)
    return different.tolist(), codes


def name_of(label: Any) -> str:
    """For the legend."""
    return f"class {literal(label)}"


def inner_first(y: Any, inside: Bools) -> Colouring:
    """The class that is most inside comes first, and so takes the region's colour. Past a few, the rest are pooled."""
    if y is None:
        return Colouring(["rows"], np.zeros(len(inside), dtype=np.int64))
    labels, codes = coded(y, len(inside))
    shares = np.bincount(codes, inside) / np.bincount(codes)
    order = np.argsort(-shares, kind="stable")
    places = np.argsort(order)[codes]
    names = [name_of(labels[code]) for code in order[:MOST_CLASSES]]
    if len(labels) > MOST_CLASSES:
        names[-1] = f"{len(labels) - MOST_CLASSES + 1:,} other classes"
    return Colouring(names, np.minimum(places, MOST_CLASSES - 1))


def in_order_of(known: list[Any], y: Any, rows: int) -> Colouring:
    """A model's classes, and after them any label that it does not know."""
    labels, codes = coded(y, rows)
    every = known + [label for label in labels if label not in known]
    places = np.array([every.index(label) for label in labels])
    return Colouring([name_of(label) for label in every], places[codes])
