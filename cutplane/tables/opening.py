"""Opening a data file: a delimited table, or LIBSVM's format. Any error names the file."""

import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Ints
from cutplane.estimators.base.inputs import check_size
from cutplane.tables.delimited import HEADER_LINES, Sheet, with_header, without_header

LIBSVM = re.compile(r"(?:[ \t]*(?:#.*|[-+.\d]+[ \t]*)?\n)*+[ \t]*[-+.\deE]+[ \t]+(?:qid|\d+):[-+.\d]")
ARFF = re.compile(r"^\s*@(relation|attribute)\s", re.IGNORECASE | re.MULTILINE)
MOST_BYTES = 2**30  # of a file that is held in memory whole
SAVE_AS_UTF8 = (
    "Save it as uncompressed CSV in UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
)


class Table(NamedTuple):
    """Rows of a file."""

    X: pd.DataFrame  # numbers, and levels as text; a gap is NaN
    y: Any = None  # the labels as text, if they were asked for
    target: str | None = None
    lines: Sequence[int] = ()  # where each row is in a delimited file
    header: Sequence[str] = ()  # all of that file's columns, which #N counts
    groups: Ints | None = None  # a number for each row's group
    times: Ints | None = None  # each row's rank in time


class Format(NamedTuple):
    """What a file cannot say about itself."""

    decimal: str = "."
    encoding: str = "utf-8-sig"
    no_header: bool = False


class Source(NamedTuple):
    """An open file."""

    path: Path
    head: list[str]  # its first lines
    rest: Iterable[str]

    @property
    def is_libsvm(self) -> bool:
        """Whether it starts in that format."""
        return bool(LIBSVM.match("".join(self.head)))

    def sheet(self, wanted: Sequence[str], fewest: int, no_header: bool) -> Sheet:
        """As a delimited table with these names, or with at least so many columns."""
        if no_header:
            return without_header(self.head, self.rest, fewest)
        return with_header(self.head, self.rest, wanted, fewest)

    def check_fits_in_memory(self) -> None:
        """For a command that needs all the rows at once."""
        if self.path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is larger than the limit of {MOST_BYTES:,} bytes")

    def libsvm(self, names: Sequence[str] | None) -> Table:
        """Features are named by their indices as written, so that two files always agree."""
        from sklearn.datasets import load_svmlight_file

        self.check_fits_in_memory()
        content = "".join([*self.head, *self.rest]).encode()
        try:
            X, y = load_svmlight_file(io.BytesIO(content), zero_based=True)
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
        return Table(pd.DataFrame(X[:, indices].toarray(), columns=names or list(map(str, indices))), labels)


@contextmanager
def opened(path: Path, encoding: str) -> Iterator[Source]:
    """A ``ValueError`` from within the block gets the file's name."""
    try:
        with _text(path, encoding) as file:
            head = list(itertools.islice(file, HEADER_LINES))
            if not head:
                raise ValueError("it is empty")
            if "\0" in "".join(head):
                raise ValueError(f"it holds null characters. {SAVE_AS_UTF8}")
            if ARFF.search("".join(head)) or path.suffix.lower() == ".arff":
                raise ValueError(
                    "it is in ARFF format. Save it as CSV, or keep only the rows below @data and use --no-header"
                )
            yield Source(path, head, file)
    except UnicodeError as error:
        raise ValueError(f"{path}: it is not text in {encoding.removesuffix('-sig')}. {SAVE_AS_UTF8}.") from error
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).strip().rstrip('.')}.") from error


def _text(path: Path, encoding: str) -> Any:
    try:
        return path.open(encoding=encoding)
    except LookupError as error:
        raise ValueError(f"--encoding {encoding} is not a known text encoding") from error
