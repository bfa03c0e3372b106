"""Columns that are no features, but say which rows belong together and which came first."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from cutplane.arrays import Ints
from cutplane.tables import cells
from cutplane.tables.delimited import caseless

FILE_ORDER = "#0"  # in place of a column of times
USE_ISO = f"Write times as numbers or as 2024-12-31 23:59:00, or use --time '{FILE_ORDER}' for the file's own order"


def groups(name: str, column: Sequence[str], lines: Sequence[int]) -> Ints:
    """A number for each row's group, which does not depend on the order of the rows. Case and spacing are ignored."""
    _check_filled(name, column, lines, "group")
    return _ranks(pd.Series([caseless(cell) for cell in column]))


def times(name: str, column: Sequence[str], lines: Sequence[int], decimal: str) -> Ints:
    """Each row's rank in time, from numbers or dates. Equal times have equal ranks."""
    _check_filled(name, column, lines, "time")
    numbers = cells.parsed(column, decimal)
    if not numbers.words.any():
        return _ranks(pd.Series(numbers.values))
    if not numbers.words[0] or cells.has_other_mark(column[0], decimal):
        row = int(numbers.words.argmax())
        raise ValueError(cells.not_a_number(lines[row], name, column[row], decimal))
    texts = pd.Series([cell.strip() for cell in column])
    readings = [pd.to_datetime(texts, format=form, utc=True, errors="coerce") for form in _date_formats(texts[0])]
    orders = [_ranks(dates) for dates in readings if dates.notna().all()]
    if not orders:
        row = max(int(dates.isna().argmax()) for dates in readings)
        cell = texts[row][: cells.SHOWN_LENGTH]
        raise ValueError(
            f"line {lines[row]}, column {name!r} holds {cell!r}, which cannot be read as a date. {USE_ISO}"
        )
    if not np.array_equal(orders[0], orders[-1]):
        raise ValueError(f"the dates in column {name!r} could start with the day or with the month. {USE_ISO}")
    return orders[0]


def _date_formats(first: str) -> list[str]:
    """Those that the first date allows. After a leading year, the month always comes next."""
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on a guess that goes against dayfirst
        guesses = [guess_datetime_format(first, dayfirst=day_first) for day_first in (False, True)]
    dated = [guess for guess in guesses if guess and "%y" in guess.lower()]
    return ["ISO8601", *(guess for guess in dated if not guess[1:].startswith(("Y-%d", "Y/%d", "Y.%d", "Y%d")))]


def _check_filled(name: str, column: Sequence[str], lines: Sequence[int], noun: str) -> None:
    gaps = {cell for cell in set(column) if cells.is_gap(cell)}
    for line, cell in zip(lines, column, strict=True):
        if cell in gaps:
            raise ValueError(f"line {line}, column {name!r} has no {noun}. Fill it in or delete the row")


def _ranks(values: pd.Series) -> Ints:
    return pd.factorize(values, sort=True)[0]
