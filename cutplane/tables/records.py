"""The rows below a header: pandas reads their cells, once we know each row's line and that none is malformed."""

import csv
import io
import itertools
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cutplane.files import NUMBER
from cutplane.messages import Message, Setting

CHUNK_CELLS = 2**18  # in a frame: enough to hide the cost of a call, and about 15 MB as text
CHUNK_ROWS = 2**14  # at most, since a category may turn one cell into hundreds of features
LONGEST_CELL = 2**26  # characters; a stray quote would otherwise take in a file of any size
# Before 3.1, pandas reads only 17 digits by default, and counts leading zeros among them.
EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
NO_HEADER = Message("If the file has no header, add ", Setting("no_header", True))
NUMERIC = re.compile(r"""[\s"]*[-+.]*[0-9]""")  # the start of a number or a date


class TextRow(NamedTuple):
    """A row that is not empty."""

    line: int  # its first, counted from 1
    cells: list[str]
    text: Sequence[str] = ()  # its lines


class Request(NamedTuple):
    """The columns that a frame must have, by their places in the header."""

    used: Sequence[int]
    numbers: Sequence[int] = ()  # those of a text file that come as floats, wherever they hold only finite numbers
    verbatim: Sequence[int] = ()  # those that also come just as the file has them, under the label ``~place``


class Dialect(NamedTuple):
    """How a text file holds its table."""

    header: list[str]
    separator: str
    has_row_names: bool = False


def frame_rows(width: int) -> int:
    """How many rows of so many cells a frame holds."""
    return min(CHUNK_ROWS, 1 + CHUNK_CELLS // width)


def records(lines: Iterable[str], separator: str, above: int, is_whole: bool = True) -> Iterator[TextRow]:
    """Unless the lines are only the start of the file, a quoted cell must end in them."""
    text: list[str] = []

    def watched() -> Iterator[str]:
        for each in lines:
            text.append(each)
            yield each
        if text and is_whole:
            raise csv.Error("the lines end within a cell")

    line = above + 1
    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True)  # strict would refuse `"a" ,`
    try:
        while (cells := _next_row(reader)) is not None:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield TextRow(line, cells, text)
            line += len(text)
            text = []
    except csv.Error as error:
        extent = f"has over {LONGEST_CELL:,} characters" if "limit" in str(error) else "does not end"
        raise ValueError(f"line {line} starts a cell that {extent}. Look for a stray quote") from error


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """The limit on a cell belongs to the whole process, so it is put back at once."""
    usual = csv.field_size_limit(LONGEST_CELL)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(usual)


def frames(lines: Iterator[str], above: int, dialect: Dialect, request: Request) -> Iterator[pd.DataFrame]:
    """The rows in these lines, which have so many lines above them."""
    while block := list(itertools.islice(lines, frame_rows(len(dialect.header)))):
        text = "".join(block)
        starts: Sequence[int] = range(above + 1, above + 1 + len(block))
        above += len(block)
        if not _is_plain(block, text, dialect):
            rows = _checked(block, lines, starts[0] - 1, dialect)
            if not rows:
                continue
            text = "".join([line for row in rows for line in row.text])
            starts = [row.line for row in rows]
            above = max(above, rows[-1].line + len(rows[-1].text) - 1)
        if "\0" in text:  # at which pandas would cut a cell short
            raise ValueError(f"it holds a null character between lines {starts[0]} and {above}, so it may be damaged")
        frame = _parsed(text, dialect, request.used, request.numbers)
        if request.verbatim:
            is_padded = dialect.separator == " " or ' "' in text  # then the spaces are layout, and hide the quotes
            verbatim = _read(text, dialect, request.verbatim, (), is_padded)
            frame = pd.concat([frame, verbatim.rename(columns=operator.invert)], axis="columns")
        yield frame.set_axis(pd.Index(starts))


def _parsed(text: str, dialect: Dialect, places: Sequence[int], numbers: Sequence[int]) -> pd.DataFrame:
    frame = _read(text, dialect, places, numbers, skips_spaces=True)
    read = [place for place in numbers if _are_finite_numbers(frame[place])]
    if len(read) < len(numbers):  # pandas respells cells such as TRUE and 1e999, which a message must quote as typed
        return _parsed(text, dialect, places, read)
    return frame.astype({place: float for place in read if frame[place].dtype.kind != "f"})


def _are_finite_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool(np.isfinite(column.to_numpy()).all())


