"""Which of a table's columns are features, and the notices about the others."""

import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from cutplane.messages import Message, Setting
from cutplane.schema.cells import as_parsed
from cutplane.schema.columns import Category
from cutplane.schema.inference import Schema, about_left_out
from cutplane.tables.delimited import caseless, find_column, position
from cutplane.workflow.survey import Survey

ROW_NUMBERS = "whole numbers that only rise, as an ID does"
FEW_WORDS = 5  # so few different words,
MANY_NUMBERS = 10  # among more different numbers than this, may be markers of gaps


def as_list(given: Any) -> list[Any]:
    """A lone name or marker becomes a list of one, and not a list of its letters."""
    if given is None:
        return []
    return list(given) if pd.api.types.is_list_like(given) else [given]


def find_feature(names: Sequence[str], name: str, header: Sequence[str] = ()) -> int:
    """The place of the one that is meant. ``#N`` counts a file's columns if its header is given, and else the names."""
    try:
        if header and position(name) is not None:
            return list(names).index(header[find_column(header, name)])
        return find_column(names, name)
    except ValueError as error:
        raise ValueError(f"{name!r} is not one of the features, {list(names[:30])}.") from error


def features_among(names: list[str], survey: Survey, categorical: list[int], kept: list[int]) -> list[str]:
    """It says which columns are left out, and which levels may be slips."""
    schema = Schema.infer(survey.profile, names, categorical)
    left_out = dict(schema.left_out)
    numbering = [name for name in survey.numbering if names.index(name) not in (*categorical, *kept)]
    if len(numbering) < len(schema.columns):
        left_out |= dict.fromkeys(numbering, ROW_NUMBERS)
    if left_out:
        warnings.warn(about_left_out(left_out, "keep_features"), stacklevel=1)
    for column in schema.columns:
        if isinstance(column, Category):
            _warn_of_odd_levels(column.name, [str(column.levels[place]) for place in column.choices])
    return [name for name in names if name not in left_out]


def _warn_of_odd_levels(name: str, levels: list[str]) -> None:
    firsts = {caseless(level): level for level in reversed(levels)}
    respelled = [level for level in levels if firsts[caseless(level)] != level]
    if respelled:
        pair = f"{firsts[caseless(respelled[0])]!r} and {respelled[0]!r}"
        warnings.warn(
            f"Column {name!r} has both {pair}. They count as two levels, so write one way what is one.", stacklevel=1
        )
    words = [level for level in levels if isinstance(as_parsed(level), str)]
    if 0 < len(words) <= FEW_WORDS and len(levels) - len(words) > MANY_NUMBERS:
        cause = (
            f"Column {name!r} is a category, though most levels are numbers. If {words[0]!r} marks a gap, name it with "
        )
        warnings.warn(Message(cause, Setting("gaps"), "."), stacklevel=1)
