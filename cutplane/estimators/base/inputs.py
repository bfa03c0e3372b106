"""Whatever ``fit`` is given, checked and encoded: all its rows, or a sample of rows that will be streamed."""

import enum
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import is_regressor
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from cutplane.arrays import Floats, Ints, check_size, is_too_large
from cutplane.estimators.base.census import chunk_profile, take_census
from cutplane.estimators.base.labels import checked_groups, checked_weights, coded_labels, coded_targets
from cutplane.estimators.base.parameters import draw_seed
from cutplane.schema.frames import as_pandas
from cutplane.schema.inference import Schema, categorical_places
from cutplane.schema.profile import Profile, added
from cutplane.solver import plan
from cutplane.solver.core.rows import distinct_rows
from cutplane.solver.reduced import PACKAGES
from cutplane.solver.stream import thresholds
from cutplane.solver.stream.hashing import distinct_shuffled
from cutplane.sources import ArraySource, Source, count_rows, is_lazy, lazy_source, loaded
from cutplane.sources.rows import check_length
from cutplane.sources.sampling import drawn

MOST_STREAMED_FEATURES = 1000  # every pass finds each facet's principal axes
STREAMED_MODELS = (
    " With n_facets and a finite C, PolytopeSolver, PolytopeSolverCV and PolytopeUnion stream any number of rows from "
    "a NumPy array, a pandas frame or Dask."
)


class Streaming(enum.Enum):
    """When a model reads its rows as a stream."""

    NEVER = enum.auto()
    IF_NEEDED = enum.auto()  # lazy input that is not small, and arrays past the limits
    IF_FASTER = enum.auto()  # large arrays too


class Unread(NamedTuple):
    """The rows that a sample was drawn from."""

    source: Source
    rows: int
    checksum: int = 0
    indices: Ints | None = None  # for rows in memory, which are merged and encoded: their places in the caller's X


class Given(NamedTuple):
    """Encoded rows in memory: all of them, or a weighted sample."""

    table: Floats
    classes: Any
    labels: Ints  # places among the classes
    weights: Floats
    groups: Any
    schema: Schema
    profile: Profile  # of all the rows
    unread: Unread | None = None
    merged: tuple[Ints, Floats, Ints] | None = None  # as ``distinct_rows`` gives it, if that is known
    is_coded: bool = False  # whether the solver is to keep the rows so


def training_input(
    estimator: Any, X: Any, y: Any, weights: Any, streaming: Streaming = Streaming.NEVER, groups: Any = None
) -> Given:
    """Check the arguments of ``fit``, and note the columns on the estimator. X may be a whole ``Source``."""
    source = X if isinstance(X, Source) else None
    if source is None and y is None:
        raise ValueError(f"This {type(estimator).__name__} requires y to be passed, but the target y is None.")
    if is_lazy(X, y, weights, groups):
        source = lazy_source(X, y, weights, groups)
    if source is not None:
        given = None if streaming is Streaming.NEVER else _unless_loaded(estimator, source, streaming)
        if given is not None:
            return given
        check_size(count_rows(source), source.template.shape[1], "X", STREAMED_MODELS)
        _, X, y, weights, groups = loaded(source)
    X = as_pandas(X)
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2 and is_too_large(*shape):
        if streaming is Streaming.NEVER or not isinstance(X, np.ndarray | pd.DataFrame):
            check_size(shape[0], shape[1], "X", STREAMED_MODELS)
        return _streamable(estimator, _sampled(estimator, ArraySource(X, y, weights, groups)))
    given = _in_memory(estimator, checked_rows(X), y, weights, groups)
    return given if streaming is Streaming.NEVER else _if_large(estimator, given, streaming)


def checked_rows(X: Any) -> Any:
    """A pandas frame, numbers in their own type, or a sparse matrix. An array with words becomes a frame."""
    X = as_pandas(X)
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    is_numbers = getattr(getattr(X, "dtype", None), "kind", "O") in "biuf"
    try:
        return check_array(X, "csr", dtype=None if is_numbers else np.float64, ensure_all_finite=False, input_name="X")
    except ValueError:
        cells = np.array(X, dtype=object)
        if cells.ndim != 2 or not any(isinstance(cell, str) for cell in cells.flat):
            raise
        return pd.DataFrame(cells).infer_objects()


def _noted_columns(estimator: Any, X: Any) -> tuple[Any, list[int]]:
    """The names, or None, and the places of the columns that must be categories."""
    validate_data(estimator, X, skip_check_array=True)
    names = getattr(estimator, "feature_names_in_", None)
    return names, categorical_places(estimator.categorical_features, names, X.shape[1])


def _in_memory(estimator: Any, X: Any, y: Any, weights: Any, groups: Any) -> Given:
    X = X.toarray() if sp.issparse(X) else X
    names, categorical = _noted_columns(estimator, X)
    classes, labels = coded_targets(y) if is_regressor(estimator) else coded_labels(y)
    check_length(len(labels), len(X), "y")
    is_weighted = weights is not None
    weights = checked_weights(weights, len(X))
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so there are no rows to fit.")
    source = ArraySource(X, None, weights if is_weighted else None)
    profile = source.reduce(partial(chunk_profile, categorical), added)
    schema = Schema.infer(profile, names, categorical)
    table = schema.encode(X)
    return Given(table, classes, labels, weights, checked_groups(groups, len(X)), schema, profile)


