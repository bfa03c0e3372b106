"""Whether a column of a file holds numbers, text, or numbers that were written wrongly."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.files import NUMBER
from cutplane.schema.dates import DATE
from cutplane.tables import cells

STRAY_SHARE = 0.1  # of a column's filled cells: this few words among numbers are mistakes, and not levels
FEW_WORDS = 5  # so are this many different words,
MANY_NUMBERS = 10  # among more different numbers than this
MANY_READINGS = 20  # more different values than this, such as <3 or 5 kg, are no levels

# Digits are grouped in threes, or in India in twos and a last three. A telephone number or an IP address is neither.
_GROUPED = r"[0-9]{1,3}(?:(?:[,'’\s][0-9]{2,3})*[,'’\s][0-9]{3}(?:[.,][0-9]+)?|(?:\.[0-9]{3}){1,2}(?:,[0-9]+)?)"
_UNGROUPED = r"[0-9]*[.,]?[0-9]+(?:[eE][-+−]?[0-9]+)?"
DECORATED = re.compile(rf"[-+−(]?[$€£¥]? ?[-+−]?(?:{_GROUPED}|{_UNGROUPED})\s?[%$€£¥)]?|[-+]?inf(?:inity)?", re.I)
READING = re.compile(rf"[<>≤≥~]?=? ?{NUMBER}\D{{0,6}}")  # with a bound's sign, a unit or a trailing minus
# Stricter, since it may claim a column with no plain number in it: 5 kg and 5.2kg, but not 1A, 12-KX or 0042 KX.
QUANTITY = re.compile(r"[<>≤≥~]?=? ?[-+]?(?!0[0-9])[0-9]+(?:[.,][0-9]+|(?=[ °]|-?$))(?P<unit>\D{0,6})")


def is_text(column: pd.Series, notation: cells.Notation, is_typed: bool) -> bool:
    """By its cells, and in a format that stores types also by its type. Numbers with slips among them are no text."""
    values, words, has_truths = cells.parsed(column, notation)
    places, different = cells.distinct(column[words], notation.decimal)
    counts: Counter[str] = Counter()
    for text, count in zip(different, np.bincount(places).tolist(), strict=True):
        counts[text.strip()] += count
    if is_typed and not has_truths and _is_stored_as_codes(column, values):
        return True
    if not counts or column.dtype.kind == "f":
        return False
    numbers = values[~np.isnan(values)]
    are_mostly_dates = _total(counts, DATE) > (counts.total() + len(numbers)) / 2
    return are_mostly_dates or not _are_slips(counts, numbers, has_truths)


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
