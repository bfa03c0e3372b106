"""Opening a data file: delimited text, LIBSVM's format, Parquet or Excel. Any error names the file."""

import bz2
import gzip
import io
import itertools
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from numbers import Integral
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import check_size
from cutplane.messages import Message, Setting, text_of
from cutplane.tables.delimited import HEADER_LINES, Sheet, caseless, with_header, without_header
from cutplane.tables.folders import Part, parts_of
from cutplane.tables.records import Request

LIBSVM = re.compile(r"(?:[ \t]*(?:#.*|[-+.\d]+[ \t]*)?\n)*+[ \t]*[-+.\deE]+[ \t]+(?:qid|\d+):[-+.\d]")
ARFF = re.compile(r"^\s*@(relation|attribute)\s", re.IGNORECASE | re.MULTILINE)
MOST_BYTES = 2**30  # of a file that is held in memory whole
STANDARD_INPUT = Path("-")
PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".part")  # of a folder's files; any others are taken for Parquet
EXCEL_SUFFIXES = (".xlsx", ".xlsm")
OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
DAMAGED = (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)  # bz2 raises a plain OSError
SAVE_AS_UTF8 = Message(
    "Save it as CSV in UTF-8, or name its encoding, as in ",
    Setting("encoding", "cp1252"),
    " or ",
    Setting("encoding", "utf-16"),
    ". Other formats are known by a name that ends in .parquet, .xlsx, .gz, .bz2, .xz or .zip",
)


class Format(NamedTuple):
    """What a file cannot say about itself."""

    decimal: str = "."
    encoding: str = "utf-8-sig"
    no_header: bool = False
    gaps: Sequence[str] | None = None  # in place of the usual markers
    sheet: str | None = None  # of a workbook
    skip_rows: int = 0  # below the header


class OpenFile(NamedTuple):
    """An open file."""

    path: Path
    head: list[str]  # its first lines, if it is text
    rest: Iterable[str]
    workbook: IO[bytes] | None = None
    parts: Sequence[Part] = ()  # of a folder, or of one Parquet file

    @property
    def is_libsvm(self) -> bool:
        """Whether it starts in that format."""
        return bool(LIBSVM.match("".join(self.head)))

    def sheet(self, wanted: Sequence[str], fewest: int, file_format: Format) -> Sheet:
        """As a table with these names, or with at least so many columns."""
        if not (isinstance(file_format.skip_rows, Integral) and file_format.skip_rows >= 0):
            raise ValueError(Message(Setting("skip_rows"), f" must be a count of rows; got {file_format.skip_rows!r}"))
        if file_format.sheet is not None and self.workbook is None:
            raise ValueError(Message(Setting("sheet"), " is for a workbook, whose name ends in .xlsx"))
        if self.parts and all(_is_delimited(part.path) for part in self.parts):
            return _joined(self.parts, wanted, fewest, file_format)
        return self._whole_sheet(wanted, fewest, file_format).without_first(file_format.skip_rows)

    def _whole_sheet(self, wanted: Sequence[str], fewest: int, file_format: Format) -> Sheet:
        no_header = file_format.no_header
        if self.workbook is not None:
            from cutplane.tables.excel import excel_sheet

            return excel_sheet(self.workbook, file_format.sheet, wanted, fewest, no_header)
        if self.parts:
            from cutplane.tables.parquet import parquet_sheet

            return parquet_sheet(self.parts, no_header)
        if no_header:
            return without_header(self.head, self.rest, fewest)
        return with_header(self.head, self.rest, wanted, fewest)

    def libsvm(self, names: Sequence[str] | None) -> tuple[pd.DataFrame, Any]:
        """The features and the labels. Features are named by their indices as written, so two files agree."""
        from sklearn.datasets import load_svmlight_file

        content = io.BytesIO()
        for line in itertools.chain(self.head, self.rest):
            content.write(line.encode())
            if content.tell() > MOST_BYTES:
                raise ValueError(f"it is larger than the limit of {MOST_BYTES:,} bytes")
        content.seek(0)
        try:
            X, y = load_svmlight_file(content, zero_based=True)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"it starts in LIBSVM format, but does not keep to it: {error}") from error
        if not (np.isfinite(X.data).all() and np.isfinite(y).all()):
            raise ValueError("it holds a value that is not a finite number")
        if names is not None and not all(name.isdecimal() for name in names):
            raise ValueError(f"it is in LIBSVM format, which has no column called {names[0]!r}")
        first = 0 if 0 in X.indices else 1
        indices = range(first, X.shape[1]) if names is None else [int(name) for name in names]
        check_size(len(y), len(indices), "it")
        X.resize(len(y), max(X.shape[1], max(indices) + 1))
        labels = np.array([f"{value:.15g}" for value in y], dtype=object)
        names = names or list(map(str, indices))
        return pd.DataFrame(X[:, indices].toarray(), columns=names), labels


