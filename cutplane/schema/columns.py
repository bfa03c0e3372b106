"""The columns of a raw table, and how they become a region's features: numbers, and 0/1 indicators of levels."""

import re
import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Floats, Ints
from cutplane.files import NUMBER

NO_LEVEL = -1  # in place of a level's position: no indicator is set
NAN_LEVEL = "nan"  # stands for the gaps, where they are a level of their own


class Number(NamedTuple):
    """A column that is one feature."""

    name: str
    fill: float | None = None  # for a gap; without one, a gap is an error
    markers: tuple[Any, ...] = ()  # values that mean a gap, besides NaN
    ignored: bool = False  # it only holds a place: the pipeline dropped it, and its cells may be anything

    @property
    def features(self) -> tuple[str, ...]:
        """Their names."""
        return (self.name,)

    @property
    def is_from_text_file(self) -> bool:
        """Whether its markers were read as text, whatever they look like."""
        return _are_from_text_file(self.markers)

    def encoded(self, cells: Any) -> Floats:
        """A row for each cell."""
        if self.ignored:
            return np.zeros((len(cells), 1))
        gaps = pd.isna(cells) | self._are_marked(cells)
        if gaps.any() and self.fill is None:
            raise ValueError(
                f"Column {self.name!r} has a gap in row {gaps.argmax()}, and the region has no value for one."
            )
        try:
            return np.where(gaps, self.fill or 0.0, cells).astype(np.float64)[:, None]
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {self.name!r} must hold numbers: {error}.") from error

    def _are_marked(self, cells: Any) -> Any:
        if not self.is_from_text_file:
            return _is_among(cells, self.markers)
        meanings = {_meaning(marker) for marker in self.markers}
        if cells.dtype.kind in "iuf":
            numbers = [meaning for meaning in meanings if isinstance(meaning, float)]
            return np.isin(cells, np.array(numbers, dtype=np.result_type(cells.dtype, np.float32)))
        return np.array([_meaning(cell) in meanings for cell in cells.tolist()], dtype=bool)


