"""What a column's cells are: numbers, levels, or something that no feature can be made of."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd

from cutplane.arrays import Floats, Ints
from cutplane.files import NUMBER

NUMBERS = "numbers"
LEVELS = "levels"
DATES = "dates"
CLOCK_TIMES = "clock times"
LISTS = "lists"

KINDS = {  # by pandas' word for the values
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"], NUMBERS),
    **dict.fromkeys(["timedelta", "timedelta64", "complex"], NUMBERS),
    **dict.fromkeys(["datetime", "datetime64", "date", "period"], DATES),
    "time": CLOCK_TIMES,
}
TRUTHS = {"true": True, "false": False}
WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]{0,30}))(?:\.0+)?")
SECOND = np.timedelta64(1, "s")


def as_series(cells: Any) -> pd.Series:
    """One cell or many. NumPy would turn a NaN among words into a word."""
    if isinstance(cells, pd.Series):
        return cells
    if np.ndim(cells) == 0:
        cells = np.asarray(cells)[None] if isinstance(cells, np.ndarray | np.number) else [cells]
    dtype = object if _is_text(cells) else getattr(cells, "dtype", object)
    return pd.Series(cells, dtype=dtype, copy=False)


def _is_text(cells: Any) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "US"


def kind_of(cells: pd.Series) -> str:
    """One of the five."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return LEVELS
    if cells.dtype.kind in "biufcm":
        return NUMBERS
    first = cells.head(1).dropna().tolist() or cells.dropna().head(1).tolist()
    if any(map(pd.api.types.is_list_like, first)):
        return LISTS
    if cells.dtype != object and first and isinstance(first[0], str):
        return LEVELS
    values = cells if cells.dtype == object else pd.Series(first or [""], dtype=object)
    return KINDS.get(pd.api.types.infer_dtype(values, skipna=True), LEVELS)


def numbers_of(cells: pd.Series, name: str) -> Floats:
    """With NaN for a gap. A duration is in seconds, whatever its unit."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return cells.to_numpy()
    if cells.dtype.kind in "Mc":
        raise ValueError(f"Column {name!r} must hold real numbers, and its type is {cells.dtype}.")
    if cells.dtype.kind == "m" or _holds_durations(cells):
        return np.asarray(pd.to_timedelta(cells) / SECOND, dtype=np.float64)
    try:
        dtype = object if cells.dtype.kind == "O" else cells.dtype
        return cells.astype(dtype).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} must hold numbers: {error}.") from error


def _holds_durations(cells: pd.Series) -> bool:
    first = cells.dropna().head(1).tolist() if cells.dtype == object else []
    return any(isinstance(cell, datetime.timedelta | np.timedelta64) for cell in first)


def distinct(cells: pd.Series) -> tuple[Ints, list[Any]]:
    """Each cell's place among the different values, or -1 for a gap; and those values, as JSON could hold them."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        places, values = cells.cat.codes.to_numpy(), cells.cat.categories
    else:
        places, values = pd.factorize(cells.map(str, na_action="ignore") if kind_of(cells) == LISTS else cells)
    return places, [value if isinstance(value, str) else _plain(value) for value in values.tolist()]


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value if isinstance(value, int | float) else str(value)


def level_key(value: Any) -> Any:
    """Equal for the spellings of one level: 1, 1.0 and True, as values or as text."""
    if not isinstance(value, str) or value[:1] not in "-0123456789tTfF":
        return value
    whole = WHOLE.fullmatch(value)
    return int(whole[1]) if whole else TRUTHS.get(value.lower(), value)


def as_parsed(value: Any) -> Any:
    """The number or truth that a reader such as pandas makes of a cell's text, if any."""
    if not isinstance(value, str):
        return value
    return float(value) if re.fullmatch(NUMBER, value) else TRUTHS.get(value.lower(), value)