def _joined(parts: Sequence[Part], wanted: Sequence[str], fewest: int, file_format: Format) -> Sheet:
    """Text files that each have the header. Their lines are counted on from one file to the next."""
    keys = list(dict.fromkeys(name for part in parts for name in part.keys))
    wanted = [name for name in wanted if caseless(name) not in map(caseless, keys)]
    fewest = max(1, fewest - len(keys))
    with opened(parts[0].path, file_format.encoding) as file:
        header = file.sheet(wanted, fewest, file_format).header
    keys = [name for name in keys if name not in header]

    def frames(request: Request) -> Iterator[pd.DataFrame]:
        own = Request._make([place for place in places if place < len(header)] for places in request)
        above = 0
        for part in parts:
            last = above
            with opened(part.path, file_format.encoding) as file:
                sheet = file.sheet(wanted, fewest, file_format)
                if list(map(caseless, sheet.header)) != list(map(caseless, header)):
                    raise ValueError(
                        f"its header differs from that of {parts[0].path.name}. Keep one table in a folder"
                    )
                for frame in sheet.frames(own._replace(used=own.used or [0])):
                    for place, name in enumerate(keys, len(header)):
                        frame[place] = part.keys.get(name) or ""
                        if place in request.verbatim:
                            frame[~place] = frame[place]
                    last = above + frame.index[-1]
                    yield frame.set_axis(frame.index + above)
            above = last

    return Sheet([*header, *keys], frames)


def _is_delimited(path: Path) -> bool:
    return plain_suffix(path) in TEXT_SUFFIXES


def plain_suffix(path: Path) -> str:
    """In lower case, and before that of any compression."""
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


def _has_parts(path: Path) -> bool:
    return path != STANDARD_INPUT and (path.is_dir() or path.suffix.lower() in PARQUET_SUFFIXES)


def is_excel(path: Path) -> bool:
    """Whether it is named as a workbook."""
    return path.suffix.lower() in EXCEL_SUFFIXES and not path.is_dir()


def can_be_read_twice(path: Path) -> bool:
    """Standard input and a named pipe cannot be, and a workbook is too slow."""
    return path != STANDARD_INPUT and not is_excel(path) and (path.is_file() or path.is_dir())


@contextmanager
def opened(path: Path, encoding: str) -> Iterator[OpenFile]:
    """The name gives the format, and ``-`` is standard input. A ``ValueError`` from within the block gets the name."""
    name = "standard input" if path == STANDARD_INPUT else path
    try:
        with ExitStack() as stack:
            if _has_parts(path):
                path.stat()  # for the usual message if it is missing
                yield OpenFile(path, [], (), parts=parts_of(path))
            elif is_excel(path):
                yield OpenFile(path, [], (), stack.enter_context(path.open("rb")))
            else:
                file = _text(_bytes(path, stack), encoding)
                stack.callback(file.detach)  # or it would close standard input
                yield OpenFile(path, _head(file), file)
    except UnicodeError as error:
        raise ValueError(
            Message(f"{name}: it is not text in {encoding.removesuffix('-sig')}. ", SAVE_AS_UTF8, ".")
        ) from error
    except ValueError as error:
        text = text_of(error)
        raise ValueError(Message(f"{name}: ", text, "" if text.endswith((".", "\n")) else ".")) from error
    except DAMAGED as error:
        if isinstance(error, OSError) and (error.errno or path.suffix.lower() not in OPENERS):
            raise
        raise ValueError(f"{name}: it is damaged, or not compressed as its name says: {error}.") from error


def _bytes(path: Path, stack: ExitStack) -> Any:
    if path == STANDARD_INPUT:
        return sys.stdin.buffer
    if path.suffix.lower() != ".zip":
        return stack.enter_context(OPENERS.get(path.suffix.lower(), open)(path, "rb"))
    archive = stack.enter_context(zipfile.ZipFile(path))
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise ValueError(f"it holds {len(names)} files, and not one. Unpack the table")
    return stack.enter_context(archive.open(names[0]))


def _text(file: Any, encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(file, encoding)
    except LookupError as error:
        raise ValueError(Message(Setting("encoding", encoding), " is not a known text encoding")) from error


def _head(file: Iterable[str]) -> list[str]:
    head = list(itertools.islice(file, HEADER_LINES))
    if not head:
        raise ValueError("it is empty")
    if "\0" in "".join(head):
        raise ValueError(Message("it holds null characters. ", SAVE_AS_UTF8))
    if ARFF.search("".join(head)):
        cause = "it is in ARFF format. Save it as CSV, or keep only the rows below @data and use "
        raise ValueError(Message(cause, Setting("no_header", True)))
    return head
