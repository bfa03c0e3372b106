"""A table for a saved model: the model's columns, a chunk of rows at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.messages import Message, Setting
from cutplane.schema.cells import as_parsed
from cutplane.schema.columns import EXACT, Column, Number
from cutplane.schema.features import Features
from cutplane.tables import cells
from cutplane.tables.delimited import NO_HEADER, Sheet, caseless, find_column, position
from cutplane.tables.opening import Format, OpenFile, opened
from cutplane.tables.records import Request
from cutplane.tables.subheadings import check_first_row
from cutplane.tables.writing import CopiedColumn


class Matched(NamedTuple):
    """Some rows of a file."""

    X: pd.DataFrame  # the model's columns, typed
    lines: Sequence[int]  # none for a file in LIBSVM format
    labels: Sequence[str] | None
    kept: Sequence[CopiedColumn] = ()  # the columns that were asked for


def read_rows(
    features: Features,
    path: Path,
    file_format: Format,
    target: str | None = None,
    usual: str | None = None,
    keep: Sequence[str] = (),
) -> Iterator[Matched]:
    """By name. A model without names takes all the columns but the target, in order.

    The labels are those in ``target``, or else in ``usual`` if there is such a column.
    """
    columns = features.described()
    names = [column.name for column in columns]
    with opened(path, file_format.encoding) as source:
        if source.is_libsvm:
            if keep:
                raise ValueError(Message("it is in LIBSVM format, which has no column for ", Setting("keep")))
            X, labels = source.libsvm(features.names)
            _check_count(X.shape[1], features)
            yield Matched(X.set_axis(names, axis=1), (), labels)
            return
        sheet, places = _matched(source, features, file_format, target)
        header = sheet.header
        if target is None and usual and caseless(usual) in map(caseless, header):
            target = usual
        label_place = None if target is None else find_column(header, target)
        kept = [find_column(header, name) for name in keep]
        numbers = {place for column, place in zip(columns, places, strict=True) if isinstance(column, Number)}
        numbers -= {place for column, place in zip(columns, places, strict=True) if getattr(column, "ignored", False)}
        notations = [_notation_of(column, file_format.decimal) for column in columns]
        used = places if label_place is None else [*places, label_place]
        floats = sorted(numbers - {label_place}) if file_format.decimal == "." else []
        is_first = True
        for frame in sheet.frames(Request(used, floats, kept)):
            if is_first:
                check_first_row(frame, sorted(numbers), [] if numbers else places, notations[0])
            is_first = False
            labels = None if label_place is None else cells.texts(frame[label_place], file_format.decimal)
            copies = [
                CopiedColumn(header[place], frame[~place], frame[place] if sheet.is_typed else None) for place in kept
            ]
            typed = map(_typed, columns, (frame[place] for place in places), notations)
            X = pd.DataFrame(dict(zip(names, typed, strict=True)), copy=False)
            yield Matched(X, frame.index.tolist(), labels, copies)
        if is_first:
            raise ValueError("it has no rows below its header")


def _matched(source: OpenFile, features: Features, file_format: Format, target: str | None) -> tuple[Sheet, list[int]]:
    """The table, and the place of each of the model's columns."""
    no_header = file_format.no_header
    names = [column.name for column in features.described()] if features.names else []
    positions = [place for place in map(position, names) if place is not None]
    by_position = bool(names) and len(positions) == len(names)
    if by_position and not no_header and not any(names[0] in line for line in source.head):
        raise ValueError(Message("the model was fitted with ", Setting("no_header", True), ", so give that here too"))
    fewest = 1 + max(positions) if by_position and no_header else len(features.described())
    sheet = source.sheet(names, fewest, file_format)
    header = sheet.header
    names = names or list(features.names_among(map(caseless, header)) or ())
    if names and (by_position or not no_header):
        places = [find_column(header, name) for name in names]
        if len(set(places)) < len(places):
            raise ValueError(f"it needs a column of its own for each of {names}")
        return sheet, places
    if not no_header and target is None and all(isinstance(cells.meaning(name), float) for name in header):
        raise ValueError(Message("its first line holds numbers. ", NO_HEADER))
    places = [place for place in range(len(header)) if target is None or place != find_column(header, target)]
    _check_count(len(places), features)
    return sheet, places


def _check_count(count: int, features: Features) -> None:
    if count != len(features.described()):
        raise ValueError(f"it has {count} columns, but the model has {len(features.described())}, to be taken in order")


def _notation_of(column: Column, decimal: str) -> cells.Notation:
    """A model that was fitted on a file remembers its markers of gaps. Any other gets the usual ones."""
    if column.matching == EXACT or not column.markers:
        return cells.Notation(decimal)
    return cells.Notation(decimal, [marker for marker in column.markers if isinstance(marker, str)])


def _typed(column: Column, written: pd.Series, notation: cells.Notation) -> Any:
    """The column's cells as a frame would hold them. What they mean is left to the column."""
    if isinstance(column, Number):
        return np.zeros(len(written)) if column.ignored else cells.numbers(column.name, written, notation)
    levels = cells.levels(written, notation)
    if column.matching != EXACT:
        return levels
    known = {*column.levels, *column.markers}

    def as_fitted(text: str) -> Any:
        """A pipeline was fitted on what pandas makes of the text."""
        if text in known:
            return text
        return np.nan if notation.is_gap(text) else as_parsed(text) if as_parsed(text) in known else text

    values = np.array([*map(as_fitted, levels.categories), np.nan], dtype=object)
    return pd.Series(values[levels.codes], dtype=object)