class Category(NamedTuple):
    """A column with an indicator for each of its levels. The next three fields are positions among those."""

    name: str
    levels: tuple[Any, ...]
    dropped: int | None = None  # it has no indicator
    fill: int | None = None  # for a gap; without one, a gap is an unknown level
    unknown: int | None = None  # what an unknown level gets; NO_LEVEL for no indicator, and None for an error
    markers: tuple[Any, ...] = ()

    @property
    def shown(self) -> list[int]:
        """The positions of the levels that have an indicator."""
        return [place for place in range(len(self.levels)) if place != self.dropped]

    @property
    def choices(self) -> list[int]:
        """The positions of the levels that are values, and do not just stand for the gaps."""
        gaps = None if self.is_from_text_file else (NAN_LEVEL, self.fill)
        return [place for place, level in enumerate(self.levels) if level is not None and (level, place) != gaps]

    @property
    def values(self) -> tuple[Any, ...]:
        """The levels as a table holds them: NaN, and not its name, for the level of the gaps."""
        if NAN_LEVEL in self.markers or self.is_from_text_file:  # the text itself is what fills the gaps
            return self.levels
        gaps = NAN_LEVEL, self.fill
        return tuple(np.nan if (level, place) == gaps else level for place, level in enumerate(self.levels))

    @property
    def is_from_text_file(self) -> bool:
        """Whether its levels were read as text, whatever they look like."""
        return _are_from_text_file(self.markers)

    @property
    def features(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(f"{self.name}={self.levels[place]}" for place in self.shown)

    def positions(self, cells: Any) -> Ints:
        """Of each cell's level."""
        gap = self.unknown if self.fill is None else self.fill
        known: dict[Any, int | None] = {}
        if self.is_from_text_file:  # another reader of that file would make numbers of some levels
            known = {_as_parsed(level): place for place, level in enumerate(self.levels)}
            known |= dict.fromkeys(map(_as_parsed, self.markers), gap)
        known |= {level: place for place, level in enumerate(self.levels)}
        known |= dict.fromkeys(self.markers, gap)
        values = cells.tolist()
        places = [gap if _is_nan(value) else known.get(value, self.unknown) for value in values]
        if None in places:
            value = values[places.index(None)]
            raise ValueError(f"Column {self.name!r} holds {value!r}, which is not among {list(self.levels[:30])}.")
        unknown = [value for value in values if (self.fill is None if _is_nan(value) else value not in known)]
        self._warn_of_respellings(unknown)
        return np.array(places, dtype=np.int64)

    def _warn_of_respellings(self, unknown: list[Any]) -> None:
        if not unknown:
            return
        gaps = [] if self.fill is None else [np.nan]
        levels = {_meaning(level): level for level in (*gaps, *self.markers, *self.levels)}
        for value in dict.fromkeys(unknown):
            if _meaning(value) in levels:
                level = levels[_meaning(value)]
                message = f"Column {self.name!r} holds {value!r}, which is not {level!r}, so it is an unknown level."
                warnings.warn(message, stacklevel=1)
                return

    def encoded(self, cells: Any) -> Floats:
        """A row for each cell."""
        return (self.positions(cells)[:, None] == self.shown).astype(np.float64)

    def level_of(self, indicators: Floats) -> Any:
        """The level that these stand for."""
        place = self.shown[indicators.argmax()] if indicators.any() else self.dropped
        return self.levels[place or 0]


Column = Number | Category


def spans(columns: Sequence[Column]) -> list[slice]:
    """Each column's features."""
    ends = np.cumsum([len(column.features) for column in columns]).tolist()
    return [slice(end - len(column.features), end) for column, end in zip(columns, ends, strict=True)]


def encoded_table(columns: Sequence[Column], cells: Sequence[Any]) -> Floats:
    """The features of a raw table, whose cells are matched with levels and markers just as scikit-learn does it."""
    dtypes: dict[tuple[Any, ...], set[Any]] = {}
    for column, each in zip(columns, cells, strict=True):
        dtypes.setdefault(column.markers, set()).add(each.dtype)
    parts = []
    for column, each in zip(columns, cells, strict=True):
        if any(isinstance(marker, Real) for marker in column.markers):
            column = _with_rounded_markers(column, each, dtypes[column.markers])
        if isinstance(column, Category):
            column = column._replace(levels=column.values)
        parts.append(column.encoded(each))
    return np.hstack(parts)


def _with_rounded_markers(column: Column, cells: Any, dtypes: set[Any]) -> Column:
    """An imputer makes one array of its columns, which have these types, and rounds its marker to that array's type."""
    are_numbers = all(dtype.kind in "biuf" for dtype in dtypes)
    common = np.result_type(*dtypes) if are_numbers else np.dtype(object)
    marker, *others = column.markers
    with np.errstate(over="ignore"):
        if common.kind == "f" and common.itemsize < 8:
            return column._replace(markers=(common.type(marker).item(), *others))
        rounded = float(np.float32(marker))
    if rounded != marker and _is_among(cells, (rounded,)).any():
        warnings.warn(
            f"Column {column.name!r} holds {rounded!r}, which is the gap marker {marker!r} rounded to float32. Among "
            "wider numbers it is no gap, here or in the pipeline. Give all the imputer's columns as float32.",
            stacklevel=1,
        )
    return column


def _are_from_text_file(markers: tuple[Any, ...]) -> bool:
    """An imputer has only one marker. A file has at least two: None, and the empty cell."""
    return len(set(markers) - {NAN_LEVEL}) > 1


def _meaning(cell: Any) -> Any:
    """The same for cells that differ only in case, spacing or type."""
    if cell is None or _is_nan(cell):
        return NAN_LEVEL
    return _as_parsed(cell.strip().casefold()) if isinstance(cell, str) else cell


def _as_parsed(level: Any) -> Any:
    """The number or truth that a reader such as pandas makes of a level's text, if any."""
    if not isinstance(level, str):
        return level
    if re.fullmatch(NUMBER, level):
        return float(level)
    return {"true": True, "false": False}.get(level.lower(), level)


def _is_nan(value: Any) -> bool:
    """As in scikit-learn, None is a value like any other unless an imputer was told otherwise."""
    return value is pd.NA or bool(value != value)


def _is_among(cells: Any, markers: tuple[Any, ...]) -> Any:
    return pd.Series(cells).isin(markers).to_numpy() if markers else np.False_
