"""Finding the table in a text file: its header, its separator and its cells."""

import csv
import io
import unicodedata
from collections.abc import Sequence

import pandas as pd

SEPARATORS = (",", ";", "\t", "|")
HEADER_LINES = 50  # a title and notes may stand above the header, for up to this many lines
MOST_CELLS = 10**8


def folded(text: str) -> str:
    """What is left of a name when case, spacing and the spelling of accents are ignored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_cells(text: str, wanted: Sequence[str], fewest: int) -> pd.DataFrame:
    """The cells as text, indexed by line number. The header is the first line that has the ``wanted`` columns."""
    lines = text.split("\n")
    first, separator = _find_header(lines[:HEADER_LINES], wanted, fewest)
    width = 1 + max(line.count(separator) for line in lines[first:])
    if width * len(lines) > MOST_CELLS:
        raise ValueError(f"it has {len(lines):,} lines of up to {width:,} cells, and the limit is {MOST_CELLS:,} cells")
    source = io.StringIO("\n".join(lines[first:]))
    options = {"dtype": str, "keep_default_na": False, "skip_blank_lines": False, "skipinitialspace": True}
    cells = pd.read_csv(source, sep=separator, names=range(width), **options)
    cells = cells.fillna("").apply(lambda column: column.str.strip()).set_axis(cells.index + first + 1)
    header, cells = cells.iloc[0].tolist(), cells.iloc[1:]
    filled = cells != ""
    named = max(k for k, name in enumerate(header) if name) + 1
    if (overfull := filled.iloc[:, named:].any(axis=1)).any():
        raise ValueError(
            f"line {overfull.idxmax()} has more cells than the header's {named}. Name every column, and quote any cell "
            f"that holds {separator!r}"
        )
    used = [k for k in range(named) if header[k] or filled[k].any()]
    return cells.loc[filled.any(axis=1), used].set_axis([header[k] for k in used], axis=1)


def find_column(names: Sequence[str], name: str) -> int:
    """The column of this name, or failing that, the one that differs from it only in case or spacing."""
    places = [k for k, each in enumerate(names) if each == name]
    places = places or [k for k, each in enumerate(names) if folded(each) == folded(name)]
    if len(places) != 1:
        raise ValueError(f"it has {len(places) or 'no'} columns called {name!r}; the header is {list(names)}")
    return places[0]


def _find_header(lines: list[str], wanted: Sequence[str], fewest: int) -> tuple[int, str]:
    keys, nearest = {folded(name) for name in wanted}, list[str]()
    for separators in (SEPARATORS, (" ",)):  # any title has spaces, so they come last
        for number, line in enumerate(lines):
            readings = {separator: _fields(line, separator) for separator in separators}
            for separator, names in sorted(readings.items(), key=lambda reading: -len(reading[1])):
                if keys <= set(map(folded, names)) and len(names) >= fewest:
                    return number, separator
                if separator != " ":
                    nearest = max(nearest, names, key=lambda row: (len(keys & set(map(folded, row))), len(row)))
    if not nearest:
        raise ValueError("it is empty")
    if missing := [name for name in wanted if folded(name) not in map(folded, nearest)]:
        raise ValueError(
            f"it has no column called {', '.join(map(repr, missing))}; the header seems to be {nearest[:20]}"
        )
    raise ValueError(f"it needs at least {fewest} columns; the header seems to be {nearest[:20]}")


def _fields(line: str, separator: str) -> list[str]:
    try:
        return [
            name.strip()
            for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if name.strip()
        ]
    except csv.Error:
        return []
