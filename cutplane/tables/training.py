"""A table to learn from: what each of its columns is, and what looks wrong with it."""

import difflib
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.files import NUMBER
from cutplane.region.text import counted
from cutplane.tables import cells, keys
from cutplane.tables.delimited import NO_HEADER, Chunk, Sheet, caseless, find_column, position, tidy
from cutplane.tables.opening import Format, Table, opened

MOST_CELLS = 10**8
STRAY_SHARE = 0.1  # of a column's filled cells: this few words among numbers are mistakes, and not levels
FEW_WORDS = 5  # so are this many different words,
MANY_NUMBERS = 10  # among more different numbers than this
MANY_READINGS = 20  # more different values than this, such as <3 or 5 kg, are no levels
UNIQUE_SHARE = 0.7  # of its rows: a text column with this many different values names them
SHOWN_ERRORS = 5  # of one column
ALIKE = 0.75  # two labels this similar, of which one is at most
RARE = 0.1  # this share of the other, may be one label mistyped
DECORATED = re.compile(
    r"[-+−(]?[$€£¥]? ?[-+−]?[0-9][0-9.,'’\s]*(?:[eE][-+−]?[0-9]+)?\s?[%$€£¥)]?|[-+]?inf(inity)?", re.I
)
READING = re.compile(rf"[<>≤≥~]?=? ?{NUMBER}\D{{0,6}}")  # with a bound's sign, a unit or a trailing minus


class Roles(NamedTuple):
    """The columns that are no plain features, each by name or as ``#N``."""

    target: str | None
    ignore: Sequence[str] = ()
    category: Sequence[str] = ()
    group: str | None = None
    time: str | None = None


def read_training(path: Path, file_format: Format, roles: Roles) -> Table:
    """The columns without a role are features. It says what it did with any that is not plain numbers."""
    if roles.time == keys.FILE_ORDER:
        table = read_training(path, file_format, roles._replace(time=None))
        return table._replace(times=np.arange(len(table.X)))
    with opened(path, file_format.encoding) as source:
        if source.is_libsvm:
            if roles.ignore:
                raise ValueError("--ignore is for tables with a header, and this is in LIBSVM format")
            if roles.group is not None or roles.time is not None:
                raise ValueError("it is in LIBSVM format, which has no column for --group or --time. Use --time '#0'")
            return source.libsvm(None)
        if roles.target is None:
            raise ValueError("name its column of labels with --target")
        source.check_fits_in_memory()
        place = position(roles.target)
        if file_format.no_header and place is None:
            raise ValueError("with --no-header, --target must count to its column, as in --target '#5'")
        wanted = [roles.target] if place is None else []
        fewest = max(2, 1 + (place or 0))
        sheet = source.sheet(wanted, fewest, file_format.no_header)
        rows = _whole(sheet)
        return _table(sheet.header, rows, find_column(sheet.header, roles.target), roles, file_format.decimal)


def _whole(sheet: Sheet) -> Chunk:
    lines: list[int] = []
    columns: list[list[str]] = [[] for _ in sheet.header]
    for chunk in sheet.chunks:
        lines += chunk.lines
        for column, more in zip(columns, chunk.columns, strict=True):
            column += more
        if len(lines) * len(columns) > MOST_CELLS:
            raise ValueError(f"it has more than the limit of {MOST_CELLS:,} cells")
    if not lines:
        raise ValueError("it has no rows below its header")
    return Chunk(lines, columns)


def _table(header: list[str], rows: Chunk, target: int, roles: Roles, decimal: str) -> Table:
    group = None if roles.group is None else find_column(header, roles.group)
    time = None if roles.time is None else find_column(header, roles.time)
    if target in (group, time):
        raise ValueError(f"column {header[target]!r} holds the labels. Give --group or --time another column")
    groups = None if group is None else keys.groups(header[group], rows.columns[group], rows.lines)
    times = None if time is None else keys.times(header[time], rows.columns[time], rows.lines, decimal)
    skipped = {target, group, time, *(find_column(header, name) for name in roles.ignore)}
    as_text = {find_column(header, name) for name in roles.category}
    places = [k for k, name in enumerate(header) if k not in skipped and (name or "".join(rows.columns[k]).strip())]
    unnamed = [f"#{k + 1}" for k in places if not header[k]]
    if unnamed:
        raise ValueError(f"column {unnamed[0]} has no name. Name it, or leave it out with --ignore '{unnamed[0]}'")
    if _is_a_row(header, rows, decimal):
        warnings.warn(f"The header {header[:6]} looks like a row of data. {NO_HEADER}.", stacklevel=1)

    reader = _ColumnReader(rows.lines, decimal)
    columns = {}
    for place in places:
        find_column(header, header[place])  # which refuses a name that two columns have
        read = reader.levels if place in as_text else reader.column
        values = read(header[place], rows.columns[place])
        if values is not None:
            columns[header[place]] = values
    if reader.errors:
        raise ValueError(f"{'; '.join(reader.errors)}. Correct the cells, or give the column to --ignore or --category")
    y = cells.labels(header[target], rows.columns[target], rows.lines)
    for notice in reader.notices:
        warnings.warn(notice, stacklevel=1)
    if not columns:
        raise ValueError("no column is left for the features")
    return Table(pd.DataFrame(columns), y, header[target] or None, rows.lines, header, groups, times)


