"""Finding the table in a text file, and handing on its cells a chunk of rows at a time."""

import csv
import itertools
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.files import NUMBER

SEPARATORS = (",", ";", "\t", "|")
HEADER_LINES = 50  # a title and notes may stand above the header, for up to this many lines
CHUNK_CELLS = 2**15  # of text, which a core's cache holds while it is turned into numbers
SHOWN_NAMES = 20
POSITION = re.compile(r"#([1-9][0-9]*)")
DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")
FEW_ROWS = 10  # fewer may start with different numbers by chance
NO_HEADER = "If the file has no header, add --no-header"

Record = tuple[int, list[str]]  # a row's first line, counted from 1, and its cells


class Chunk:
    """Some rows, by column. The cells may have spaces around them."""

    def __init__(self, lines: Sequence[int], columns: Sequence[Sequence[str]]) -> None:
        self.lines = lines
        self._columns = columns

    @cached_property
    def columns(self) -> Sequence[Sequence[str]]:
        """The cells as text."""
        return self._columns

    def numbers(self, places: Sequence[int]) -> Floats | None:
        """These columns, if they can be read at once as finite numbers with a decimal point."""
        return None


class _PlainChunk(Chunk):
    """Full rows without quotes, which need no parser. Most of a long table is read this way."""

    def __init__(self, lines: Sequence[int], text: list[str], separator: str) -> None:
        self.lines = lines
        self._text = text
        self._separator = separator

    @cached_property
    def columns(self) -> Sequence[Sequence[str]]:
        cells = "".join(self._text).removesuffix("\n").replace("\n", self._separator).split(self._separator)
        width = len(cells) // len(self._text)
        return [cells[k::width] for k in range(width)]

    def numbers(self, places: Sequence[int]) -> Floats | None:
        try:
            values = np.loadtxt(self._text, delimiter=self._separator, comments=None, usecols=places, ndmin=2)
        except ValueError:
            return None
        return values if np.isfinite(values).all() else None


class Sheet(NamedTuple):
    """A table that is read once. A column without a name has the empty one."""

    header: list[str]
    chunks: Iterator[Chunk]  # going: use frames()

    def frames(self, numbers: Sequence[int] = ()) -> Iterator[pd.DataFrame]:
        """The rows, in frames of bounded size, none empty. Use as ``with opened(path, encoding) as source:
        sheet = source.sheet(wanted, fewest, no_header)``, which will serve every format.

        Columns are labelled 0, 1, ... by their place in ``header``, since names may repeat. The index is each row's
        line (or row number). Parquet and Excel keep their types (an Excel column may be of mixed objects).
        A text format gives text as typed, "" for an empty cell; but a column whose place is in ``numbers`` may come
        as float64, in a frame where it holds only finite numbers with a decimal point.
        """
        for chunk in self.chunks:
            yield pd.DataFrame(dict(enumerate(chunk.columns)), index=list(chunk.lines), dtype=object)


def caseless(text: str) -> str:
    """What is left of a name when case, spacing and the spelling of accents are ignored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def tidy(cell: str) -> str:
    """Without the spaces around it, and with one spelling of accents."""
    return unicodedata.normalize("NFC", cell.strip())


def position(name: str) -> int | None:
    """The column, counted from 0, that ``#N`` stands for."""
    match = POSITION.fullmatch(name)
    return int(match[1]) - 1 if match else None


def find_column(names: Sequence[str], name: str) -> int:
    """The column of this name; failing that, the one that differs only in case or spacing, or that ``#N`` counts to."""
    places = [k for k, each in enumerate(names) if each == name]
    places = places or [k for k, each in enumerate(names) if caseless(each) == caseless(name)]
    place = position(name)
    if not places and place is not None and place < len(names):
        return place
    if len(places) != 1:
        raise ValueError(f"it has {len(places) or 'no'} columns called {name!r}; {_about(names)}")
    return places[0]


def with_header(head: list[str], rest: Iterable[str], wanted: Sequence[str], fewest: int) -> Sheet:
    """The header is the first line that has the ``wanted`` names, and at least so many in all."""
    head = [head[0].removeprefix("# "), *head[1:]]  # as NumPy writes a header
    first, separator = _find_start(head, wanted, fewest)
    lines, ahead = itertools.tee(itertools.chain(head[first:], rest))
    records = _records(ahead, separator, first)
    header = [tidy(name) for name in next(records)[1]]
    while not header[-1]:
        header.pop()
    sample = list(itertools.islice(records, HEADER_LINES))
    if not sample:
        return Sheet(header, iter(()))
    above = sample[0][0] - 1
    body = itertools.islice(lines, above - first, None)
    if _has_row_names([cells for _, cells in sample], len(header), separator):
        warnings.warn("The header is one name short, so the first column is taken as the rows' names.", stacklevel=1)
        unnamed = ((line, cells[1:]) for line, cells in _records(body, separator, above))
        return Sheet(header, _gathered(unnamed, len(header), separator))
    return Sheet(header, _chunks(body, above, len(header), separator))


def without_header(head: list[str], rest: Iterable[str], fewest: int) -> Sheet:
    """The columns are called #1, #2 and so on."""
    first, separator = _find_start(head, (), fewest)
    skipped = [line for line in head[:first] if line.strip(" \n" + "".join(SEPARATORS))]
    if skipped:
        warnings.warn(f"The table starts on line {first + 1}, so {skipped[0].strip()[:40]!r} is skipped.", stacklevel=1)
    lines, ahead = itertools.tee(itertools.chain(head[first:], rest))
    sample = list(itertools.islice(_records(ahead, separator, first), HEADER_LINES))
    filled = max(k + 1 for _, cells in sample for k, cell in enumerate(cells) if cell.strip())
    width = max(fewest, min(filled, len(sample[0][1])))
    return Sheet([f"#{k + 1}" for k in range(width)], _chunks(lines, first, width, separator))


