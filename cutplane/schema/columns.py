"""The columns of a raw table, and the one way in which their cells become numbers.

A column's *matching* says how its cells are compared with its levels and its markers of gaps.
"""

import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Floats
from cutplane.schema.cells import as_parsed, distinct, level_key, numbers_of
from cutplane.schema.curves import Curve

EXACT = "exact"  # as the pipeline that was folded does
BY_VALUE = "value"  # text keeps its letter case, but a number or a truth may come as text
CASELESS = "caseless"  # the same, in any case and spacing: the levels of a version 2 file from the command line
MATCHINGS = EXACT, BY_VALUE, CASELESS

NO_LEVEL = -1  # in place of a level's position: no indicator is set
NAN_LEVEL = "nan"  # stands for the gaps, where a pipeline made them a level of their own


class Number(NamedTuple):
    """A column that is one feature."""

    name: str
    fill: float | None = None  # for a gap; without one, a gap is no evidence
    markers: tuple[Any, ...] = ()  # values that mean a gap, besides NaN
    ignored: bool = False  # it only holds a place, and its cells may be anything
    weighs_gaps: bool = False  # a gap has a weight of its own, besides the fill's
    matching: str = EXACT
    curve: Curve | None = None

    @property
    def features(self) -> tuple[str, ...]:
        """Their names."""
        return (self.name,)

    def encoded(self, cells: pd.Series) -> Floats:
        """Its numbers, with NaN for a gap."""
        if self.ignored:
            return np.zeros(len(cells))
        return numbers_of(cells.mask(self._are_marked(cells)) if self.markers else cells, self.name)

    def _are_marked(self, cells: pd.Series) -> Bools:
        if self.matching == EXACT:
            return cells.isin(self.markers).to_numpy()
        meanings = {_meaning(marker) for marker in self.markers}
        if cells.dtype.kind in "iuf":
            numbers = [meaning for meaning in meanings if isinstance(meaning, float)]
            is_single = cells.dtype.kind == "f" and cells.dtype.itemsize == 4  # which has rounded a marker such as -9.9
            return cells.isin(np.array(numbers, dtype=np.float32 if is_single else np.float64)).to_numpy()
        places, values = distinct(cells)
        return np.array([*(_meaning(value) in meanings for value in values), False])[places]


