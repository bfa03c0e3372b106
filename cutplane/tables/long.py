"""A table to learn from that is too long to hold: its size, a sample of it, and then its rows piece by piece."""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cutplane.tables import cells, keys
from cutplane.tables.delimited import Sheet, find_column
from cutplane.tables.layout import Layout, Roles, decided, warn_of_unlabelled
from cutplane.tables.opening import STANDARD_INPUT, Format, Table, is_excel, opened
from cutplane.tables.training import joined, libsvm_table, table_of, training_sheet

SAMPLE_ROWS = 100_000  # which seldom miss a level that one row in 20,000 has
SAMPLE_CELLS = 4 * 10**6  # about 250 MB as text
PIECE_CELLS = 2**20  # converted at once: enough to hide the cost of a task in each later pass


class Size(NamedTuple):
    """Of a table, or of as much of it as was counted."""

    rows: int
    cells: int


class LongTable(NamedTuple):
    """Groups and times are numbers that mean the same in every piece."""

    sample: Table  # it has no groups or times
    pieces: Iterable[Table]  # all the rows, in order


class Reading(NamedTuple):
    """A file, and how to read it."""

    path: Path
    file_format: Format
    roles: Roles

    @property
    def is_read_once(self) -> bool:
        """Standard input cannot be read again, and a workbook is too slow to be."""
        return self.path == STANDARD_INPUT or is_excel(self.path)

    def has_pieces(self) -> bool:
        """Whether it can be read again and again, a piece at a time. A named pipe cannot."""
        if self.is_read_once or not (self.path.is_file() or self.path.is_dir()):
            return False
        with opened(self.path, self.file_format.encoding) as source:
            return not source.is_libsvm

    def size(self, enough: int) -> Size:
        """Counting stops once there are more than enough cells. No rows are kept."""
        size = Size(0, 0)
        with opened(self.path, self.file_format.encoding) as source, warnings.catch_warnings(action="ignore"):
            for frame in training_sheet(source, self.file_format, self.roles).frames():
                size = Size(size.rows + len(frame), size.cells + frame.size)
                if size.cells > enough:
                    break
        return size

    def once(self, most_cells: int) -> Table:
        """All the rows of a table that :attr:`is_read_once`."""
        with opened(self.path, self.file_format.encoding) as source:
            if source.is_libsvm:
                return libsvm_table(source, self.roles)
            sheet = training_sheet(source, self.file_format, self.roles)
            frame = joined(list(_within(sheet.frames(), most_cells)))
            return table_of(sheet, frame, self.roles, self.file_format.decimal)

    def long(self) -> LongTable:
        """This reads the file once, for the sample. The pieces take a second read."""
        with opened(self.path, self.file_format.encoding) as source:
            with warnings.catch_warnings(action="ignore"):  # the second read gives the same ones
                sheet = training_sheet(source, self.file_format, self.roles)
                frame = _sample(self._with_labels(sheet), len(sheet.header))
            with warnings.catch_warnings(record=True, action="always") as notices:
                layout = decided(sheet.header, frame, self.roles, self.file_format.decimal, bool(sheet.types))
            rows = layout.labelled(frame)
            for notice in notices:
                warnings.warn(f"In a sample of {len(rows):,} rows: {notice.message}", stacklevel=1)
            form = None
            if layout.time is not None:
                form = keys.date_format(sheet.header[layout.time], rows[layout.time], layout.notation)
            X, y = layout.converted(rows)
        sample = Table(X, y, sheet.header[layout.target] or None, header=sheet.header)
        return LongTable(sample, self._pieces(layout, form))

    def _with_labels(self, sheet: Sheet) -> Iterator[pd.DataFrame]:
        """Rows that will be left out must not crowd the others out of the sample."""
        roles = self.roles
        target = find_column(sheet.header, roles.target or "")
        notation = cells.Notation(self.file_format.decimal, cells.GAP_SPELLINGS if roles.gaps is None else roles.gaps)
        for frame in sheet.frames():
            yield frame[~cells.gaps(frame[target], notation)] if roles.skip_unlabelled else frame

    def _pieces(self, layout: Layout, date_format: str | None) -> Iterator[Table]:
        header, notation = layout.header, layout.notation
        spellings = dict(layout.spellings)
        unlabelled = 0
        with opened(self.path, self.file_format.encoding) as source:
            sheet = training_sheet(source, self.file_format, self.roles)
            for frame in _enlarged(sheet.frames(layout.numbers)):
                rows = layout.labelled(frame)
                unlabelled += len(frame) - len(rows)
                if rows.empty:
                    continue
                piece = Table(*layout.converted(rows))
                firsts = rows[layout.target][~pd.Index(piece.y).duplicated()]
                cells.labels(header[layout.target], firsts, notation, spellings)  # against those of earlier pieces
                if layout.group is not None:
                    names = keys.group_names(header[layout.group], rows[layout.group], notation)
                    piece = piece._replace(groups=pd.util.hash_array(names).view(np.int64))
                if layout.time is not None:
                    times = keys.instants(header[layout.time], rows[layout.time], notation, date_format)
                    piece = piece._replace(times=times)
                if self.roles.time == keys.FILE_ORDER:
                    piece = piece._replace(times=rows.index.to_numpy())
                yield piece
        warn_of_unlabelled(unlabelled)


def _sample(every_frame: Iterable[pd.DataFrame], width: int) -> pd.DataFrame:
    """Each row draws a number, and those with the lowest are kept, in the file's order."""
    size = min(SAMPLE_ROWS, 1 + SAMPLE_CELLS // width)
    rng = np.random.default_rng(0)
    frames = []
    draws = np.empty(0)
    bar = 1.0
    for frame in every_frame:
        drawn = rng.random(len(frame))
        if (drawn < bar).any():
            frames.append(frame[drawn < bar])
            draws = np.r_[draws, drawn[drawn < bar]]
        if len(draws) > 2 * size:
            bar = np.partition(draws, size)[size]
            frames = [joined(frames)[draws < bar]]
            draws = draws[draws < bar]
    if not frames:
        raise ValueError("it has no labelled rows below its header")
    return joined(frames).iloc[np.sort(np.argsort(draws)[:size])]


def _enlarged(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    waiting = []
    for frame in frames:
        waiting.append(frame)
        if sum(each.size for each in waiting) >= PIECE_CELLS:
            yield joined(waiting)
            waiting = []
    if waiting:
        yield joined(waiting)


def _within(frames: Iterable[pd.DataFrame], most_cells: int) -> Iterator[pd.DataFrame]:
    count = 0
    for frame in frames:
        count += frame.size
        if count > most_cells:
            raise ValueError(
                f"it has more than {most_cells:,} cells, so it must be streamed, which takes a file of CSV or Parquet. "
                "Save it as one"
            )
        yield frame
