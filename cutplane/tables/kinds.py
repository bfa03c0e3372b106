"""Deciding what a column is: numbers, a category, or no feature."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.files import NUMBER
from cutplane.region.text import counted
from cutplane.tables import cells
from cutplane.tables.delimited import caseless, tidy

STRAY_SHARE = 0.1  # of a column's filled cells: this few words among numbers are mistakes, and not levels
FEW_WORDS = 5  # so are this many different words,
MANY_NUMBERS = 10  # among more different numbers than this
MANY_READINGS = 20  # more different values than this, such as <3 or 5 kg, are no levels
UNIQUE_SHARE = 0.7  # of its rows: a text column with this many different values names them
SHOWN_ERRORS = 5  # of one column

# Digits are grouped in threes, or in India in twos and a last three. A telephone number or an IP address is neither.
_GROUPED = r"[0-9]{1,3}(?:(?:[,'’\s][0-9]{2,3})*[,'’\s][0-9]{3}(?:[.,][0-9]+)?|(?:\.[0-9]{3}){1,2}(?:,[0-9]+)?)"
_UNGROUPED = r"[0-9]*[.,]?[0-9]+(?:[eE][-+−]?[0-9]+)?"
DECORATED = re.compile(rf"[-+−(]?[$€£¥]? ?[-+−]?(?:{_GROUPED}|{_UNGROUPED})\s?[%$€£¥)]?|[-+]?inf(?:inity)?", re.I)
READING = re.compile(rf"[<>≤≥~]?=? ?{NUMBER}\D{{0,6}}")  # with a bound's sign, a unit or a trailing minus
# Stricter, since it may claim a column with no plain number in it: 5 kg and 5.2kg, but not 1A, 12-KX or 0042 KX.
QUANTITY = re.compile(r"[<>≤≥~]?=? ?[-+]?(?!0[0-9])[0-9]+(?:[.,][0-9]+|(?=[ °]|-?$))(?P<unit>\D{0,6})")

_DAY = r"(?:0?[1-9]|[12][0-9]|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_YEAR = r"(?:1[6-9]|2[0-2])[0-9]{2}"
_MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAYS = (
    rf"{_YEAR}[-/.](?:{_MONTH}|{_MONTH_NAME})[-/.]{_DAY}",
    rf"{_YEAR}[-/](?:0[1-9]|1[0-2])",
    rf"{_DAY}[-/.]{_DAY}[-/.]{_YEAR}",
    rf"{_DAY}/{_DAY}/[0-9]{{2}}",
    rf"(?=.{{8}}){_DAY}[-.]{_DAY}[-.][0-9]{{2}}",  # in full, since 1.2.10 is rather a version
    rf"{_DAY}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH_NAME}[-/, ]*(?:{_YEAR}|[0-9]{{2}})",
    rf"{_MONTH_NAME}[-/ ](?:{_DAY}(?:st|nd|rd|th)?[-/, ]+)?{_YEAR}",
)
DATE = re.compile(rf"(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DAYS)})(?:(?:T|,? +)[0-9]{{1,2}}[:.][0-9]{{2}}.*)?", re.I)


class Feature(NamedTuple):
    """A column to learn from."""

    name: str
    place: int  # in the header
    levels: dict[str, str] | None = None  # a category's, by their caseless text; None for numbers

    def converted(self, column: pd.Series, notation: cells.Notation) -> pd.Series:
        """Numbers or levels, with NaN for a gap. A level that is new here stays as it is written."""
        if self.levels is not None:
            places, different = cells.distinct(column, notation.decimal)
            known = self.levels
            levels = [np.nan if notation.is_gap(text) else known.get(caseless(text), tidy(text)) for text in different]
            return pd.Series(np.array(levels, dtype=object)[places], dtype=object)
        values, words, _ = cells.parsed(column, notation)
        if words.any():
            raise ValueError(cells.slips(self.name, column, words, notation)[0])
        return pd.Series(values)


class Decider:
    """Collects every error and notice, so that one run lists them all. A method gives None to leave a column out."""

    def __init__(self, notation: cells.Notation) -> None:
        self.errors: list[str] = []
        self.notices: list[str] = []
        self._notation = notation

    def column(self, name: str, place: int, column: pd.Series, is_typed: bool) -> Feature | None:
        """By its cells, and in a format that stores types also by its type."""
        if cells.is_nested(column):
            self._leave_out(name, "holds lists or records")
            return None
        values, words, has_truths = cells.parsed(column, self._notation)
        counts = Counter(text.strip() for text in cells.texts(column[words], self._notation.decimal))
        if _total(counts, DATE) > (counts.total() + np.isfinite(values).sum()) / 2:
            self._leave_out(name, "holds dates", f" To test on the latest rows, add --time {name!r}.")
            return None
        if is_typed and not has_truths and _is_stored_as_codes(column, values):
            return self.category(name, place, column)
        if not counts:
            return self._numbers(name, place, values, has_truths)
        if column.dtype.kind != "f" and not _are_slips(counts, values[~np.isnan(values)], has_truths):
            return self.category(name, place, column)
        problems = cells.slips(name, column, words, self._notation, SHOWN_ERRORS)
        self.errors += problems
        if counts.total() > len(problems):
            self.errors.append(f"and {counts.total() - len(problems):,} more in {name!r}")
        return None

    def category(self, name: str, place: int, column: pd.Series) -> Feature | None:
        """Spellings that differ only in case or spacing become the commonest of them."""
        written = Counter(cells.texts(column, self._notation.decimal))
        filled = [text for text in written if not self._notation.is_gap(text)]
        levels: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for text in sorted(filled, key=lambda text: (-written[text], text)):
            level = levels.setdefault(caseless(text), tidy(text))
            counts[level] += written[text]
        if not levels or len(levels) > max(FEW_WORDS, UNIQUE_SHARE * counts.total()):
            self._leave_out(name, "has a different value in nearly every row" if levels else "is empty")
            return None
        notice = f"Column {name!r} is a category of {counted(len(levels), 'level')}."
        respelled = [text for text in filled if tidy(text) not in counts]
        if respelled:
            notice += f" Spellings such as {tidy(respelled[0])!r} are read as {levels[caseless(respelled[0])]!r}."
        gaps = len(column) - counts.total()
        if gaps:
            commonest = max(sorted(counts), key=counts.__getitem__)
            notice += f" The commonest, {commonest!r}, fills {counted(gaps, 'gap')}."
        self.notices.append(notice + self._about_markers(written, counts))
        return Feature(name, place, levels)

    def _about_markers(self, written: Counter[str], levels: Counter[str]) -> str:
        """A marker of gaps may be meant as a level, and a level as a marker."""
        markers = [tidy(text) for text in written if tidy(text) and self._notation.is_gap(text)]
        words = [level for level in levels if self._notation.number(level) is None]
        if 0 < len(words) <= FEW_WORDS and len(levels) - len(words) > MANY_NUMBERS:
            return f" Most levels are numbers. If {words[0]!r} marks a gap, name it with --gaps."
        if markers:
            return f' {markers[0]!r} is read as a gap. If it is a level, use --gaps "" or list the true markers.'
        return ""

    def _numbers(self, name: str, place: int, values: Floats, has_truths: bool) -> Feature | None:
        gaps = int(np.isnan(values).sum())
        if gaps == len(values):
            self._leave_out(name, "is empty")
            return None
        if has_truths:
            self.notices.append(f"Column {name!r}: True and False are read as 1 and 0.")
        if gaps:
            median = np.nanmedian(values)
            self.notices.append(f"Column {name!r}: its median, {median:.6g}, fills {counted(gaps, 'gap')}.")
        if len(values) > MANY_NUMBERS and (np.diff(np.sort(values)) == 1).all():
            self.notices.append(
                f"Column {name!r} seems to number the rows, yet it is a feature. Leave it out with --ignore."
            )
        return Feature(name, place)

    def _leave_out(self, name: str, reason: str, advice: str = "") -> None:
        self.notices.append(f"Column {name!r} {reason}, so it is left out.{advice}")


def _is_stored_as_codes(column: pd.Series, values: Floats) -> bool:
    """Digits that are stored as text are codes, unless a fraction, a blank or a word shows numbers read badly."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    are_whole = (values[column.notna().to_numpy()] % 1 == 0).all()
    return are_whole and pd.api.types.infer_dtype(column) == "string"


