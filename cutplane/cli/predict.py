"""Give each row's predicted label, violation and line number, as CSV or Parquet."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cutplane.cli.formats import FILE_HELP, add_format_arguments, format_of
from cutplane.cli.saved import check_output
from cutplane.region.classes import class_scores
from cutplane.region.io import storage
from cutplane.tables.delimited import caseless, find_column
from cutplane.tables.matching import read_rows
from cutplane.tables.opening import Format, is_parquet, opened
from cutplane.tables.writing import Kept, Verdicts, write_verdicts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Columns are matched by name."""
    parser.add_argument("model", type=Path, metavar="MODEL.json")
    parser.add_argument("file", type=Path, help=f"a table with the model's columns, in any order: {FILE_HELP}")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="a .csv or .parquet file; printed by default")
    parser.add_argument(
        "--keep", action="append", default=[], metavar="COL", help="copy this column beside each verdict; may repeat"
    )
    add_format_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """With a region for each class, the violation is that of the least violated one.

    Nothing is given out until the last row has been read, so that a late error leaves no half of a result.
    """
    record = storage.read(arguments.model)
    output = None if arguments.output == Path("-") else arguments.output
    if output is not None:
        check_output(output, arguments.model, arguments.file)
    write_verdicts(_verdicts(record, arguments.file, format_of(arguments), arguments.keep), output)


def _verdicts(record: storage.Record, path: Path, file_format: Format, keep: Sequence[str]) -> Iterator[Verdicts]:
    forms = [parts.form for parts in record.regions]
    labels = np.array([str(label) for label in record.labels or ("inside", "outside")], dtype=object)
    types = _declared_types(path, file_format, keep)
    for part in read_rows(record.regions[0].features, path, file_format, keep=keep):
        scores = class_scores(forms, part.X)
        chosen = scores.argmax(axis=1) if len(forms) > 1 else (scores[:, 0] < 0).astype(int)
        columns = [] if part.kept is None else list(part.kept.items())
        names = [str(name) or asked for (name, _), asked in zip(columns, keep, strict=True)]
        kept = [Kept(values, declared) for (_, values), declared in zip(columns, types, strict=True)]
        header = _distinct([record.target or "label", "violation", "line"], names)
        yield Verdicts(header, labels[chosen].tolist(), 0.0 - scores.max(axis=1), part.lines, kept)


def _declared_types(path: Path, file_format: Format, keep: Sequence[str]) -> list[Any]:
    """A frame cannot tell them: a column may hold only gaps in the first."""
    if not (keep and is_parquet(path)):
        return [None] * len(keep)
    with opened(path, file_format.encoding) as source:
        sheet = source.sheet((), 1, file_format.no_header)
        return [sheet.types[find_column(sheet.header, name)] for name in keep]


def _distinct(own: list[str], kept: list[str]) -> list[str]:
    """A kept column gives way to one of the same name, as when the true label is kept beside the predicted one."""
    header = list(own)
    for name in kept:
        distinct = name
        while caseless(distinct) in map(caseless, header):
            distinct += "_input"
        header.append(distinct)
    return header
