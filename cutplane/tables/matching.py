"""A table for a saved model: the model's columns, a chunk of rows at a time."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.schema.columns import Category, Column, Number
from cutplane.schema.features import Features
from cutplane.tables import cells
from cutplane.tables.delimited import NO_HEADER, Sheet, caseless, find_column, position, tidy
from cutplane.tables.opening import Format, Source, opened

_ABSENT = object()  # in place of a level, which may itself be None


class EncodedChunk(NamedTuple):
    """Some rows of a file, in the region's features."""

    X: Floats
    lines: Sequence[int]  # none for a file in LIBSVM format
    labels: Sequence[str] | None
    kept: pd.DataFrame | None = None  # the columns that were asked for, as the file has them


def read_rows(
    features: Features,
    path: Path,
    file_format: Format,
    target: str | None = None,
    usual: str | None = None,
    keep: Sequence[str] = (),
) -> Iterator[EncodedChunk]:
    """By name. A model without names takes all the columns but the target, in order.

    The labels are those in ``target``, or else in ``usual`` if there is such a column.
    """
    with opened(path, file_format.encoding) as source:
        if source.is_libsvm:
            if keep:
                raise ValueError("it is in LIBSVM format, which has no column for --keep")
            table = source.libsvm(features.names)
            _check_count(table.X.shape[1], features)
            yield EncodedChunk(table.X.to_numpy(), (), table.y)
            return
        sheet, places = _matched(source, features, file_format.no_header, target)
        header = sheet.header
        if target is None and usual and caseless(usual) in map(caseless, header):
            target = usual
        label_place = None if target is None else find_column(header, target)
        kept = [find_column(header, name) for name in keep]
        columns = features.described()
        numbers = {place for column, place in zip(columns, places, strict=True) if isinstance(column, Number)}
        reader = _Reader(columns, file_format.decimal)
        empty = True
        for frame in sheet.frames(sorted(numbers - {label_place, *kept}) if file_format.decimal == "." else ()):
            empty = False
            labels = None if label_place is None else cells.texts(frame[label_place], file_format.decimal)
            copies = frame[kept].set_axis([header[place] for place in kept], axis="columns")
            yield EncodedChunk(reader.encoded(frame, places), frame.index.tolist(), labels, copies)
        if empty:
            raise ValueError("it has no rows below its header")


def _matched(source: Source, features: Features, no_header: bool, target: str | None) -> tuple[Sheet, list[int]]:
    """The table, and the place of each of the model's columns."""
    names = [column.name for column in features.described()] if features.names else []
    positions = [place for place in map(position, names) if place is not None]
    by_position = bool(names) and len(positions) == len(names)
    if by_position and not no_header and not any(names[0] in line for line in source.head):
        raise ValueError("the model was fitted with --no-header, so give that here too")
    fewest = 1 + max(positions) if by_position and no_header else len(features.described())
    sheet = source.sheet(names, fewest, no_header)
    header = sheet.header
    names = names or list(features.names_among(map(caseless, header)) or ())
    if names and (by_position or not no_header):
        places = [find_column(header, name) for name in names]
        if len(set(places)) < len(places):
            raise ValueError(f"it needs a column of its own for each of {names}")
        return sheet, places
    if not no_header and target is None and all(isinstance(cells.meaning(name), float) for name in header):
        raise ValueError(f"its first line holds numbers. {NO_HEADER}")
    places = [place for place in range(len(header)) if target is None or place != find_column(header, target)]
    _check_count(len(places), features)
    return sheet, places


def _check_count(count: int, features: Features) -> None:
    if count != len(features.described()):
        raise ValueError(f"it has {count} columns, but the model has {len(features.described())}, to be taken in order")


def _notation_of(column: Column, decimal: str) -> cells.Notation:
    """A model from ``cutplane fit`` remembers its markers of gaps. Any other gets the usual ones."""
    if not column.is_from_text_file:
        return cells.Notation(decimal)
    return cells.Notation(decimal, [marker for marker in column.markers if isinstance(marker, str)])


class _Reader:
    """Says once for each column where it first had to stand something in for a cell."""

    def __init__(self, columns: Sequence[Column], decimal: str) -> None:
        self._columns = columns
        self._decimal = decimal
        self._notations = {column.name: _notation_of(column, decimal) for column in columns}
        self._only_numbers = all(map(self._takes_any_number, columns))
        self._said: set[tuple[str, str]] = set()

    def encoded(self, frame: pd.DataFrame, places: Sequence[int]) -> Floats:
        if self._only_numbers:  # a wide table has too many columns to go through one by one
            values = frame[places].to_numpy()
            if values.dtype == np.float64 and np.isfinite(values).all():
                return values
        return np.hstack(
            [self._column(column, frame[place]) for column, place in zip(self._columns, places, strict=True)]
        )

    def _takes_any_number(self, column: Column) -> bool:
        if isinstance(column, Category) or column.ignored:
            return False
        return not self._notations[column.name].gap_numbers if column.is_from_text_file else not column.markers

    def _column(self, column: Column, written: pd.Series) -> Floats:
        if isinstance(column, Category):
            return self._indicators(column, written)
        if column.ignored:
            return np.zeros((len(written), 1))
        return column.encoded(self._numbers(column, written))

    def _numbers(self, column: Number, written: pd.Series) -> Floats:
        notation = self._notations[column.name]
        values, words, _ = cells.parsed(written, notation)
        if words.any():
            raise ValueError(cells.slips(column.name, written, words, notation)[0])
        gaps = np.isnan(values)
        if gaps.any():
            place = f"line {written.index[gaps.argmax()]}, column {column.name!r} is empty or a gap"
            if column.fill is None:
                raise ValueError(f"{place}, and the model was fitted without any. Fill it in or delete the row")
            self._say(column, "gap", f"{place}. Such cells are read as {column.fill:.6g}.")
        return values

    def _indicators(self, column: Category, written: pd.Series) -> Floats:
        known = [*column.levels, *(marker for marker in column.markers if marker is not None)]
        spellings: dict[object, Any] = {cells.meaning(str(level)): level for level in reversed(known)}
        spellings |= {level: level for level in known if isinstance(level, str)}
        places, different = cells.distinct(written, self._decimal)
        lines = written.index[np.unique(places, return_index=True)[1]]
        levels = []
        for text, line in zip(different, lines, strict=True):
            level = spellings.get(tidy(text), spellings.get(cells.meaning(text), _ABSENT))
            is_gap = self._notations[column.name].is_gap(text) if level is _ABSENT else level in column.markers
            if level is _ABSENT or is_gap:
                self._stand_in(column, text, is_gap, line)
                level = np.nan if is_gap else tidy(text)
            levels.append(level)
        return column.encoded(np.array(levels, dtype=object))[places]

    def _stand_in(self, column: Category, text: str, is_gap: bool, line: int) -> None:
        place = f"line {line}, column {column.name!r}"
        if is_gap and column.fill is not None:
            self._say(
                column, "gap", f"{place} is empty or a gap. Such cells are read as {column.levels[column.fill]!r}."
            )
        elif column.unknown is None:
            raise ValueError(f"{place} holds {tidy(text)!r}, which is not among {list(column.levels[:30])}")
        else:
            self._say(column, "level", f"{place} holds {tidy(text)!r}, a level that the fit did not see.")

    def _say(self, column: Column, kind: str, message: str) -> None:
        if (column.name, kind) not in self._said:
            self._said.add((column.name, kind))
            warnings.warn(message, stacklevel=1)