def _read(
    text: str, dialect: Dialect, places: Sequence[int], numbers: Sequence[int], skips_spaces: bool
) -> pd.DataFrame:
    places = sorted(set(places))
    first = int(dialect.has_row_names)
    return pd.read_csv(
        io.BytesIO(text.encode()),
        sep=dialect.separator,
        header=None,
        usecols=[first + place for place in places],
        dtype={first + place: object for place in set(places).difference(numbers)},
        na_filter=False,
        skipinitialspace=skips_spaces,
        skip_blank_lines=False,
        low_memory=False,
        **EXACT_FLOATS,
    ).set_axis(places, axis="columns")


def _is_plain(block: list[str], text: str, dialect: Dialect) -> bool:
    """Whether each line is surely one full row, so that none needs a look of its own."""
    separator = dialect.separator
    between = len(dialect.header) - 1
    if separator == " " or dialect.has_row_names or '"' in text or f"{separator * between}\n" in text:
        return False
    if set(map(str.count, block, itertools.repeat(separator))) != {between}:
        return False
    firsts = {line.partition(separator)[0].strip().lower() for line in block}
    return firsts.isdisjoint(["", dialect.header[0].lower(), f"\ufeff{dialect.header[0].lower()}"])


def _checked(block: list[str], rest: Iterator[str], above: int, dialect: Dialect) -> list[TextRow]:
    """The rows that start in the block. The last may run on into the rest."""
    width = len(dialect.header) + dialect.has_row_names
    rows = []
    for row in records(itertools.chain(block, rest), dialect.separator, above):
        if len(row.text) > 1:
            check_quotes(row, dialect.separator, width)
        if len(row.cells) != width:
            _check_width(row, dialect)
        rows.append(row)
        if row.line + len(row.text) > above + len(block):
            break
    check_one_table(rows, dialect.header)
    return rows


def _check_width(row: TextRow, dialect: Dialect) -> None:
    width = len(dialect.header)
    cells = row.cells[int(dialect.has_row_names) :]
    if len(cells) < width:
        check_one_table([row], dialect.header)
        raise ValueError(
            f"line {row.line} has fewer cells than the header's {width}. Complete it, or delete it if it is a title "
            "or a note"
        )
    if "".join(cells[width:]).strip():
        raise ValueError(
            f"line {row.line} has more cells than the header's {width}. Name every column, and quote any cell that "
            f"holds {dialect.separator!r}"
        )


def check_quotes(row: TextRow, separator: str, width: int) -> None:
    """A cell may run over several lines, unless they look like rows: as many cells, and about as many numbers."""
    first, *others = (line.split(separator) for line in row.text if line.strip())
    alike = [cells for cells in others if len(cells) >= width and 2 * _numbers_in(cells) >= _numbers_in(first)]
    if len(first) >= width and alike and 2 * len(alike) >= len(others):
        raise ValueError(
            f"line {row.line} opens a quote that takes in the rows down to line {row.line + len(row.text) - 1}. "
            "Delete the stray quotes, or, if that is one cell, take out its line breaks"
        )


def check_one_table(rows: Sequence[TextRow], header: Sequence[str]) -> None:
    """Refuse the header where it comes again, and a title that stands between numbers and a row of names."""
    names = [name.lower() for name in header]
    has_words = any(name and not re.fullmatch(NUMBER, name) for name in names)  # a row may well be 0,1,2
    for k, (line, cells, _) in enumerate(rows):
        last = min(len(cells), len(names)) - 1
        may_repeat = has_words and names[-1] in cells[last].lower()
        if may_repeat and [cell.strip("\ufeff \t").lower() for cell in cells[: len(names)]] == names:
            raise ValueError(Message(f"line {line} repeats the header. Delete it. ", NO_HEADER))
        may_be_title = not cells[-1] and 0 < k < len(rows) - 1
        if may_be_title and _is_title(rows[k - 1].cells, cells, rows[k + 1].cells):
            raise ValueError(f"line {line} seems to be the title of a second table. Give each table a file of its own")


def _is_title(before: list[str], cells: list[str], after: list[str]) -> bool:
    is_alone = len(cells) - cells.count("") == 1
    return is_alone and len(after) - after.count("") > 1 and not _numbers_in(after) and _numbers_in(before) > 1


def _numbers_in(cells: list[str]) -> int:
    return sum(bool(NUMERIC.match(cell)) for cell in cells)
