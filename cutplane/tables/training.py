"""A file to learn from, as frames of typed columns. A long one is read twice: for a sample, and then piece by piece."""

import itertools
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cutplane.messages import Message, Setting
from cutplane.region.text import counted
from cutplane.sources import Chunk
from cutplane.sources.sampling import Sampler
from cutplane.tables import cells, keys
from cutplane.tables.conversion import Conversion, Roles
from cutplane.tables.delimited import Sheet, find_column, position
from cutplane.tables.opening import Format, OpenFile, can_be_read_twice, opened
from cutplane.tables.records import Request

HELD_CELLS = 2 * 10**7  # more than these take gigabytes as text
SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 4 * 10**6  # about 250 MB as text
PIECE_CELLS = 2**20  # converted at once: enough to hide the cost of a task in each later pass
LIBSVM_TARGET = "label"


class Table(NamedTuple):
    """Frames whose index is each row's line, and the roles by the names that those frames use."""

    frames: Iterable[pd.DataFrame]
    roles: Roles
    header: list[str]  # all the file's columns, which #N counts
    is_long: bool = False


def read_training(path: Path, file_format: Format, roles: Roles) -> Table:
    """A table that is not long comes as one frame."""
    with opened(path, file_format.encoding) as file:
        if file.is_libsvm:
            return _libsvm(file, roles, file_format)
        sheet = _sheet(file, file_format, roles)
        frames = _labelled(sheet.frames(_request(sheet, roles)), sheet, roles, file_format)
        held = _up_to(frames, HELD_CELLS)
        is_long = sum(frame.size for frame in held) > HELD_CELLS
        if is_long and not can_be_read_twice(path):
            raise ValueError(
                f"it has more than {HELD_CELLS:,} cells, so it must be streamed, which takes a file of CSV or Parquet. "
                "Save it as one"
            )
        if not held:
            raise ValueError("no row has a label" if roles.skip_unlabelled else "it has no rows below its header")
        every = itertools.chain(_emptied(held), frames)
        rows = _sample(every, len(sheet.header)) if is_long else _joined(held)
        conversion = Conversion.of(sheet, rows, roles, _notation(file_format))
        pieces = _pieces(path, file_format, roles, conversion) if is_long else [conversion.converted(rows)]
        return Table(pieces, _by_name(roles, conversion), sheet.header, is_long)


def _notation(file_format: Format) -> cells.Notation:
    return cells.Notation(file_format.decimal, file_format.gaps)


def _libsvm(file: OpenFile, roles: Roles, file_format: Format) -> Table:
    """That format has only a label and numbers."""
    time = None if roles.time == keys.FILE_ORDER else roles.time
    given = {
        "ignore": roles.ignore,
        "gaps": file_format.gaps,
        "group": roles.group,
        "time": time,
        "weight": roles.weight,
    }
    for name, value in given.items():
        if value:
            raise ValueError(Message(Setting(name), " is for tables with a header, and this is in LIBSVM format"))
    X, y = file.libsvm(None)
    if not roles.has_labels:
        return Table([X], roles, [])
    return Table([X.assign(**{LIBSVM_TARGET: y})], roles._replace(target=LIBSVM_TARGET), [])


def _sheet(file: OpenFile, file_format: Format, roles: Roles) -> Sheet:
    """The table that has the column of labels."""
    if not roles.has_labels:
        return file.sheet((), 1, file_format)
    if roles.target is None:
        raise ValueError(Message("name its column of labels with ", Setting("target")))
    place = position(roles.target)
    if file_format.no_header and place is None:
        cause = Message("with ", Setting("no_header", True), ", ", Setting("target"), " must count to its column")
        raise ValueError(Message(cause, ", as in ", Setting("target", "#5")))
    wanted = [roles.target] if place is None else []
    return file.sheet(wanted, max(2, 1 + (place or 0)), file_format)


def _request(sheet: Sheet, roles: Roles) -> Request:
    """For every column that is not ignored, or that has a role all the same."""
    ignored = {find_column(sheet.header, name) for name in roles.ignore}
    ignored = ignored.difference(roles.places_in(sheet.header))
    return Request([place for place in range(len(sheet.header)) if place not in ignored])


def _labelled(
    frames: Iterable[pd.DataFrame], sheet: Sheet, roles: Roles, file_format: Format
) -> Iterator[pd.DataFrame]:
    """Without the rows that have no label, if those are to be skipped."""
    skipped = 0
    for frame in frames:
        if roles.skip_unlabelled:
            is_unlabelled = cells.gaps(frame[find_column(sheet.header, roles.target or "")], _notation(file_format))
            skipped += int(is_unlabelled.sum())
            frame = frame[~is_unlabelled]
        if len(frame):
            yield frame
    if skipped:
        warnings.warn(f"Left out {counted(skipped, 'row')} with no label.", stacklevel=1)


def _up_to(frames: Iterator[pd.DataFrame], most_cells: int) -> list[pd.DataFrame]:
    """The next frames, until they have more than so many cells."""
    taken = []
    for frame in frames:
        taken.append(frame)
        most_cells -= frame.size
        if most_cells < 0:
            break
    return taken


def _emptied(frames: list[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    while frames:
        yield frames.pop(0)


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    categories = frames[0].select_dtypes("category").columns  # concat keeps that type only if the levels agree
    return pd.concat(frames).astype(dict.fromkeys(categories, "category"))


def _sample(frames: Iterator[pd.DataFrame], width: int) -> pd.DataFrame:
    def of_one_class(number: int, frame: pd.DataFrame) -> Chunk:
        return Chunk(number, frame, np.zeros(len(frame), dtype=np.int8))

    chunks = itertools.starmap(of_one_class, enumerate(frames))
    return Sampler(min(SAMPLE_ROWS, 1 + SAMPLE_CELLS // width)).in_one_read(chunks).X


def _pieces(path: Path, file_format: Format, roles: Roles, conversion: Conversion) -> Iterator[pd.DataFrame]:
    with opened(path, file_format.encoding) as file, warnings.catch_warnings(action="ignore"):  # they have been given
        sheet = _sheet(file, file_format, roles)
        request = _request(sheet, roles)._replace(numbers=conversion.numbers)
        frames = _labelled(sheet.frames(request), sheet, roles, file_format)
        while piece := _up_to(frames, PIECE_CELLS):
            yield conversion.converted(_joined(piece))


def _by_name(roles: Roles, conversion: Conversion) -> Roles:
    places = conversion.target, conversion.group, conversion.time, conversion.weight
    target, group, time, weight = (None if place is None else conversion.name(place) for place in places)
    listed = [find_column(conversion.header, name) for name in roles.categorical_features]
    categorical = [conversion.name(place) for place in listed if place in conversion.features]
    return Roles(target, (), categorical, group, time or roles.time, weight, has_labels=roles.has_labels)
