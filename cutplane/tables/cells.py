"""Turning cells into numbers, levels and labels, without guessing."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Floats
from cutplane.files import NUMBER
from cutplane.tables.delimited import caseless, tidy

GAP_SPELLINGS = ("", "NA", "N/A", "#N/A", "NaN", "null", "?")
GAPS = {spelling.lower() for spelling in GAP_SPELLINGS}
TRUTHS = {"true": 1.0, "false": 0.0}
SHOWN_LENGTH = 40
_NUMBER = re.compile(NUMBER)


class Parsed(NamedTuple):
    """A column read as numbers."""

    values: Floats  # NaN for a gap or a word
    words: Bools  # the cells that are neither numbers nor gaps
    has_truths: bool = False


def parsed(cells: Sequence[str], decimal: str) -> Parsed:
    """A number is plain and finite. True and False are 1 and 0."""
    joined = "".join(cells)
    if decimal == "." and joined.isascii() and "_" not in joined:  # then Python reads no more than we allow
        with contextlib.suppress(ValueError):
            values = np.fromiter(map(float, cells), np.float64, len(cells))
            if np.isfinite(values).all():
                return Parsed(values, np.zeros(len(cells), dtype=bool))
    places, distinct = pd.factorize(np.array(cells, dtype=object))
    lowered = [cell.strip().lower() for cell in distinct]
    values = np.array([_value(cell, decimal) for cell in lowered])
    words = ~np.isfinite(values) & np.array([cell not in GAPS for cell in lowered])
    return Parsed(np.where(words, np.nan, values)[places], words[places], not TRUTHS.keys().isdisjoint(lowered))


def _value(cell: str, decimal: str) -> float:
    plain = cell if decimal == "." else cell.replace(".", "?").replace(",", ".")
    return float(plain) if _NUMBER.fullmatch(plain) else TRUTHS.get(cell, np.nan)


def not_a_number(line: int, name: str, cell: str, decimal: str) -> str:
    """What is wrong with a cell, as far as can be told."""
    cell = cell.strip()
    other = "," if decimal == "." else "."
    problem = f"line {line}, column {name!r} holds {cell[:SHOWN_LENGTH]!r}"
    if has_other_mark(cell, decimal):
        return f"{problem}. If {other!r} is the decimal mark, use --decimal {other}"
    return f"{problem}, which is not a finite number"


def has_other_mark(cell: str, decimal: str) -> bool:
    """Whether it would be a number with the other decimal mark."""
    other = "," if decimal == "." else "."
    return other in cell and bool(_NUMBER.fullmatch(cell.strip().replace(",", ".")))


def is_gap(cell: str) -> bool:
    """Whether it stands for no value."""
    return caseless(cell) in GAPS


def labels(name: str, cells: Sequence[str], lines: Sequence[int]) -> Any:
    """Every cell must be filled in, and no two spellings may look like one label."""
    places, distinct = pd.factorize(np.array(cells, dtype=object))
    spellings = np.array([tidy(cell) for cell in distinct], dtype=object)
    seen: dict[object, tuple[int, str]] = {}
    for label, row in zip(spellings, np.unique(places, return_index=True)[1], strict=True):
        if is_gap(label):
            raise ValueError(
                f"line {lines[row]}, column {name!r} has no label ({label!r}). Fill it in or delete the row"
            )
        first, spelling = seen.setdefault(meaning(label), (lines[row], label))
        if spelling != label:
            raise ValueError(
                f"column {name!r} has {spelling!r} on line {first} and {label!r} on line {lines[row]}, which "
                "differ only in case or spelling. Write each label one way"
            )
    return spellings[places]


def meaning(label: str) -> object:
    """Equal for spellings such as "OK" and "ok", or "1" and "1.0"."""
    plain = label.strip().replace(",", ".")
    return float(plain) if _NUMBER.fullmatch(plain) else caseless(label)
