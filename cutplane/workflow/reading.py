"""A frame, a Dask frame or a file as one kind of source, whose chunks have their features, labels and origins apart."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import is_too_large
from cutplane.messages import Message, Setting
from cutplane.schema.cells import numbers_of
from cutplane.schema.frames import as_pandas
from cutplane.selection.copies import keys_of
from cutplane.sources import ArraySource, Chunk, MappedSource, Source, is_lazy, lazy_source
from cutplane.sources.rows import flat
from cutplane.sources.stored import new_store
from cutplane.tables import cells, keys
from cutplane.tables.conversion import Roles
from cutplane.tables.opening import Format
from cutplane.tables.training import Table, read_training


class Input(NamedTuple):
    """A table that can be read again and again."""

    source: Source
    roles: Roles  # by the columns' own names
    header: list[str]  # a file's, which #N counts
    is_file: bool
    is_in_memory: bool


@contextmanager
def opened_input(data: Any, roles: Roles, file_format: Format, scheduler: str | None) -> Iterator[Input]:
    """A long file is put away, on the cluster if there is one, until the block ends."""
    if is_lazy(data):
        yield _input(lazy_source(data, None), roles, None)
        return
    is_file = isinstance(data, str | os.PathLike)
    if not (is_file or isinstance(data := as_pandas(data), pd.DataFrame)):
        raise TypeError(f"data must be a frame, a Dask frame or a path; got {type(data).__name__}.")
    table = read_training(Path(data), file_format, roles) if is_file else Table([data], roles, [])
    header = table.header if is_file else None
    if not table.is_long and scheduler is None:
        [frame] = table.frames
        held = _input(ArraySource(frame, None), table.roles, header)
        yield held._replace(is_in_memory=not is_too_large(*frame.shape))
        return
    with new_store(scheduler) as store:
        for frame in table.frames:
            for piece in ArraySource(frame, None).chunks():
                store.add(piece._replace(number=store.n_chunks))
        yield _input(MappedSource(store, Chunk._make, frame.iloc[:0]), table.roles, header)


def _input(source: Source, roles: Roles, header: list[str] | None) -> Input:
    names = list(source.template.columns)
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise ValueError(f"Each column needs a name of its own, as text; got {names[:30]}.")
    time = None if roles.time == keys.FILE_ORDER else roles.time
    if roles.has_labels and roles.target is None:
        raise ValueError(Message("Name the column of labels with ", Setting("target"), "."))
    apart = [name for name in (roles.target, roles.group, time, roles.weight) if name is not None]
    for name in [*apart, *roles.ignore, *roles.categorical_features]:
        if name not in names:
            raise ValueError(f"The table has no column called {name!r}, only {names[:30]}.")
    if apart.count(roles.target or "") > 1:
        raise ValueError(f"Column {roles.target!r} holds the labels, so it can have no other role.")
    features = [name for name in names if name not in (*apart, *roles.ignore)]
    if not features:
        raise ValueError("No column is left for the features.")
    separate = partial(_separated, features, roles._replace(time=time))
    return Input(
        MappedSource(source, separate, source.template[features]), roles, header or [], header is not None, False
    )


def _separated(features: list[str], roles: Roles, chunk: Chunk) -> Chunk:
    frame = chunk.X
    if roles.skip_unlabelled:
        frame = frame[frame[roles.target].notna()]
    for name in filter(None, (roles.target, roles.group, roles.time, roles.weight)):
        is_gap = frame[name].isna().to_numpy()
        if is_gap.any():
            cause = f"Column {name!r} has a gap in row {frame.index[is_gap.argmax()]}. Fill it in"
            skip: list[Any] = [", or pass ", Setting("skip_unlabelled", True)] if name == roles.target else []
            raise ValueError(Message(cause, *skip, "."))
    origins = pd.DataFrame(index=range(len(frame)))
    if roles.group is not None:
        origins["groups"] = keys_of(frame[roles.group])
    if roles.time is not None:
        origins["times"] = _instants(roles.time, frame[roles.time])
    weights = None if roles.weight is None else _weights(roles.weight, frame[roles.weight])
    y = flat(frame[roles.target]) if roles.has_labels else np.zeros(len(frame), dtype=np.int8)
    rows = Chunk(chunk.number, frame[features], y, weights, origins)
    return rows if weights is None or weights.all() else rows.take(np.flatnonzero(weights))


def _instants(name: str, column: pd.Series) -> Any:
    """Text must be in ISO's order, since a chunk cannot show whether its dates start with the day."""
    if column.dtype.kind in "iufm":
        return numbers_of(column, name)
    return keys.instants(name, column, cells.Notation(), "ISO8601")


def _weights(name: str, column: pd.Series) -> Any:
    weights = numbers_of(column, name).astype(np.float64)
    is_wrong = ~np.isfinite(weights) | (weights < 0)
    if is_wrong.any():
        row = is_wrong.argmax()
        raise ValueError(
            f"Column {name!r} holds {weights[row]:g} in row {column.index[row]}. A weight counts copies of a row."
        )
    return weights
