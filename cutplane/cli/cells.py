"""Turning cells into numbers and labels, without guessing."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.cli.delimited import folded
from cutplane.files import NUMBER

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?"}


def numbers(column: pd.Series, decimal: str, advice: str = "") -> Floats:
    """Every cell must be a plain, finite number."""
    text = column if decimal == "." else column.str.replace(".", "?").str.replace(",", ".")
    plain = text.str.fullmatch(NUMBER).to_numpy(dtype=bool)
    values = np.where(plain, text.to_numpy(dtype=object), "nan").astype(np.float64)
    if np.isfinite(values).all():
        return values
    line = column.index[np.isfinite(values).argmin()]
    cell = column[line]
    place = f"line {line}, column {column.name!r}"
    other = "," if decimal == "." else "."
    if not cell:
        raise ValueError(f"{place} is empty. Fill it in or delete the row")
    if other in cell and re.fullmatch(NUMBER, cell.replace(",", ".")):
        raise ValueError(f"{place} holds {cell!r}. If {other!r} is the decimal mark, use --decimal {other}")
    raise ValueError(f"{place} holds {cell[:40]!r}, which is not a finite number. Correct it{advice}")


def labels(column: pd.Series) -> Any:
    """Every cell must be filled in, and no two spellings may look like one label."""
    spellings = column.drop_duplicates()
    seen: dict[object, tuple[Any, str]] = {}
    for line, label in spellings.items():
        if folded(label) in MISSING:
            raise ValueError(
                f"line {line}, column {column.name!r} has no label ({label!r}). Fill it in or delete the row"
            )
        first, spelling = seen.setdefault(meaning(label), (line, label))
        if spelling != label:
            raise ValueError(
                f"column {column.name!r} has {spelling!r} on line {first} and {label!r} on line {line}, which "
                "differ only in case or spelling. Write each label one way"
            )
    return column.to_numpy(dtype=object)


def meaning(label: str) -> object:
    """Equal for spellings such as "OK" and "ok", or "1" and "1.0"."""
    return float(label.replace(",", ".")) if re.fullmatch(NUMBER, label.replace(",", ".")) else folded(label)
