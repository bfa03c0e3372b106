"""What each column of a table is for. It is decided once, perhaps on a sample, and then converts any of the rows.

A frame's columns are labelled by their places in the header, and its index has each row's line.
"""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.region.text import counted
from cutplane.tables import cells, keys
from cutplane.tables.delimited import NO_HEADER, find_column, tidy
from cutplane.tables.kinds import Decider, Feature

COMPARED_ROWS = 1000  # in which a header that is really a row would meet its own values again


class Roles(NamedTuple):
    """The columns that are no plain features, each by name or as ``#N``, and how to treat gaps."""

    target: str | None
    ignore: Sequence[str] = ()
    category: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    gaps: Sequence[str] | None = None  # in place of the usual markers
    skip_unlabelled: bool = False


class Layout(NamedTuple):
    """The decisions. Columns are given by their places in the header."""

    header: list[str]
    target: int
    group: int | None
    time: int | None
    notation: cells.Notation
    skip_unlabelled: bool
    features: tuple[Feature, ...]
    spellings: dict[object, tuple[int, str]]  # of the labels, with their first lines

    @property
    def numbers(self) -> list[int]:
        """The features that are no categories."""
        return [feature.place for feature in self.features if feature.levels is None]

    def labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Without the rows that ``--skip-unlabelled`` leaves out."""
        return frame[~cells.gaps(frame[self.target], self.notation)] if self.skip_unlabelled else frame

    def converted(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
        """The features and the labels of these :meth:`labelled` rows. A slip or a missing label is an error."""
        columns = {each.name: each.converted(frame[each.place], self.notation) for each in self.features}
        y = cells.labels(self.header[self.target], frame[self.target], self.notation, dict(self.spellings))
        return pd.DataFrame(columns), y


def decided(header: list[str], frame: pd.DataFrame, roles: Roles, decimal: str, is_typed: bool = False) -> Layout:
    """The columns without a role are features. It says what it does with any that is not plain numbers."""
    layout = _with_roles(header, roles, decimal)
    frame = layout.labelled(frame)
    if frame.empty:
        raise ValueError(f"no row has a label in column {header[layout.target]!r}")
    if not is_typed and _is_a_row(header, frame.head(COMPARED_ROWS), layout.notation):
        warnings.warn(f"The header {header[:6]} looks like a row of data. {NO_HEADER}.", stacklevel=1)

    as_text = {find_column(header, name) for name in roles.category}
    decider = Decider(layout.notation)
    features = []
    for place in _feature_places(layout, frame, roles.ignore):
        if place in as_text:
            features.append(decider.category(header[place], place, frame[place]))
        else:
            features.append(decider.column(header[place], place, frame[place], is_typed))
    if decider.errors:
        raise ValueError(
            f"{'; '.join(decider.errors)}. Correct the cells, name a marker of gaps with --gaps, or give the column "
            "to --ignore or --category"
        )
    cells.labels(header[layout.target], frame[layout.target], layout.notation, layout.spellings)
    for notice in decider.notices:
        warnings.warn(notice, stacklevel=1)
    if not any(features):
        raise ValueError("no column is left for the features")
    return layout._replace(features=tuple(filter(None, features)))


def warn_of_unlabelled(count: int) -> None:
    """Say how many rows ``--skip-unlabelled`` left out, if any."""
    if count:
        warnings.warn(f"Left out {counted(count, 'row')} with no label.", stacklevel=1)


def _with_roles(header: list[str], roles: Roles, decimal: str) -> Layout:
    assert roles.target is not None
    target = find_column(header, roles.target)
    group = None if roles.group is None else find_column(header, roles.group)
    time = None if roles.time is None or roles.time == keys.FILE_ORDER else find_column(header, roles.time)
    if target in (group, time):
        raise ValueError(f"column {header[target]!r} holds the labels. Give --group or --time another column")
    notation = cells.Notation(decimal, cells.GAP_SPELLINGS if roles.gaps is None else roles.gaps)
    return Layout(header, target, group, time, notation, roles.skip_unlabelled, features=(), spellings={})


def _feature_places(layout: Layout, frame: pd.DataFrame, ignore: Sequence[str]) -> list[int]:
    skipped = {layout.target, layout.group, layout.time, *(find_column(layout.header, name) for name in ignore)}
    places = []
    for place, name in enumerate(layout.header):
        if place in skipped:
            continue
        if name:
            places.append(find_column(layout.header, name))  # which refuses a name that two columns have
        elif "".join(cells.texts(frame[place])).strip():
            raise ValueError(f"column #{place + 1} has no name. Name it, or leave it out with --ignore '#{place + 1}'")
    return places


def _is_a_row(header: list[str], frame: pd.DataFrame, notation: cells.Notation) -> bool:
    """Whether most names are numbers above numbers, or values of their own columns."""
    alike = 0
    for place, name in enumerate(header):
        sample = cells.texts(frame[place], notation.decimal)
        values, words, _ = cells.parsed(pd.Series([name, sample[0]]), notation)
        both_numbers = not words.any() and np.isfinite(values[0])
        alike += both_numbers or name in map(tidy, sample)
    return alike > len(header) / 2
