"""Columns that are no features, but say which rows belong together and which came first."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from cutplane.arrays import Ints
from cutplane.messages import Message, Setting
from cutplane.tables import cells
from cutplane.tables.delimited import caseless

FILE_ORDER = "#0"  # in place of a column of times
USE_ISO = Message(
    "Write times as numbers or as 2024-12-31 23:59:00, or use ",
    Setting("time", FILE_ORDER),
    " for the file's own order",
)


def group_names(name: str, column: pd.Series, notation: cells.Notation) -> Any:
    """Each row's group as caseless text, which is the same in any piece of the table."""
    _check_filled(name, column, notation, "group")
    places, different = cells.distinct(column, notation.decimal)
    return np.array([caseless(text) for text in different], dtype=object)[places]


def date_format(name: str, column: pd.Series, notation: cells.Notation) -> str | None:
    """The one that reads these times, or None if they are numbers."""
    _check_filled(name, column, notation, "time")
    if column.dtype.kind == "M":
        return "ISO8601"
    first = cells.as_text(column.iloc[0], notation.decimal).strip()
    if notation.number(first) is not None or cells.has_other_mark(first, notation):
        return None
    readings = {form: _dates(column, form) for form in _date_formats(first)}
    orders = {form: _ranks(dates) for form, dates in readings.items() if dates.notna().all()}
    if not orders:
        first_failures = [int(dates.isna().argmax()) for dates in readings.values()]
        raise _no_date(name, column, max(first_failures))
    form, order = next(iter(orders.items()))
    if not all(np.array_equal(order, other) for other in orders.values()):
        raise ValueError(Message(f"the dates in column {name!r} could start with the day or with the month. ", USE_ISO))
    return form


def instants(name: str, column: pd.Series, notation: cells.Notation, form: str | None) -> Any:
    """A number for each row's time, by :func:`date_format`'s answer. It is the same in any piece of the table."""
    if form is None:
        _check_filled(name, column, notation, "time")
        return cells.numbers(name, column, notation)
    dates = _dates(column, form)
    if dates.isna().any():
        _check_filled(name, column, notation, "time")
        raise _no_date(name, column, int(dates.isna().argmax()))
    return dates.dt.tz_localize(None).to_numpy("datetime64[us]").astype(np.int64)


def _dates(column: pd.Series, form: str) -> pd.Series:
    if column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True)
    written = pd.Series([text.strip() for text in cells.texts(column)])
    return pd.to_datetime(written, format=form, utc=True, errors="coerce")


def _no_date(name: str, column: pd.Series, row: int) -> ValueError:
    cell = cells.as_text(column.iloc[row]).strip()[: cells.SHOWN_LENGTH]
    return ValueError(
        Message(f"line {column.index[row]}, column {name!r} holds {cell!r}, which cannot be read as a date. ", USE_ISO)
    )


def _date_formats(first: str) -> list[str]:
    """Those that the first date allows. After a leading year, the month always comes next."""
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on a guess that goes against dayfirst
        guesses = [guess_datetime_format(first, dayfirst=day_first) for day_first in (False, True)]
    dated = [guess for guess in guesses if guess and "%y" in guess.lower()]
    day_after_year = "Y-%d", "Y/%d", "Y.%d", "Y%d"
    return ["ISO8601", *(guess for guess in dated if not guess[1:].startswith(day_after_year))]


def _check_filled(name: str, column: pd.Series, notation: cells.Notation, noun: str) -> None:
    gaps = cells.gaps(column, notation)
    if gaps.any():
        raise ValueError(
            f"line {column.index[gaps.argmax()]}, column {name!r} has no {noun}. Fill it in or delete the row"
        )


def _ranks(values: Any) -> Ints:
    return pd.factorize(values, sort=True)[0]