def _if_large(estimator: Any, given: Given, streaming: Streaming) -> Given:
    """As it is, if its rows are better solved for one by one."""
    width = _width(estimator, given.schema)
    columns = given.table.shape[1]
    count = _coded_groups(estimator, len(given.classes)) if streaming is Streaming.IF_FASTER else None
    may_be_coded = count is not None and plan.is_coded(len(given.table), columns, width, count)
    if len(given.table) <= thresholds.CELL_ROWS and not may_be_coded:
        return given
    indices, copies, places = distinct_shuffled(given.table, given.labels, given.weights)
    is_coded = count is not None and plan.is_coded(len(indices), columns, width, count)
    if not is_coded and len(indices) <= thresholds.CELL_ROWS:  # sorted, as if the copies had come as weights
        order, _, ranks = distinct_rows(given.table[indices], given.labels[indices], copies)
        return given._replace(merged=(indices[order], copies[order], ranks[places]))
    is_faster = streaming is Streaming.IF_FASTER and width <= thresholds.CELL_FEATURES and _may_sample(estimator)
    if is_coded or not (is_faster or is_too_large(len(indices), width)):
        order = np.argsort(given.labels[indices].astype(np.int16), kind="stable")
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return given._replace(merged=(indices[order], copies[order], ranks[places]), is_coded=is_coded)
    _check_streamable(width)
    source = ArraySource(given.table, given.labels[indices], copies, order=indices)
    rng = np.random.default_rng(draw_seed(estimator.random_state))
    kept, weights = drawn(given.labels[indices], copies, _sample_size(width), rng)
    rows = indices[kept]
    groups = None if given.groups is None else given.groups[rows]
    unread = Unread(source, len(indices), indices=indices)
    return given._replace(
        table=given.table[rows], labels=given.labels[rows], weights=weights, groups=groups, unread=unread
    )


def _width(estimator: Any, schema: Schema) -> int:
    return schema.most_features(int(np.max(getattr(estimator, "n_pieces", 1))))


def _may_sample(estimator: Any) -> bool:
    """A user's own folds are of all the rows, in their order."""
    return isinstance(getattr(estimator, "cv", 0), Integral)


def _coded_groups(estimator: Any, classes: int) -> int | None:
    """The most groups in one of its QPs, or None if it asks for what only the methods for written-out rows can do."""
    asked = estimator.get_params(deep=False)
    is_restricted = any(asked.get(name) is not None for name in ("monotonic_cst", "max_facet_features"))
    if is_restricted or asked.get("init") in ("kmeans", "greedy") or asked.get("qp_solver") in PACKAGES:
        return None
    budget = int(np.max(asked["n_facets"]))
    return 1 + budget if "inner" in asked else classes * budget


def _unless_loaded(estimator: Any, source: Source, streaming: Streaming) -> Given | None:
    """None if it is better loaded: if it is small, or if cells would suit it badly and it fits as numbers and codes."""
    columns = source.template.shape[1]

    def is_small(rows: int) -> bool:
        return rows <= thresholds.LOADED_ROWS and not is_too_large(rows, columns)

    if (source.sizes is not None or columns > MOST_STREAMED_FEATURES) and is_small(count_rows(source)):
        return None
    given = _sampled(estimator, source)
    assert given.unread is not None
    rows = given.unread.rows
    count = _coded_groups(estimator, len(given.classes)) if streaming is Streaming.IF_FASTER else None
    is_coded = count is not None and plan.is_coded(rows, columns, _width(estimator, given.schema), count)
    if is_small(rows) or (is_coded and rows * columns <= thresholds.LOADED_CODED_ENTRIES):
        return None
    return _streamable(estimator, given)


def _sampled(estimator: Any, source: Source) -> Given:
    columns = source.template.shape[1]
    _check_streamable(columns)
    names, categorical = _noted_columns(estimator, source.template)
    census = take_census(source, categorical, _sample_size(columns), draw_seed(estimator.random_state))
    sample = census.sample
    schema = Schema.infer(census.profile, names, categorical)
    classes, labels = coded_labels(sample.y)
    table = schema.encode(sample.X.toarray() if sp.issparse(sample.X) else sample.X)
    size = _sample_size(_width(estimator, schema))
    kept, weights = drawn(labels, sample.weights, size, np.random.default_rng(0))
    groups = None if sample.origins is None else np.asarray(sample.origins)[kept]
    unread = Unread(source, census.rows, census.checksum)
    return Given(table[kept], classes, labels[kept], weights, groups, schema, census.profile, unread)


def _streamable(estimator: Any, given: Given) -> Given:
    _check_streamable(_width(estimator, given.schema))
    return given


def _sample_size(width: int) -> int:
    return min(thresholds.SAMPLE_ROWS, thresholds.SAMPLE_ENTRIES // width)


def _check_streamable(features: int) -> None:
    if not 1 <= features <= MOST_STREAMED_FEATURES:
        raise ValueError(f"X has {features:,} features, and a streamed fit takes from 1 to {MOST_STREAMED_FEATURES:,}.")
