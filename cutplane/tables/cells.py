"""Turning cells into numbers, levels and labels, without guessing.

A column is a Series of any type, with each row's line in its index.
"""

import contextlib
import datetime
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Floats, Ints
from cutplane.files import NUMBER
from cutplane.messages import Message, Setting
from cutplane.schema.cells import numbers_of
from cutplane.sources.sampling import check_class_count
from cutplane.tables.delimited import caseless, tidy

GAP_SPELLINGS = ("", "NA", "N/A", "#N/A", "NaN", "null", "?")
TRUTHS = {"true": 1.0, "false": 0.0}
SHOWN_LENGTH = 40
_NUMBER = re.compile(NUMBER)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_SWAPPED_MARKS = str.maketrans(".,", ",.")


class Notation:
    """How a table writes its numbers and its gaps. An empty cell is always a gap."""

    def __init__(self, decimal: str = ".", gaps: Sequence[str] | None = None) -> None:
        self.decimal = decimal
        self._gap_words = {"", *map(caseless, GAP_SPELLINGS if gaps is None else gaps)}
        self._text_gaps = {""} if gaps is None else self._gap_words  # among words, NA may be North America
        self.gap_numbers = [number for number in map(_number, self._gap_words) if number is not None]

    def is_gap(self, text: str) -> bool:
        """Whatever its case; and the marker -999 also stands for -999.0."""
        return caseless(text) in self._gap_words or (bool(self.gap_numbers) and self.number(text) in self.gap_numbers)

    def is_text_gap(self, text: str) -> bool:
        """The same in a column of text, where only the markers that were given count."""
        if not self.is_gap(text):
            return False
        return caseless(text) in self._text_gaps or self.number(text) in self.gap_numbers

    def number(self, text: str) -> float | None:
        """If it is a plain one, with this decimal mark."""
        plain = self.with_point(text)
        return float(plain) if _NUMBER.fullmatch(plain) else None

    def with_point(self, text: str) -> str:
        """As it would be written where the decimal mark is a point."""
        return text.strip() if self.decimal == "." else text.strip().translate(_SWAPPED_MARKS)


class Parsed(NamedTuple):
    """A column read as numbers."""

    values: Floats  # NaN for a gap or a word
    words: Bools  # the cells that are neither finite numbers nor gaps
    has_truths: bool = False


def as_text(cell: Any, decimal: str = ".") -> str:
    """As a text file would hold it, so that every format gives the same levels and labels."""
    if isinstance(cell, str):
        return cell
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, datetime.timedelta):
        return as_text(cell.total_seconds(), decimal)
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, float | np.floating | Decimal):
        return str(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)


def distinct(column: pd.Series, decimal: str = ".") -> tuple[Ints, list[str]]:
    """Each cell's place among the column's different texts, and those texts."""
    if is_nested(column) or (column.dtype == object and pd.api.types.infer_dtype(column) != "string"):
        column = pd.Series([as_text(cell, decimal) for cell in column], dtype=object)  # a list cannot be hashed
    places, values = pd.factorize(column, use_na_sentinel=False)
    return places, [as_text(value, decimal) for value in values.array]


def texts(column: pd.Series, decimal: str = ".") -> Any:
    """Every cell as text, in an array."""
    places, different = distinct(column, decimal)
    return np.array(different, dtype=object)[places]


def is_nested(column: pd.Series) -> bool:
    """Whether its cells are lists or records."""
    if column.dtype.kind != "O":
        return False
    return any(map(pd.api.types.is_list_like, column.dropna().head(1)))


def gaps(column: pd.Series, notation: Notation) -> Bools:
    """Which cells stand for no value."""
    if column.dtype.kind in "iufM" and not notation.gap_numbers:
        return column.isna().to_numpy()
    places, different = distinct(column, notation.decimal)
    return np.array([notation.is_gap(text) for text in different], dtype=bool)[places]


def parsed(column: pd.Series, notation: Notation) -> Parsed:
    """A number is plain and finite. True and False are 1 and 0."""
    if column.dtype.kind == "b":
        no_words = np.zeros(len(column), dtype=bool)
        return Parsed(column.to_numpy(np.float64, na_value=np.nan), no_words, has_truths=True)
    values = _at_once(column, notation.decimal)
    if values is not None:
        words = np.isinf(values)
        is_single = column.dtype.kind == "f" and column.dtype.itemsize == 4  # which has rounded a marker such as -9.9
        markers = np.array(notation.gap_numbers, dtype=np.float32 if is_single else np.float64)
        return Parsed(np.where(words | np.isin(values, markers), np.nan, values), words)
    places, different = distinct(column, notation.decimal)
    lowered = [text.strip().lower() for text in different]
    are_gaps = np.array([notation.is_gap(text) for text in lowered], dtype=bool)
    values = np.array([TRUTHS.get(text, notation.number(text)) for text in lowered], dtype=np.float64)
    words = ~np.isfinite(values) & ~are_gaps
    values[words | are_gaps] = np.nan
    return Parsed(values[places], words[places], not TRUTHS.keys().isdisjoint(lowered))