def _are_slips(words: Counter[str], numbers: Floats, has_truths: bool) -> bool:
    """Whether these are numbers written wrongly, and not levels. For that, most of the cells must be numbers."""
    filled = words.total() + len(numbers)
    different_numbers = len(np.unique(numbers))
    has_many_values = len(words) + different_numbers > MANY_READINGS
    # With separators, a currency, the other decimal mark or one unit, a cell is still a number to its writer.
    dressed = _total(words, DECORATED)
    if has_many_values:
        dressed = max(dressed, _with_one_unit(words))
    if len(numbers) + dressed <= filled / 2:
        return False
    readings = _total(words, READING) if has_many_values else 0
    if max(dressed, readings) > words.total() / 2:
        return True
    if words.total() <= max(1, STRAY_SHARE * filled):
        return len(numbers) > 1
    return not has_truths and len(words) <= FEW_WORDS and different_numbers > MANY_NUMBERS


def _with_one_unit(words: Counter[str]) -> int:
    """How many are quantities in the commonest unit."""
    units: Counter[str] = Counter()
    for word, count in words.items():
        match = QUANTITY.fullmatch(word)
        if match:
            units[match["unit"]] += count
    return max(units.values(), default=0)


def _total(words: Counter[str], pattern: re.Pattern[str]) -> int:
    return sum(count for word, count in words.items() if pattern.fullmatch(word))
