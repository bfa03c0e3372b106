"""A whole table to learn from, and what looks wrong with its labels."""

import difflib
import re
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from cutplane.tables import cells, keys
from cutplane.tables.delimited import Sheet, caseless, position
from cutplane.tables.layout import Roles, decided, warn_of_unlabelled
from cutplane.tables.opening import Format, Source, Table, opened

MOST_CELLS = 10**8
ALIKE = 0.75  # two labels this similar, of which one is at most
RARE = 0.1  # this share of the other, may be one label mistyped


def read_training(path: Path, file_format: Format, roles: Roles) -> Table:
    """The columns without a role are features. It says what it did with any that is not plain numbers."""
    with opened(path, file_format.encoding) as source:
        if source.is_libsvm:
            return libsvm_table(source, roles)
        source.check_fits_in_memory()
        sheet = training_sheet(source, file_format, roles)
        return table_of(sheet, _whole(sheet), roles, file_format.decimal)


def libsvm_table(source: Source, roles: Roles) -> Table:
    """That format has only a label and numbers."""
    if roles.ignore or roles.gaps is not None:
        flag = "--ignore" if roles.ignore else "--gaps"
        raise ValueError(f"{flag} is for tables with a header, and this is in LIBSVM format")
    if roles.group is not None or roles.time not in (None, keys.FILE_ORDER):
        raise ValueError("it is in LIBSVM format, which has no column for --group or --time. Use --time '#0'")
    table = source.libsvm(None)
    return table if roles.time is None else table._replace(times=np.arange(len(table.X)))


def training_sheet(source: Source, file_format: Format, roles: Roles) -> Sheet:
    """The table that has the column of labels."""
    if roles.target is None:
        raise ValueError("name its column of labels with --target")
    place = position(roles.target)
    if file_format.no_header and place is None:
        raise ValueError("with --no-header, --target must count to its column, as in --target '#5'")
    wanted = [roles.target] if place is None else []
    fewest = max(2, 1 + (place or 0))
    return source.sheet(wanted, fewest, file_format.no_header)


def table_of(sheet: Sheet, frame: pd.DataFrame, roles: Roles, decimal: str) -> Table:
    """From all the sheet's rows."""
    header = sheet.header
    layout = decided(header, frame, roles, decimal, is_typed=bool(sheet.types))
    rows = layout.labelled(frame)
    warn_of_unlabelled(len(frame) - len(rows))
    X, y = layout.converted(rows)
    groups = None if layout.group is None else keys.groups(header[layout.group], rows[layout.group], layout.notation)
    times = None if layout.time is None else keys.times(header[layout.time], rows[layout.time], layout.notation)
    if roles.time == keys.FILE_ORDER:
        times = np.arange(len(rows))
    return Table(X, y, header[layout.target] or None, rows.index.tolist(), header, groups, times)


def _whole(sheet: Sheet) -> pd.DataFrame:
    frames = []
    size = 0
    for frame in sheet.frames(()):
        frames.append(frame)
        size += frame.size
        if size > MOST_CELLS:
            raise ValueError(f"it has more than the limit of {MOST_CELLS:,} cells")
    return joined(frames)


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """A sheet's frames as one."""
    if not frames:
        raise ValueError("it has no rows below its header")
    categories = frames[0].select_dtypes("category").columns  # concat keeps that type only if the levels agree
    return pd.concat(frames).astype(dict.fromkeys(categories, "category"))


def warn_of_near_misses(counts: Counter[str], inner: str, table: Table) -> None:
    """A rare label that is nearly the inner one is probably a slip. The table, or a sample, gives its line."""
    for label, count in counts.items():
        if count <= max(1, RARE * counts[inner]) and label != inner and _are_alike(label, inner):
            rows = np.flatnonzero(table.y == label)
            place = f" on line {table.lines[rows[0]]}" if table.lines and len(rows) else ""
            warnings.warn(f"The label {label!r}{place} is not {inner!r}, so it counts as outside.", stacklevel=1)


def _are_alike(label: str, inner: str) -> bool:
    if isinstance(cells.meaning(label), float):
        return False
    one, other = (re.sub(r"[\W_]", "", caseless(text)) for text in (label, inner))
    return sorted(one) == sorted(other) or difflib.SequenceMatcher(None, one, other).ratio() >= ALIKE
