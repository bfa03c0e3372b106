"""Reading a data file: a delimited table, or LIBSVM's format."""

import argparse
import io
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file

from cutplane.arrays import Floats
from cutplane.cli import cells
from cutplane.cli.delimited import find_column, folded, read_cells
from cutplane.estimators.inputs import check_size

LIBSVM = re.compile(r"(?:[ \t]*(?:#.*|[-+.\d]+[ \t]*)?\n)*+[ \t]*[-+.\deE]+[ \t]+(?:qid|\d+):[-+.\d]")
MOST_BYTES = 2**30


class Table(NamedTuple):
    """The rows of a file."""

    X: Floats
    names: tuple[str, ...]
    y: Any = None  # the labels as text, if they were asked for
    target: str | None = None
    lines: Sequence[int] = ()  # where each row is in a delimited file


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags for what a file cannot say about itself."""
    parser.add_argument("--decimal", choices=".,", default=".", metavar="MARK", help="the decimal mark: . or ,")
    parser.add_argument("--encoding", default="utf-8-sig", metavar="NAME", help="such as cp1252; UTF-8 by default")


def read_table(
    path: Path,
    arguments: argparse.Namespace,
    *,
    target: str | None,
    names: Sequence[str] | None,
    usual_target: str | None = None,
    needs_labels: bool = False,
) -> Table:
    """The columns ``names``, or else all but the target and the ignored ones. Any error names the file.

    Without a ``target``, the labels are those in ``usual_target`` if there is such a column.
    """
    try:
        text = _text(path, arguments.encoding)
        if LIBSVM.match(text):
            if getattr(arguments, "ignore", ()):
                raise ValueError("--ignore is for tables with a header, and this is in LIBSVM format")
            return _libsvm(text, names)
        if needs_labels and target is None:
            raise ValueError("name its column of labels with --target")
        wanted = [*(names or ()), *([target] if target else ())]
        frame = read_cells(text, wanted, len(wanted) + (names is None))
        if not len(frame):
            raise ValueError("it has no rows below its header")
        if target is None and usual_target and folded(usual_target) in map(folded, frame.columns):
            target = usual_target
        return _delimited(frame, target, names, getattr(arguments, "ignore", ()), arguments.decimal)
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).strip().rstrip('.')}.") from error


def _text(path: Path, encoding: str) -> str:
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES:,} bytes")
    advice = "Save it as CSV in UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
    try:
        text = path.read_text(encoding=encoding)
    except LookupError as error:
        raise ValueError(f"--encoding {encoding} is not a known text encoding") from error
    except UnicodeError as error:
        raise ValueError(f"it is not text in {encoding.removesuffix('-sig')}. {advice}") from error
    if "\0" in text:
        raise ValueError(f"it holds null characters. {advice}")
    return unicodedata.normalize("NFC", text)


def _delimited(
    frame: pd.DataFrame, target: str | None, names: Sequence[str] | None, ignore: Sequence[str], decimal: str
) -> Table:
    header = [name or f"#{k + 1}" for k, name in enumerate(frame.columns)]
    y = None
    advice = ""
    if names is None:
        skipped = {find_column(header, name) for name in (target, *ignore) if name}
        names = [name for k, name in enumerate(header) if k not in skipped]
        advice = ", or leave the column out with --ignore"
        if unnamed := [name for name in names if name not in frame.columns]:
            raise ValueError(f"column {unnamed[0]} has no name. Name it, or leave it out with --ignore '{unnamed[0]}'")
        if not names:
            raise ValueError("no column is left for the features")
    places = [find_column(header, name) for name in names]
    if len(set(places)) < len(places):
        raise ValueError(f"it needs a column of its own for each of {list(names)}")
    X = np.column_stack([cells.numbers(frame.iloc[:, k], decimal, advice) for k in places])
    if target:
        column = frame.iloc[:, find_column(header, target)]
        y = cells.labels(column)
        target = str(column.name)
    return Table(X, tuple(names), y, target, frame.index.tolist())


def _libsvm(text: str, names: Sequence[str] | None) -> Table:
    """Features are named by their indices as written, so that two files always agree."""
    try:
        X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it starts in LIBSVM format, but does not keep to it: {error}") from error
    if not (np.isfinite(X.data).all() and np.isfinite(y).all()):
        raise ValueError("it holds a value that is not a finite number")
    if names is not None and not all(name.isdecimal() for name in names):
        raise ValueError(f"it is in LIBSVM format, which has no column called {names[0]!r}")
    indices = range(int(0 not in X.indices), X.shape[1]) if names is None else [int(name) for name in names]
    check_size(len(y), len(indices), "it")
    X.resize(len(y), max(X.shape[1], max(indices) + 1))
    return Table(X[:, indices].toarray(), tuple(map(str, indices)), np.array([f"{v:.15g}" for v in y], dtype=object))
