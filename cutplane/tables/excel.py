"""An Excel workbook, read by openpyxl."""

import itertools
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any

import pandas as pd

from cutplane.extras import needs
from cutplane.messages import Message, Setting, joined_by, text_of
from cutplane.tables.delimited import HEADER_LINES, Sheet, caseless, find_start, tidy
from cutplane.tables.records import Request, TextRow, check_one_table, frame_rows

with needs("openpyxl", "tables"):
    import openpyxl

    from cutplane.tables.excel_marks import Marks

# A missing part is a KeyError, bad XML a SyntaxError, and a style that openpyxl does not know a TypeError.
DAMAGED = (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError, TypeError, IndexError)

Row = tuple[int, Sequence[Any]]  # its number, counted from 1, and its values


def excel_sheet(file: IO[bytes], title: str | None, wanted: Sequence[str], fewest: int, no_header: bool) -> Sheet:
    """The sheet of this title, or else the only one that has the ``wanted`` names and at least so many columns."""
    try:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except DAMAGED as error:
        raise ValueError(f"it cannot be read as an Excel workbook ({error}). Save it again, as .xlsx or CSV") from error
    pages = [page for page in book.worksheets if title is None or caseless(page.title) == caseless(title)]
    if title is not None and not pages:
        raise ValueError(f"it has no sheet called {title!r}, only {book.sheetnames}")
    found = {}
    problems = []
    for page in pages:
        try:
            found[page] = _sheet(page, wanted, fewest, no_header)
        except ValueError as error:
            problems.append(Message(f"in sheet {page.title!r}, ", text_of(error)))
    if not found:
        raise ValueError(joined_by("; ", problems) or "it is empty")
    fitting = [page for page in found if page.sheet_state == "visible"] or list(found)
    if len(fitting) > 1:
        cause = f"the sheets {[page.title for page in fitting]} could each be meant. Choose one, as in "
        raise ValueError(Message(cause, Setting("sheet", fitting[0].title)))
    return found[fitting[0]]


def _sheet(page: Any, wanted: Sequence[str], fewest: int, no_header: bool) -> Sheet:
    rows = _rows(page)
    head = list(itertools.islice(rows, HEADER_LINES))
    texts = [_texts(values) for _, values in head]
    widths = [max(k + 1 for k, cell in enumerate(cells) if cell) for cells in texts]
    width = max(widths, default=0)
    lines = [_as_line(cells, width) for cells in texts]
    first, _ = find_start(lines, () if no_header else wanted, fewest, ["\t"])
    if no_header:
        header = [f"#{k + 1}" for k in range(width)]
        if first:
            warnings.warn(f"The table starts on line {head[first][0]}, so what is above is skipped.", stacklevel=1)
    else:
        header = [tidy(name) for name in texts[first][: widths[first]]]
        first += 1
    above = head[first - 1][0] if first else 0
    return Sheet(header, partial(_frames, page, above, itertools.chain(head[first:], rows), header))


def _padded(cells: Sequence[Any], width: int, blank: Any) -> list[Any]:
    return [*cells, *[blank] * (width - len(cells))]


def _as_line(cells: list[str], width: int) -> str:
    """As a text file with tabs would hold them."""
    padded = _padded(cells, width, "")[:width]
    escaped = [" ".join(cell.replace('"', '""').split()) for cell in padded]
    return "\t".join(f'"{cell}"' for cell in escaped)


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


def _frames(page: Any, above: int, rows: Iterator[Row], header: list[str], request: Request) -> Iterator[pd.DataFrame]:
    """Of the rows below the line ``above``."""
    try:
        marks = Marks(page, above)
    except DAMAGED as error:
        raise ValueError(f"the workbook is damaged ({error}). Save it again") from error
    marks.check_formulas([*request.used, *request.verbatim])
    width = len(header)
    while some := list(itertools.islice(rows, frame_rows(width))):
        padded = {number: _padded(values, width, None) for number, values in some}
        check_one_table([TextRow(number, _texts(values)) for number, values in padded.items()], header)
        for number, values in padded.items():
            if any(_texts(values[width:])):
                raise ValueError(f"line {number} has more cells than the header's {width}. Name every column")
        cells = [marks.unmerged(number, values[:width]) for number, values in padded.items()]
        frame = pd.DataFrame(cells, index=list(padded), dtype=object)  # or an ID 7 above a gap would become 7.0
        for place in request.verbatim:
            frame[~place] = frame[place]
        yield frame
