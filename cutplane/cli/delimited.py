"""Finding the table in a text file: its header, its separator and its cells."""

import csv
import io
import unicodedata
from collections.abc import Iterator, Sequence

import pandas as pd

SEPARATORS = (",", ";", "\t", "|")
HEADER_LINES = 50  # a title and notes may stand above the header, for up to this many lines
MOST_CELLS = 10**8


def folded(text: str) -> str:
    """What is left of a name when case, spacing and the spelling of accents are ignored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_cells(text: str, wanted: Sequence[str], fewest: int) -> pd.DataFrame:
    """The cells as text, indexed by line number. The header is the first line that has the ``wanted`` columns."""
    lines = text.removeprefix("# ").split("\n")  # as NumPy writes a header
    first, separator = _find_header("\n".join(lines[:HEADER_LINES]), wanted, fewest)
    body = "\n".join(lines[first:])
    starts, lengths = zip(*((start, len(fields)) for start, fields in _records(body, separator)), strict=True)
    width = max(lengths)
    if width * len(lines) > MOST_CELLS:
        raise ValueError(f"it has {len(lines):,} lines of up to {width:,} cells, and the limit is {MOST_CELLS:,} cells")
    options = {"dtype": str, "keep_default_na": False, "skip_blank_lines": False, "skipinitialspace": True}
    cells = pd.read_csv(io.StringIO(body), sep=separator, names=range(width), **options)
    cells = cells.fillna("").apply(lambda column: column.str.strip()).set_axis([first + 1 + start for start in starts])
    header = cells.iloc[0].tolist()
    cells = cells.iloc[1:]
    filled = cells != ""
    named = max(k for k, name in enumerate(header) if name) + 1
    if (overfull := filled.iloc[:, named:].any(axis=1)).any():
        raise ValueError(
            f"line {overfull.idxmax()} has more cells than the header's {named}. Name every column, and quote any cell "
            f"that holds {separator!r}"
        )
    if (short := filled.any(axis=1) & (pd.Series(lengths[1:], cells.index) < named)).any():
        raise ValueError(f"line {short.idxmax()} has fewer cells than the header's {named}")
    used = [k for k in range(named) if header[k] or filled[k].any()]
    return cells.loc[filled.any(axis=1), used].set_axis([header[k] for k in used], axis=1)


def find_column(names: Sequence[str], name: str) -> int:
    """The column of this name, or failing that, the one that differs from it only in case or spacing."""
    places = [k for k, each in enumerate(names) if each == name]
    places = places or [k for k, each in enumerate(names) if folded(each) == folded(name)]
    if len(places) != 1:
        raise ValueError(f"it has {len(places) or 'no'} columns called {name!r}; the header is {list(names)}")
    return places[0]


def _find_header(text: str, wanted: Sequence[str], fewest: int) -> tuple[int, str]:
    """The header's line, counted from 0, and the separator. A title may name a column too, but no numbers follow it."""
    keys = {folded(name) for name in wanted}
    nearest = list[str]()
    found = []
    for separator in (*SEPARATORS, " "):
        rows = [(start, [f.strip() for f in fields if f.strip()]) for start, fields in _records(text, separator)]
        rows = [row for row in rows if row[1]]
        for (start, names), (_, below) in zip(rows, [*rows[1:], (0, [])], strict=False):
            if keys <= set(map(folded, names)) and len(names) >= fewest:
                numbers_follow = not keys or any(field.lstrip("+-.")[:1].isdigit() for field in below)
                found.append((separator == " ", not numbers_follow, start, -len(names), separator))
            elif separator != " ":
                nearest = max(nearest, names, key=lambda row: (len(keys & set(map(folded, row))), len(row)))
    if found:
        return min(found)[2], min(found)[4]
    if not nearest:
        raise ValueError("it is empty")
    if missing := [name for name in wanted if folded(name) not in map(folded, nearest)]:
        raise ValueError(
            f"it has no column called {', '.join(map(repr, missing))}; the header seems to be {nearest[:20]}"
        )
    raise ValueError(f"it needs at least {fewest} columns; the header seems to be {nearest[:20]}")


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, counted from 0, and its cells. pandas tells neither a row's line nor its length."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for fields in reader:
            yield start, fields
            start = reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {start + 1} starts a cell that does not end. Look for a stray quote") from error
