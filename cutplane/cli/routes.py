"""Whether ``fit`` holds a table in memory or streams it."""

import argparse
import itertools
import math
import warnings
from collections.abc import Callable

from cutplane.cli.batches import CannotStreamError
from cutplane.cli.encoding import feature_names
from cutplane.cli.streamed import fit_streamed
from cutplane.estimators.base.inputs import is_too_large
from cutplane.estimators.base.streaming import MOST_STREAMED_FEATURES
from cutplane.sources.stored import new_store
from cutplane.tables.long import LongTable, Reading
from cutplane.tables.neighbours import warn_of_alike_neighbours
from cutplane.tables.opening import MOST_BYTES, Table
from cutplane.tables.training import MOST_CELLS, read_training

STREAMED_CELLS = 2 * 10**7  # more than these take gigabytes in memory


def fit_by_size(reading: Reading, arguments: argparse.Namespace, fit_in_memory: Callable[[Table], None]) -> None:
    """What cannot be streamed is still fitted in memory, if it is within the limits there."""
    on_cluster = arguments.scheduler is not None
    if on_cluster:
        _check_model(arguments)
    if reading.has_pieces() and (on_cluster or _is_long(reading)):
        try:
            return _stream(reading.long, arguments)
        except CannotStreamError as error:
            if on_cluster or not _fits_in_memory(reading, error.features):
                raise
        return fit_in_memory(read_training(*reading))

    table = reading.once(STREAMED_CELLS) if reading.is_read_once else read_training(*reading)
    shape = len(table.X), len(feature_names(table.X))
    if on_cluster or math.prod(shape) > STREAMED_CELLS:
        try:
            return _stream(lambda: LongTable(table, [table]), arguments)
        except CannotStreamError:
            if on_cluster or is_too_large(*shape):
                raise
    return fit_in_memory(table)


def _is_long(reading: Reading) -> bool:
    return reading.path.stat().st_size > MOST_BYTES or reading.size(STREAMED_CELLS).cells > STREAMED_CELLS


def _fits_in_memory(reading: Reading, features: int) -> bool:
    if reading.path.stat().st_size > MOST_BYTES:
        return False
    size = reading.size(MOST_CELLS)
    return size.cells <= MOST_CELLS and not is_too_large(size.rows, features)


def _stream(read: Callable[[], LongTable], arguments: argparse.Namespace) -> None:
    _check_model(arguments)
    with new_store(arguments.scheduler) as store:
        long = read()
        _check_width(long.sample)
        warnings.warn("The rows are read in passes, and the settings are chosen on a sample.", stacklevel=1)
        pieces = iter(long.pieces)
        first = next(pieces)
        if arguments.group is None and arguments.time is None:
            warn_of_alike_neighbours(first)
        fit_streamed(long._replace(pieces=itertools.chain([first], pieces)), store, arguments)


def _check_model(arguments: argparse.Namespace) -> None:
    if arguments.terms is not None:
        raise CannotStreamError("--terms needs all the rows at once. Use --facets or --union")
    if math.inf == arguments.C:
        raise CannotStreamError("-C inf needs all the rows at once. Use a finite -C")


def _check_width(sample: Table) -> None:
    features = len(feature_names(sample.X))
    if features <= MOST_STREAMED_FEATURES:
        return
    cause = f"it has {features:,} features, and the limit is {MOST_STREAMED_FEATURES:,}."
    levels = sample.X.select_dtypes(object).nunique()
    if len(levels):
        cause += f" Each level is one, and column {levels.idxmax()!r} has {levels.max():,}."
    raise CannotStreamError(f"{cause} Leave columns out with --ignore", features)