class Category(NamedTuple):
    """A column with an indicator for each of its levels. The next three fields are positions among those."""

    name: str
    levels: tuple[Any, ...]
    dropped: int | None = None  # it has no indicator
    fill: int | None = None  # for a gap; without one, a gap is no evidence, or to a pipeline an unknown level
    unknown: int | None = None  # what an unknown level gets; NO_LEVEL for no indicator, and None for no evidence
    markers: tuple[Any, ...] = ()
    matching: str = EXACT

    @property
    def shown(self) -> list[int]:
        """The positions of the levels that have an indicator."""
        return [place for place in range(len(self.levels)) if place != self.dropped]

    @property
    def choices(self) -> list[int]:
        """The positions of the levels that are values, and do not stand for the gaps or for a pool."""
        if self.matching == BY_VALUE:
            return [place for place in range(len(self.levels)) if place not in (self.fill, self.unknown)]
        gaps = (NAN_LEVEL, self.fill) if self.matching == EXACT else None
        return [place for place, level in enumerate(self.levels) if level is not None and (level, place) != gaps]

    @property
    def values(self) -> tuple[Any, ...]:
        """The levels as a pipeline's table holds them: NaN, and not its name, for the level of the gaps."""
        if NAN_LEVEL in self.markers:  # the text itself is what fills the gaps
            return self.levels
        gaps = NAN_LEVEL, self.fill
        return tuple(np.nan if (level, place) == gaps else level for place, level in enumerate(self.levels))

    @property
    def needs_a_level(self) -> bool:
        """Whether a row with none of its indicators set has an unknown level that counts as such."""
        return self.dropped is None and self.unknown != NO_LEVEL

    @property
    def features(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(f"{self.name}={self.levels[place]}" for place in self.shown)

    def encoded(self, cells: pd.Series) -> Floats:
        """The position of each cell's level, or NaN for no evidence."""
        places, values = distinct(cells)
        gap = self.fill if self.fill is not None or self.matching == BY_VALUE else self.unknown
        if self.matching == EXACT and cells.dtype == object:  # as in scikit-learn, None is a value like any other
            places = np.where([cell is None for cell in cells.tolist()], len(values), places)
            values.append(None)
        found = self._found(values, gap)
        if self.unknown is not None:
            is_used = np.bincount(places + 1, minlength=len(values) + 1)[1:] > 0
            strangers = [value for value, used in zip(values, is_used, strict=True) if used and value not in found]
            self._warn_of_respellings(strangers, self.fill is None and bool((places < 0).any()))
        positions = [found.get(value, self.unknown) for value in values]
        return np.array([*positions, gap], dtype=np.float64)[places]

    def _found(self, values: list[Any], gap: int | None) -> dict[Any, int | None]:
        """The position for each of these values that is a level or a marker."""
        if self.matching == EXACT:
            known = {level: place for place, level in enumerate(self.values)} | dict.fromkeys(self.markers, gap)
            return {value: known[value] for value in values if value in known}
        spelled = {self.levels[place]: place for place in self.choices} | dict.fromkeys(self.markers, gap)
        key = _meaning if self.matching == CASELESS else level_key
        keyed = {key(level): place for level, place in spelled.items()}
        keyed |= {_meaning(marker): gap for marker in self.markers}
        # A reader makes 7 of the level "007", and the text "0.5" of the level 0.5. But "07" is not "007".
        parsed = {(isinstance(level, str), as_parsed(level)): place for level, place in spelled.items()}
        marked = {_meaning(marker) for marker in self.markers}
        found = {}
        for value in values:
            other_type = not isinstance(value, str), as_parsed(value)
            if value in spelled or key(value) in keyed:
                found[value] = spelled[value] if value in spelled else keyed[key(value)]
            elif other_type in parsed or (marked and _meaning(value) in marked):
                found[value] = parsed.get(other_type, gap)
        return found

    def _warn_of_respellings(self, strangers: list[Any], has_gaps: bool) -> None:
        """A pipeline takes these for unknown levels in silence."""
        if self.matching != EXACT:
            return
        gaps = [] if self.fill is None else [np.nan]
        levels = {_meaning(level): level for level in (*gaps, *self.markers, *self.values)}
        for value in [*strangers, *[np.nan] * has_gaps]:
            if _meaning(value) in levels:
                level = levels[_meaning(value)]
                message = f"Column {self.name!r} holds {value!r}, which is not {level!r}, so it is an unknown level."
                warnings.warn(message, stacklevel=1)
                return

    def level_of(self, indicators: Floats) -> Any:
        """The level that these stand for."""
        place = self.shown[indicators.argmax()] if indicators.any() else self.dropped
        return self.levels[place or 0]


Column = Number | Category


def spans(columns: Sequence[Column]) -> list[slice]:
    """Each column's features."""
    widths = [1 if isinstance(column, Number) else len(column.shown) for column in columns]
    ends = np.cumsum(widths).tolist()
    return [slice(end - width, end) for width, end in zip(widths, ends, strict=True)]


def encoded_table(columns: Sequence[Column], cells: Sequence[pd.Series]) -> Floats:
    """A number for each cell, in the narrowest type that the columns share."""
    dtypes: dict[tuple[Any, ...], set[Any]] = {}
    for column, each in zip(columns, cells, strict=True):
        if column.matching == EXACT and any(isinstance(marker, Real) for marker in column.markers):
            dtypes.setdefault(column.markers, set()).add(each.dtype)
    parts = []
    for column, each in zip(columns, cells, strict=True):
        if column.markers in dtypes:
            column = _with_rounded_markers(column, each, dtypes[column.markers])
        parts.append(column.encoded(each))
    if len({len(part) for part in parts}) > 1:
        raise ValueError("The columns of X differ in length.")
    return np.array(parts).T  # by columns, as they came


def _with_rounded_markers(column: Column, cells: pd.Series, dtypes: set[Any]) -> Column:
    """An imputer makes one array of its columns, which have these types, and rounds its marker to that array's type."""
    are_numbers = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
    common = np.result_type(*dtypes) if are_numbers else np.dtype(object)
    marker, *others = column.markers
    with np.errstate(over="ignore"):
        if common.kind == "f" and common.itemsize < 8:
            return column._replace(markers=(common.type(marker).item(), *others))
        rounded = float(np.float32(marker))
    if rounded != marker and cells.isin([rounded]).any():
        warnings.warn(
            f"Column {column.name!r} holds {rounded!r}, which is the gap marker {marker!r} rounded to float32. Among "
            "wider numbers it is no gap, here or in the pipeline. Give all the imputer's columns as float32.",
            stacklevel=1,
        )
    return column


def _meaning(cell: Any) -> Any:
    """The same for cells that differ only in case, spacing or type."""
    if cell is None or cell is pd.NA or cell != cell:
        return NAN_LEVEL
    return as_parsed(" ".join(cell.casefold().split())) if isinstance(cell, str) else cell
