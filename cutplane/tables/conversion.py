"""How a file's cells become typed columns. It is decided once, perhaps on a sample, and then converts any of the rows.

A frame's columns are labelled by their places in the header, and its index has each row's line.
"""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.messages import Message, Setting, joined_by
from cutplane.tables import cells, keys, kinds
from cutplane.tables.delimited import NO_HEADER, Sheet, find_column, tidy
from cutplane.tables.subheadings import check_first_row

COMPARED_ROWS = 1000  # in which a header that is really a row would meet its own values again
SHOWN_SLIPS = 5  # of one column


class Roles(NamedTuple):
    """The columns that are no plain features, each by name or as ``#N``."""

    target: str | None
    ignore: Sequence[str] = ()
    categorical_features: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    skip_unlabelled: bool = False
    has_labels: bool = True  # an envelope's table has none

    def places_in(self, header: Sequence[str]) -> list[int | None]:
        """Those of the target, the group, the time and the weight."""
        time = None if self.time == keys.FILE_ORDER else self.time
        named = self.target, self.group, time, self.weight
        return [None if name is None else find_column(header, name) for name in named]


class Conversion(NamedTuple):
    """Each field from ``numbers`` on has places in the header."""

    header: list[str]
    notation: cells.Notation
    spellings: dict[object, tuple[int, str]]  # of the labels, with their first lines; it grows as rows are converted
    date_format: str | None
    numbers: list[int]
    texts: list[int]
    features: list[int]  # those two, and the ones whose type is no number and no text
    target: int | None
    group: int | None
    time: int | None
    weight: int | None

    @classmethod
    def of(cls, sheet: Sheet, frame: pd.DataFrame, roles: Roles, notation: cells.Notation) -> "Conversion":
        """For this sample of the labelled rows. One error lists the slips of every column."""
        header = sheet.header
        target, group, time, weight = roles.places_in(header)
        if target is not None and target in (group, time, weight):
            raise ValueError(f"column {header[target]!r} holds the labels, so it can have no other role")
        if not sheet.is_typed and _is_a_row(header, frame.head(COMPARED_ROWS), notation):
            warnings.warn(Message(f"The header {header[:6]} looks like a row of data. ", NO_HEADER, "."), stacklevel=1)
        skipped = {target, group, time, weight, *(find_column(header, name) for name in roles.ignore)}
        features = _feature_places(header, frame, skipped)
        as_text = {find_column(header, name) for name in roles.categorical_features}
        plain = [place for place in features if place in as_text or not _is_other(frame[place])]
        texts = [place for place in plain if place in as_text or kinds.is_text(frame[place], notation, sheet.is_typed)]
        numbers = [place for place in plain if place not in texts]
        check_first_row(frame, numbers, texts if target is None else [*texts, target], notation)
        _check_slips(header, frame[numbers], notation)
        date_format = None if time is None else keys.date_format(header[time], frame[time], notation)
        places = numbers, texts, features, target, group, time, weight
        return cls(header, notation, {}, date_format, *places)

    def converted(self, frame: pd.DataFrame) -> pd.DataFrame:
        """With names, and the type that each column's role needs. A slip or a missing label is an error."""
        header, notation = self.header, self.notation
        columns: dict[int, Any] = {place: frame[place].array for place in self.features}
        columns |= {place: cells.levels(frame[place], notation) for place in self.texts}
        for place in self.numbers + ([] if self.weight is None else [self.weight]):
            columns[place] = cells.numbers(header[place], frame[place], notation)
        if self.group is not None:
            columns[self.group] = keys.group_names(header[self.group], frame[self.group], notation)
        if self.time is not None:
            columns[self.time] = keys.instants(header[self.time], frame[self.time], notation, self.date_format)
        if self.target is not None:
            columns[self.target] = cells.labels(header[self.target], frame[self.target], notation, self.spellings)
        named = {self.name(place): values for place, values in columns.items()}
        return pd.DataFrame(named, frame.index, copy=False)

    def name(self, place: int) -> str:
        """A column without one is called by its position."""
        return self.header[place] or f"#{place + 1}"


def _is_other(column: pd.Series) -> bool:
    return column.dtype.kind == "M" or cells.is_nested(column)


def _check_slips(header: list[str], numbers: pd.DataFrame, notation: cells.Notation) -> None:
    errors = []
    for place, column in numbers.items():
        words = cells.parsed(column, notation).words
        problems = cells.slips(header[place], column, words, notation, SHOWN_SLIPS) if words.any() else []
        errors += problems
        if words.sum() > len(problems):
            errors.append(f"and {words.sum() - len(problems):,} more in {header[place]!r}")
    if errors:
        remedies = ". Correct the cells, name a marker of gaps with ", Setting("gaps"), ", or give the column to "
        raise ValueError(
            Message(joined_by("; ", errors), *remedies, Setting("ignore"), " or ", Setting("categorical_features"))
        )


def _feature_places(header: list[str], frame: pd.DataFrame, skipped: set[int | None]) -> list[int]:
    places = []
    for place, name in enumerate(header):
        if place in skipped:
            continue
        if name:
            places.append(find_column(header, name))  # which refuses a name that two columns have
        elif "".join(cells.texts(frame[place])).strip():
            cause = f"column #{place + 1} has no name. Name it, or leave it out with "
            raise ValueError(Message(cause, Setting("ignore", [f"#{place + 1}"])))
    return places


def _is_a_row(header: list[str], frame: pd.DataFrame, notation: cells.Notation) -> bool:
    """Whether most names are numbers above numbers, or values of their own columns."""
    alike = 0
    for place in frame.columns:
        name = header[place]
        sample = cells.texts(frame[place], notation.decimal)
        values, words, _ = cells.parsed(pd.Series([name, sample[0]]), notation)
        both_numbers = not words.any() and np.isfinite(values[0])
        alike += both_numbers or name in map(tidy, sample)
    return alike > frame.shape[1] / 2