def _at_once(column: pd.Series, decimal: str) -> Floats | None:
    """The numbers, if no cell needs a look of its own."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind == "m":
        return numbers_of(column, "")
    if decimal != ".":
        return None
    cells = column.tolist()
    with contextlib.suppress(TypeError, ValueError):  # a cell that is no text, or no number
        joined = "".join(cells)
        if joined.isascii() and "_" not in joined:  # then Python reads no more than we allow
            values = np.fromiter(map(float, cells), np.float64, len(cells))
            return values if np.isfinite(values).all() else None
    return None


def slips(name: str, column: pd.Series, words: Bools, notation: Notation, most: int = 1) -> list[str]:
    """What is wrong with the first few of these cells, as far as can be told."""
    written = texts(column, notation.decimal)
    rows = np.flatnonzero(words)[:most]
    advice = _about_marks(written[rows[0]], written, notation)
    problems = [
        f"line {column.index[row]}, column {name!r} holds {written[row].strip()[:SHOWN_LENGTH]!r}" for row in rows
    ]
    if advice:  # the other cells have the same cause
        return [Message(problems[0], advice)]
    return [f"{problem}, which is not a finite number" for problem in problems]


def _about_marks(cell: str, column: Sequence[str], notation: Notation) -> str:
    """A comma may divide thousands or start the decimals. The rest of the column often tells which."""
    other = "," if notation.decimal == "." else "."
    use_other = Message(f". If {other!r} is the decimal mark, use ", Setting("decimal", other))
    may_be_decimal = has_other_mark(cell, notation)
    if not _THOUSANDS.fullmatch(notation.with_point(cell)):
        return use_other if may_be_decimal else ""
    thousands = f", where {other!r} looks like a thousands separator. Write the numbers without it"
    different = set(column)
    if not may_be_decimal or any(notation.decimal in text and notation.number(text) for text in different):
        return thousands
    marked = [text for text in different if has_other_mark(text, notation)]
    if all(_THOUSANDS.fullmatch(notation.with_point(text)) for text in marked):
        return Message(thousands, use_other)
    return use_other


def has_other_mark(text: str, notation: Notation) -> bool:
    """Whether it would be a number only with the other decimal mark."""
    return notation.number(text) is None and _number(text) is not None


def numbers(name: str, column: pd.Series, notation: Notation) -> Floats:
    """With NaN for a gap. A word is an error that gives its line."""
    values, words, _ = parsed(column, notation)
    if words.any():
        raise ValueError(slips(name, column, words, notation)[0])
    return values


def levels(column: pd.Series, notation: Notation) -> pd.Categorical:
    """A column of text."""
    places, different = distinct(column, notation.decimal)
    return _categorical(places, [None if notation.is_text_gap(text) else tidy(text) for text in different])


def _categorical(places: Ints, spellings: Sequence[Any]) -> pd.Categorical:
    codes, categories = pd.factorize(np.array(spellings, dtype=object))
    return pd.Categorical.from_codes(codes[places], pd.Index(categories, dtype=object), validate=False)


def labels(name: str, column: pd.Series, notation: Notation, seen: dict[object, tuple[int, str]]) -> Any:
    """Every cell must be filled in, and no two spellings may look like one label.

    ``seen`` has each label's first line and spelling, by its meaning, and gains the new ones.
    """
    places, different = distinct(column, notation.decimal)
    spellings = [tidy(text) for text in different]
    check_class_count(len(different))
    lines = column.index[~pd.Index(places).duplicated()]
    for label, line in zip(spellings, lines, strict=True):
        if notation.is_gap(label):
            cause = f"line {line}, column {name!r} has no label ({label!r}). Fill it in, or leave such rows out with "
            keep = Message(f". If {label!r} is a label, list only the true markers of gaps with ", Setting("gaps"))
            raise ValueError(Message(cause, Setting("skip_unlabelled", True), keep if label else ""))
        first, spelling = seen.setdefault(meaning(label), (line, label))
        if spelling != label:
            raise ValueError(
                f"column {name!r} has {spelling!r} on line {first} and {label!r} on line {line}, which "
                "differ only in case or spelling. Write each label one way"
            )
    return _categorical(places, spellings)


def meaning(label: str) -> object:
    """Equal for spellings such as "OK" and "ok", or "1", "1.0" and "True"."""
    number = _number(label)
    return TRUTHS.get(caseless(label), caseless(label)) if number is None else number


def _number(text: str) -> float | None:
    """With either decimal mark."""
    plain = text.strip().replace(",", ".")
    return float(plain) if _NUMBER.fullmatch(plain) else None