def _has_row_names(rows: list[list[str]], names: int, separator: str) -> bool:
    """As R writes a table: every row has one cell more than the header, and the first is different in each."""
    longer = bool(rows) and all(len(cells) == names + 1 for cells in rows) and any(cells[-1].strip() for cells in rows)
    firsts = [cells[0].strip() for cells in rows]
    is_count = len(rows) > 1 and firsts == [str(k + 1) for k in range(len(rows))]
    may_be_split = separator == "," and len(rows) < FEW_ROWS and all(re.fullmatch(NUMBER, cell) for cell in firsts)
    return longer and len(set(firsts)) == len(rows) and (is_count or not may_be_split)  # as by a decimal comma


def _chunks(lines: Iterator[str], skipped: int, width: int, separator: str) -> Iterator[Chunk]:
    while block := list(itertools.islice(lines, 1 + CHUNK_CELLS // width)):
        if separator == " " or '"' in "".join(block):  # a quoted cell may run on into the next block
            yield from _gathered(_records(itertools.chain(block, lines), separator, skipped), width, separator)
            return
        is_regular = set(map(str.count, block, itertools.repeat(separator))) == {width - 1}
        if is_regular and all(line.partition(separator)[0].strip() for line in block):  # then no row is empty
            yield _PlainChunk(range(skipped + 1, skipped + 1 + len(block)), block, separator)
        else:
            yield from _gathered(_records(block, separator, skipped), width, separator)
        skipped += len(block)


def _gathered(records: Iterator[Record], width: int, separator: str) -> Iterator[Chunk]:
    while some := list(itertools.islice(records, 1 + CHUNK_CELLS // width)):
        lines, rows = zip(*some, strict=True)
        if set(map(len, rows)) != {width}:
            rows = tuple(_fitted(line, cells, width, separator) for line, cells in some)
        yield Chunk(lines, list(zip(*rows, strict=True)))


def _fitted(line: int, cells: list[str], width: int, separator: str) -> list[str]:
    if len(cells) < width:
        raise ValueError(f"line {line} has fewer cells than the header's {width}")
    if "".join(cells[width:]).strip():
        raise ValueError(
            f"line {line} has more cells than the header's {width}. Name every column, and quote any cell that holds "
            f"{separator!r}"
        )
    return cells[:width]


def _find_start(head: list[str], wanted: Sequence[str], fewest: int) -> tuple[int, str]:
    """The table's first line, counted from 0, and its separator.

    A title may name a column too, but the next line has another number of cells, or no numbers.
    """
    keys = {caseless(name) for name in wanted}
    nearest: list[str] = []
    found = []
    for separator in (*SEPARATORS, " "):
        rows = list(_records(head, separator, 0, is_whole=False))
        for (line, cells), (_, below) in itertools.pairwise([*rows, (0, [])]):
            names = [cell.strip() for cell in cells if cell.strip()]
            if keys <= set(map(caseless, names)) and len(names if keys else cells) >= fewest:
                doubts = _doubts(cells, below, separator, bool(keys))
                has_decimal_commas = any(map(DECIMAL_COMMA.fullmatch, names))  # then the comma is no separator
                found.append((doubts, line - 1, not has_decimal_commas, -len(names), separator))
            elif separator != " ":
                nearest = max(nearest, names, key=lambda row: (len(keys & set(map(caseless, row))), len(row)))
    if found:
        _, first, *_, separator = min(found)
        return first, separator
    if not nearest:
        raise ValueError("it is empty")
    missing = [name for name in wanted if caseless(name) not in map(caseless, nearest)]
    if missing:
        raise ValueError(f"it has no column called {', '.join(map(repr, missing))}; {_about(nearest)}")
    raise ValueError(f"it needs at least {fewest} columns; {_about(nearest)}")


def _doubts(cells: list[str], below: list[str], separator: str, has_the_names: bool) -> tuple[bool, ...]:
    """Reasons to think that a line does not start the table, the gravest first."""
    undivided = separator == " " or (len(cells) == 1 and not has_the_names)
    filled, filled_below = (sum(bool(cell.strip()) for cell in row) for row in (cells, below))
    fits = not below or (len(below) - len(cells) in (0, 1) and 2 * filled > filled_below)
    numbers_follow = has_the_names and any(cell.strip().lstrip("+-.")[:1].isdigit() for cell in below)
    is_short = len(below) > len(cells) and not numbers_follow  # R's header is short too, but has numbers below
    return undivided, not (fits or numbers_follow), is_short, not numbers_follow


def _about(header: Sequence[str]) -> str:
    about = f"the header seems to be {list(header[:SHOWN_NAMES])}"
    if any(re.fullmatch(NUMBER, name) for name in header):
        about += f". {NO_HEADER}, and count columns as #N"
    return about


def _records(lines: Iterable[str], separator: str, skipped: int, is_whole: bool = True) -> Iterator[Record]:
    """The rows that are not empty. Unless the lines are only the start of the file, a quoted cell must end in them."""
    ran_out = False

    def watched() -> Iterator[str]:
        nonlocal ran_out
        yield from lines
        ran_out = True

    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True)  # strict would refuse `"a" ,`
    line = skipped + 1
    try:
        for cells in reader:
            if ran_out and is_whole:
                raise csv.Error("the lines end within a cell")
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} starts a cell that does not end. Look for a stray quote") from error
