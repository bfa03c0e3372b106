"""Training data that is read a chunk at a time: when it is, and how its chunks reach the solver."""

import enum
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.utils.validation import validate_data

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.census import WORD, Census, parts_of, take_census
from cutplane.estimators.base.estimator import draw_seed
from cutplane.estimators.base.inputs import (
    Labelled,
    SizeCheck,
    checked_weights,
    feature_names,
    is_too_large,
    labelled,
    training_data,
)
from cutplane.estimators.base.scaling import Scaling, wild_warning
from cutplane.solver.stream import thresholds
from cutplane.solver.stream.hashing import distinct_shuffled
from cutplane.solver.stream.stream import Block, Stream
from cutplane.sources import ArraySource, Chunk, Source, count_rows, is_lazy, lazy_source
from cutplane.sources.stored import StoredSource

MOST_STREAMED_FEATURES = 1000  # every pass finds each facet's principal axes


class Streaming(enum.Enum):
    """When a model reads its rows as a stream."""

    NEVER = enum.auto()
    IF_NEEDED = enum.auto()  # lazy input that is not small, and arrays past the limits
    IF_FASTER = enum.auto()  # large arrays too


class Unread(NamedTuple):
    """The rows that a sample was drawn from."""

    source: Source
    census: Census
    indices: Ints | None = None  # for merged rows in memory, their places in the caller's X


class Given(NamedTuple):
    """Checked rows in memory: all of them, or a weighted sample."""

    X: Floats
    y: Any
    weights: Floats
    unread: Unread | None = None


def training_input(estimator: Any, X: Any, y: Any, sample_weight: Any, streaming: Streaming) -> Given:
    """Check whatever ``fit`` was given, and note the feature names on the estimator."""
    if isinstance(X, StoredSource):
        given = _lazily(estimator, X)
        if given is not None:
            return given
        X, y, sample_weight = X.load()
    if streaming is Streaming.NEVER or y is None:
        return Given(*training_data(estimator, X, y, sample_weight))
    if is_lazy(X, y, sample_weight):
        source = lazy_source(X, y, sample_weight)
        given = _lazily(estimator, source)
        if given is not None:
            return given
        X, y, sample_weight = source.load()
    given = _from_memory(estimator, X, y, sample_weight, streaming)
    return given or Given(*training_data(estimator, X, y, sample_weight))


def labelled_input(estimator: Any, given: Given, check: SizeCheck) -> Labelled:
    """As ``labelled``. A sample gives the classes, their weights and the scaling, with which the stream is read."""
    data = labelled(estimator, given.X, given.y, given.weights, check, given.unread and given.unread.census.extent)
    if given.unread is None:
        return data
    source, census, indices = given.unread
    rows = data.rows
    firsts = np.searchsorted(rows.labels, np.arange(len(data.classes)))
    class_weights = rows.costs[firsts] / rows.copies[firsts]
    reader = ChunkReader(np.unique(census.y).tolist(), class_weights, data.scaling, rows.centre, census.checksum)
    return data._replace(stream=Stream(source, reader, rows, np.arange(len(data.classes)), indices))


def wild_notices(data: Labelled) -> list[Warning]:
    """About wild values. A stream's are counted as it is read."""
    reader = data.stream and data.stream.reader
    if isinstance(reader, ChunkReader):
        return wild_warning(reader.wild_counts, data.features.names)
    return list(data.notices)


@dataclass
class ChunkReader:
    """Turns chunks into the solver's blocks. Their tally is a checksum, and then each column's wild values."""

    classes: list[Any]  # as the source spells them
    class_weights: Floats
    scaling: Scaling | None
    centre: Floats
    checksum: int
    wild_counts: Any = ()

    def blocks(self, chunk: Chunk) -> Iterator[Block]:
        """The values have been checked, so they need only be the same as they were."""
        places = {label: place for place, label in enumerate(self.classes)}  # to Python, but not pandas, True is 1
        for part in parts_of(chunk):
            tally = np.zeros(1 + len(self.centre), dtype=np.uint64)
            tally[0] = part.checksum()
            X, names, codes, weights = part.weighty()
            labels = np.array([places.get(name, 0) for name in names.tolist()])[codes]
            costs = weights * self.class_weights[labels]
            if self.scaling is not None:
                factors, tally[1:] = self.scaling.discounts(X, labels)
                costs *= factors
                X = self.scaling.scaled(X)
            X -= self.centre
            yield Block(X, labels, costs, tally)

    def audit(self, tally: Any) -> None:
        """Compare a pass with the census."""
        if tally is None or int(tally[0]) != self.checksum % WORD:
            raise ValueError(
                "The data changed between two passes over it, so no model can be certified. Fit data that stays as it "
                "is: seed whatever is random in it, or persist it or write it to files first."
            )
        self.wild_counts = tally[1:].astype(np.int64)


def _lazily(estimator: Any, source: Source) -> Given | None:
    """None if it is small enough to load."""
    features = source.template.shape[1]

    def is_small(rows: int) -> bool:
        return rows <= thresholds.LOADED_ROWS and not is_too_large(rows, features)

    if source.sizes is not None and is_small(sum(source.sizes)):
        return None
    if features > MOST_STREAMED_FEATURES and is_small(count_rows(source)):
        return None
    given = _sampled(estimator, source)
    assert given.unread is not None
    return None if is_small(given.unread.census.rows) else given


def _from_memory(estimator: Any, X: Any, y: Any, sample_weight: Any, streaming: Streaming) -> Given | None:
    """None if its rows are better solved for one by one."""
    shape: Any = getattr(X, "shape", ())
    if len(shape) != 2 or shape[0] <= thresholds.CELL_ROWS:
        return None
    if is_too_large(*shape):
        can_be_cut = isinstance(X, np.ndarray | pd.DataFrame)
        return _sampled(estimator, ArraySource(X, y, sample_weight)) if can_be_cut else None
    if streaming is not Streaming.IF_FASTER or shape[1] > thresholds.CELL_FEATURES:
        return None
    X, y = validate_data(estimator, X, y, accept_sparse="csr", dtype="numeric", ensure_all_finite=False)
    X = X.toarray() if sp.issparse(X) else X
    codes, labels = pd.factorize(y, sort=True)
    indices, copies = distinct_shuffled(X, codes, checked_weights(sample_weight, len(X)))
    if len(indices) <= thresholds.CELL_ROWS:
        return None
    source = ArraySource(X, codes[indices], copies, indices)
    census = take_census(source, feature_names(estimator), draw_seed(estimator.random_state))
    return Given(census.X, labels.astype(y.dtype)[census.y], census.weights, Unread(source, census, indices))


def _sampled(estimator: Any, source: Source) -> Given:
    features = source.template.shape[1]
    if not 1 <= features <= MOST_STREAMED_FEATURES:
        raise ValueError(f"X has {features:,} features, and a streamed fit takes from 1 to {MOST_STREAMED_FEATURES:,}.")
    validate_data(estimator, source.template, skip_check_array=True)
    census = take_census(source, feature_names(estimator), draw_seed(estimator.random_state))
    return Given(census.X, census.y, census.weights, Unread(source, census))
