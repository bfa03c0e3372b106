"""Finding a table's header among the first lines of a file, and a column among its names."""

import itertools
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from cutplane.files import NUMBER
from cutplane.messages import Message
from cutplane.tables.records import NO_HEADER, Dialect, Request, check_quotes, frames, records

SEPARATORS = (",", ";", "\t", "|")
HEADER_LINES = 50  # a title and notes may stand above the header, for up to this many lines
SHOWN_NAMES = 20
POSITION = re.compile(r"#([1-9][0-9]*)")
DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")
FEW_ROWS = 10  # fewer may start with different numbers by chance


@dataclass(frozen=True)
class Sheet:
    """A table of any format, which is read once. A column without a name has the empty one.

    Its frames are of bounded size, and none is empty. Their columns are labelled by their places in the header, since
    names may repeat. The index is each row's line, or its number in Parquet. A text format gives text.
    """

    header: list[str]
    frames: Callable[[Request], Iterator[pd.DataFrame]]
    is_typed: bool = False  # whether the file declares its columns' types

    def without_first(self, count: int) -> "Sheet":
        """Less so many rows below the header."""

        def frames(request: Request) -> Iterator[pd.DataFrame]:
            left = count
            for frame in self.frames(request):
                if len(frame) > left:
                    yield frame.iloc[left:]
                left = max(0, left - len(frame))

        return replace(self, frames=frames) if count else self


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
        raise ValueError(Message(f"it has {len(places) or 'no'} columns called {name!r}; ", _about(names)))
    return places[0]


def with_header(head: list[str], rest: Iterable[str], wanted: Sequence[str], fewest: int) -> Sheet:
    """The header is the first line that has the ``wanted`` names, and at least so many in all."""
    head = [_uncommented(head[0], wanted), *head[1:]]
    first, separator = find_start(head, wanted, fewest)
    lines, ahead = itertools.tee(itertools.chain(head[first:], rest))
    names, *sample = itertools.islice(records(ahead, separator, first), 1 + HEADER_LINES)
    header = [tidy(name) for name in names.cells]
    while not header[-1]:
        header.pop()
    check_quotes(names, separator, len(header))
    has_row_names = _has_row_names([row.cells for row in sample], len(header), separator)
    if has_row_names:
        warnings.warn("The header is one name short, so the first column is taken as the rows' names.", stacklevel=1)
    above = names.line - 1 + len(names.text)
    body = itertools.islice(lines, above - first, None)
    return Sheet(header, partial(frames, body, above, Dialect(header, separator, has_row_names)))


def _uncommented(line: str, wanted: Sequence[str]) -> str:
    """NumPy writes "# " before a header, but the same may start a name, as in "# of parts"."""
    starts = ["# of ", *(caseless(name) for name in wanted if name.startswith("# "))]
    return line if caseless(line).startswith(tuple(starts)) else line.removeprefix("# ")


def without_header(head: list[str], rest: Iterable[str], fewest: int) -> Sheet:
    """The columns are called #1, #2 and so on."""
    first, separator = find_start(head, (), fewest)
    skipped = [line for line in head[:first] if line.strip(" \n" + "".join(SEPARATORS))]
    if skipped:
        warnings.warn(f"The table starts on line {first + 1}, so {skipped[0].strip()[:40]!r} is skipped.", stacklevel=1)
    lines, ahead = itertools.tee(itertools.chain(head[first:], rest))
    sample = [row.cells for row in itertools.islice(records(ahead, separator, first), HEADER_LINES)]
    filled = max(k + 1 for cells in sample for k, cell in enumerate(cells) if cell.strip())
    header = [f"#{k + 1}" for k in range(max(fewest, min(filled, len(sample[0]))))]
    return Sheet(header, partial(frames, lines, first, Dialect(header, separator)))


def _has_row_names(rows: list[list[str]], names: int, separator: str) -> bool:
    """As R writes a table: every row has one cell more than the header, and the first is different in each."""
    are_one_longer = all(len(cells) == names + 1 for cells in rows)
    longer = are_one_longer and any(cells[-1].strip() for cells in rows)
    firsts = [cells[0].strip() for cells in rows]
    is_count = len(rows) > 1 and firsts == [str(k + 1) for k in range(len(rows))]
    may_be_split = separator == "," and len(rows) < FEW_ROWS and all(re.fullmatch(NUMBER, cell) for cell in firsts)
    return longer and len(set(firsts)) == len(rows) and (is_count or not may_be_split)  # as by a decimal comma


class _HeaderGuess(NamedTuple):
    """A line that may start the table. The least is the likeliest, so the fields are in the order of their weight."""

    doubts: tuple[bool, ...]
    first: int
    lacks_decimal_commas: bool  # where the cells have them, the comma is no separator
    minus_names: int
    separator: str


def find_start(
    head: list[str], wanted: Sequence[str], fewest: int, separators: Sequence[str] = (*SEPARATORS, " ")
) -> tuple[int, str]:
    """The table's first line, counted from 0, and its separator.

    A title may name a column too, but the next line has another number of cells, or no numbers.
    """
    keys = {caseless(name) for name in wanted}
    nearest: list[str] = []
    found = []

    def nearness(row: list[str]) -> tuple[int, int]:
        shared = keys.intersection(map(caseless, row))
        return len(shared), len(row)

    for separator in separators:
        rows = [(row.line, row.cells) for row in records(head, separator, 0, is_whole=False)]
        for (line, cells), (_, below) in itertools.pairwise([*rows, (0, [])]):
            names = [cell.strip() for cell in cells if cell.strip()]
            if keys <= set(map(caseless, names)) and len(names if keys else cells) >= fewest:
                doubts = _doubts(cells, below, separator, bool(keys))
                has_decimal_commas = any(map(DECIMAL_COMMA.fullmatch, names))
                found.append(_HeaderGuess(doubts, line - 1, not has_decimal_commas, -len(names), separator))
            elif separator != " ":
                nearest = max(nearest, names, key=nearness)
    if found:
        best = min(found)
        return best.first, best.separator
    if not nearest:
        raise ValueError("it is empty")
    missing = [name for name in wanted if caseless(name) not in map(caseless, nearest)]
    if missing:
        raise ValueError(Message(f"it has no column called {', '.join(map(repr, missing))}; ", _about(nearest)))
    raise ValueError(Message(f"it needs at least {fewest} columns; ", _about(nearest)))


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
        return Message(about, ". ", NO_HEADER, ", and count columns as #N")
    return about
