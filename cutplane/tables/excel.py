"""An Excel workbook, read by openpyxl."""

import itertools
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import IO, Any

import pandas as pd

from cutplane.extras import needs
from cutplane.messages import Message, joined_by, text_of
from cutplane.tables.delimited import HEADER_LINES, Sheet, find_start, tidy
from cutplane.tables.records import Record, check_one_table, frame_rows

with needs("openpyxl", "tables"):
    import openpyxl

DAMAGED = (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError)  # a missing part is a KeyError, bad XML a SyntaxError

Row = tuple[int, Sequence[Any]]  # its number, counted from 1, and its values


def excel_sheet(file: IO[bytes], wanted: Sequence[str], fewest: int, no_header: bool) -> Sheet:
    """The first sheet that has the ``wanted`` names, and at least so many columns. A formula gives its saved value."""
    try:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except DAMAGED as error:
        raise ValueError(f"it cannot be read as an Excel workbook ({error}). Save it again, as .xlsx or CSV") from error
    found = {}
    problems = []
    for page in sorted(book.worksheets, key=lambda page: page.sheet_state != "visible"):
        try:
            found[page.title] = _sheet(page, wanted, fewest, no_header)
        except ValueError as error:
            problems.append(Message(f"in sheet {page.title!r}, ", text_of(error)))
    if not found:
        raise ValueError(joined_by("; ", problems) or "it is empty")
    first, *others = found
    if others:
        warnings.warn(f"Only the sheet {first!r} is read, and not {', '.join(map(repr, others))}.", stacklevel=1)
    return found[first]


def _sheet(page: Any, wanted: Sequence[str], fewest: int, no_header: bool) -> Sheet:
    rows = _rows(page)
    head = list(itertools.islice(rows, HEADER_LINES))
    texts = [_texts(values) for _, values in head]
    widths = [max(k + 1 for k, cell in enumerate(cells) if cell) for cells in texts]
    width = max(widths, default=0)
    padded = [[*cells, *[""] * width][:width] for cells in texts]
    lines = ["\t".join(" ".join(cell.replace('"', '""').split()).join('""') for cell in cells) for cells in padded]
    first, _ = find_start(lines, () if no_header else wanted, fewest, ["\t"])
    if no_header:
        header = [f"#{k + 1}" for k in range(width)]
        if first:
            warnings.warn(f"The table starts on line {head[first][0]}, so what is above is skipped.", stacklevel=1)
    else:
        header = [tidy(name) for name in texts[first][: widths[first]]]
        first += 1
    return Sheet(header, lambda _: _frames(itertools.chain(head[first:], rows), header))


def _rows(page: Any) -> Iterator[Row]:
    page.reset_dimensions()  # some programs state too few, and the rest would be lost
    try:
        for number, values in enumerate(page.iter_rows(values_only=True), 1):
            if any(_texts(values)):
                yield number, values
    except DAMAGED as error:
        raise ValueError(f"the workbook is damaged ({error}). Save it again") from error


def _texts(values: Sequence[Any]) -> list[str]:
    return ["" if value is None else str(value).strip() for value in values]


def _frames(rows: Iterator[Row], header: list[str]) -> Iterator[pd.DataFrame]:
    width = len(header)
    while some := list(itertools.islice(rows, frame_rows(width))):
        padded = {number: [*values, *[None] * (width - len(values))] for number, values in some}
        check_one_table([Record(number, _texts(values)) for number, values in padded.items()], header)
        for number, values in padded.items():
            if any(_texts(values[width:])):
                raise ValueError(f"line {number} has more cells than the header's {width}. Name every column")
        cells = [values[:width] for values in padded.values()]
        yield pd.DataFrame(cells, index=list(padded), dtype=object)  # or an ID 7 above a gap would become 7.0