def _is_a_row(header: list[str], rows: Chunk, decimal: str) -> bool:
    """Whether most names are numbers above numbers, or values of their own columns."""
    alike = 0
    for name, column in zip(header, rows.columns, strict=True):
        sample = column[:1000]
        both_numbers = not cells.parsed([name, sample[0]], decimal).words.any() and not cells.is_gap(name)
        alike += both_numbers or name in map(tidy, sample)
    return alike > len(header) / 2


class _ColumnReader:
    """Collects every error, so that one run lists them all."""

    def __init__(self, lines: Sequence[int], decimal: str) -> None:
        self.errors: list[str] = []
        self.notices: list[str] = []
        self._lines = lines
        self._decimal = decimal

    def column(self, name: str, column: Sequence[str]) -> Any:
        """Its numbers or its levels, or None to leave it out."""
        values, words, has_truths = cells.parsed(column, self._decimal)
        if not words.any():
            return self._numbers(name, values, has_truths)
        wrong = np.flatnonzero(words).tolist()
        if not self._are_mistakes(values, [column[row].strip() for row in wrong], has_truths):
            return self.levels(name, column)
        shown = 1 if cells.has_other_mark(column[wrong[0]], self._decimal) else SHOWN_ERRORS
        for row in wrong[:shown]:
            self.errors.append(cells.not_a_number(self._lines[row], name, column[row], self._decimal))
        if len(wrong) > shown:
            self.errors.append(f"and {len(wrong) - shown:,} more in {name!r}")
        return None

    def _are_mistakes(self, values: Floats, words: list[str], has_truths: bool) -> bool:
        numbers = values[~np.isnan(values)]
        decorated = sum(count for word, count in Counter(words).items() if DECORATED.fullmatch(word))
        if decorated > len(words) / 2:  # numbers with separators, a currency or the other decimal mark
            return True
        readings = [word for word in words if READING.fullmatch(word)]
        if len(readings) > len(words) / 2 and len(set(readings)) + len(np.unique(numbers)) > MANY_READINGS:
            return True
        few = len(words) <= max(1, STRAY_SHARE * (len(words) + len(numbers))) < len(numbers)
        return few or (not has_truths and len(set(words)) <= FEW_WORDS and len(np.unique(numbers)) > MANY_NUMBERS)

    def _numbers(self, name: str, values: Floats, has_truths: bool) -> Floats | None:
        gaps = int(np.isnan(values).sum())
        if gaps == len(values):
            self.notices.append(f"Column {name!r} is empty, so it is left out.")
            return None
        if has_truths:
            self.notices.append(f"Column {name!r}: True and False are read as 1 and 0.")
        if gaps:
            median = np.nanmedian(values)
            self.notices.append(f"Column {name!r}: its median, {median:.6g}, fills {counted(gaps, 'gap')}.")
        if len(values) > MANY_NUMBERS and (np.diff(np.sort(values)) == 1).all():
            self.notices.append(
                f"Column {name!r} seems to number the rows, yet it is a feature. Leave it out with --ignore."
            )
        return values

    def levels(self, name: str, column: Sequence[str]) -> Any:
        """As a category. Spellings that differ only in case or spacing become the commonest of them."""
        counts = Counter(column)
        commonest: dict[str, str] = {}
        for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
            commonest.setdefault(caseless(cell), tidy(cell))
        level_of = {cell: np.nan if cells.is_gap(cell) else commonest[caseless(cell)] for cell in counts}
        values = pd.Series([level_of[cell] for cell in column], dtype=object)
        distinct = int(values.nunique())
        gaps = int(values.isna().sum())
        if not distinct or distinct > max(FEW_WORDS, UNIQUE_SHARE * values.count()):
            reason = "has a different value in nearly every row" if distinct else "is empty"
            self.notices.append(f"Column {name!r} {reason}, so it is left out.")
            return None
        notice = f"Column {name!r} is a category of {counted(distinct, 'level')}."
        respelled = [cell for cell in counts if not cells.is_gap(cell) and tidy(cell) != level_of[cell]]
        if respelled:
            notice += f" Spellings such as {tidy(respelled[0])!r} are read as {level_of[respelled[0]]!r}."
        if gaps:
            notice += f" The commonest, {values.mode()[0]!r}, fills {counted(gaps, 'gap')}."
        self.notices.append(notice)
        return values


def warn_of_near_misses(table: Table, inner: str) -> None:
    """A rare label that is nearly the inner one is probably a slip, and would count as outside."""
    counts = Counter(table.y)
    for label, count in counts.items():
        if count <= max(1, RARE * counts[inner]) and label != inner and _are_alike(label, inner):
            place = f" on line {table.lines[int(np.argmax(table.y == label))]}" if table.lines else ""
            warnings.warn(f"The label {label!r}{place} is not {inner!r}, so it counts as outside.", stacklevel=1)


def _are_alike(label: str, inner: str) -> bool:
    if isinstance(cells.meaning(label), float):
        return False
    one, other = (re.sub(r"[\W_]", "", caseless(text)) for text in (label, inner))
    return sorted(one) == sorted(other) or difflib.SequenceMatcher(None, one, other).ratio() >= ALIKE
