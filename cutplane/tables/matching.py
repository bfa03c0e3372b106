"""A table for a saved model: the model's columns, a chunk of rows at a time."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.schema.columns import Category, Column, Number
from cutplane.schema.features import Features
from cutplane.tables import cells
from cutplane.tables.delimited import NO_HEADER, Chunk, caseless, find_column, position, tidy
from cutplane.tables.opening import Format, Source, opened

_ABSENT = object()  # in place of a level, which may itself be None


class EncodedChunk(NamedTuple):
    """Some rows of a file, in the region's features."""

    X: Floats
    lines: Sequence[int]  # none for a file in LIBSVM format
    labels: Sequence[str] | None


def read_rows(
    features: Features, path: Path, file_format: Format, target: str | None = None, usual: str | None = None
) -> Iterator[EncodedChunk]:
    """By name. A model without names takes all the columns but the target, in order.

    The labels are those in ``target``, or else in ``usual`` if there is such a column.
    """
    with opened(path, file_format.encoding) as source:
        if source.is_libsvm:
            table = source.libsvm(features.names)
            _check_count(table.X.shape[1], features)
            yield EncodedChunk(table.X.to_numpy(), (), table.y)
            return
        header, chunks, places = _matched(source, features, file_format.no_header, target)
        if target is None and usual and caseless(usual) in map(caseless, header):
            target = usual
        label_place = None if target is None else find_column(header, target)
        reader = _Reader(features.described(), file_format.decimal)
        empty = True
        for chunk in chunks:
            empty = False
            X = reader.encoded(chunk, places)
            yield EncodedChunk(X, chunk.lines, None if label_place is None else chunk.columns[label_place])
        if empty:
            raise ValueError("it has no rows below its header")


def _matched(
    source: Source, features: Features, no_header: bool, target: str | None
) -> tuple[list[str], Iterator[Chunk], list[int]]:
    """The header, the rows, and the place of each of the model's columns."""
    names = [column.name for column in features.described()] if features.names else []
    positions = [place for place in map(position, names) if place is not None]
    by_position = bool(names) and len(positions) == len(names)
    if by_position and not no_header and not any(names[0] in line for line in source.head):
        raise ValueError("the model was fitted with --no-header, so give that here too")
    fewest = 1 + max(positions) if by_position and no_header else len(features.described())
    header, chunks = source.sheet(names, fewest, no_header)
    if names and (by_position or not no_header):
        places = [find_column(header, name) for name in names]
        if len(set(places)) < len(places):
            raise ValueError(f"it needs a column of its own for each of {names}")
        return header, chunks, places
    if not no_header and target is None and all(isinstance(cells.meaning(name), float) for name in header):
        raise ValueError(f"its first line holds numbers. {NO_HEADER}")
    places = [place for place in range(len(header)) if target is None or place != find_column(header, target)]
    _check_count(len(places), features)
    return header, chunks, places


def _check_count(count: int, features: Features) -> None:
    if count != len(features.described()):
        raise ValueError(f"it has {count} columns, but the model has {len(features.described())}, to be taken in order")


class _Reader:
    """Says once for each column where it first had to stand something in for a cell."""

    def __init__(self, columns: Sequence[Column], decimal: str) -> None:
        self._columns = columns
        self._decimal = decimal
        self._only_numbers = decimal == "." and all(
            isinstance(column, Number) and not column.markers and not column.ignored for column in columns
        )
        self._said: set[tuple[str, str]] = set()

    def encoded(self, chunk: Chunk, places: Sequence[int]) -> Floats:
        values = chunk.numbers(places) if self._only_numbers else None
        if values is not None:
            return values
        return np.hstack([self._column(*each, chunk) for each in zip(self._columns, places, strict=True)])

    def _column(self, column: Column, place: int, chunk: Chunk) -> Floats:
        if isinstance(column, Category):
            return column.encoded(self._levels(column, chunk.columns[place], chunk.lines))
        return column.encoded(self._numbers(column, chunk.columns[place], chunk.lines))

    def _numbers(self, column: Number, texts: Sequence[str], lines: Sequence[int]) -> Floats:
        if column.ignored:
            return np.zeros(len(texts))
        values, words, _ = cells.parsed(texts, self._decimal)
        if words.any():
            row = int(words.argmax())
            raise ValueError(cells.not_a_number(lines[row], column.name, texts[row], self._decimal))
        gaps = np.isnan(values)
        if gaps.any():
            place = f"line {lines[int(gaps.argmax())]}, column {column.name!r} is empty or a gap"
            if column.fill is None:
                raise ValueError(f"{place}, and the model was fitted without any. Fill it in or delete the row")
            self._say(column, "gap", f"{place}. Such cells are read as {column.fill:.6g}.")
        return values

    def _levels(self, column: Category, texts: Sequence[str], lines: Sequence[int]) -> Any:
        known = [*column.levels, *(marker for marker in column.markers if marker is not None)]
        spellings: dict[object, Any] = {cells.meaning(str(level)): level for level in reversed(known)}
        spellings |= {level: level for level in known if isinstance(level, str)}
        level_of: dict[str, Any] = {}
        for text, line in zip(texts, lines, strict=True):
            if text in level_of:
                continue
            level = spellings.get(tidy(text), spellings.get(cells.meaning(text), _ABSENT))
            is_gap = cells.is_gap(text) if level is _ABSENT else level in column.markers
            if level is _ABSENT or is_gap:
                self._stand_in(column, text, is_gap, line)
                level = np.nan if is_gap else tidy(text)
            level_of[text] = level
        return np.array([level_of[text] for text in texts], dtype=object)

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
