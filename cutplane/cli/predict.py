"""Print each row's predicted label, violation and line number, as CSV."""

import argparse
import csv
import io
import itertools
import shutil
import sys
import tempfile
from pathlib import Path

from cutplane.cli.formats import add_format_arguments, format_of
from cutplane.files import as_cell
from cutplane.region.classes import class_scores
from cutplane.region.io import storage
from cutplane.region.io.saved import regions
from cutplane.region.parts import form_of
from cutplane.tables.matching import read_rows

SPOOLED_BYTES = 2**24  # of output that is held in memory; more waits in a temporary file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Columns are matched by name."""
    parser.add_argument("model", type=Path, metavar="MODEL.json")
    parser.add_argument("file", type=Path, help="a table with the model's columns, in any order; others are ignored")
    add_format_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """With a region for each class, the violation is that of the least violated one.

    Nothing is printed until the last row has been read, so that a late error leaves no half of a result.
    """
    record = storage.read(arguments.model)
    forms = [form_of(region) for region in regions(record)]
    labels = [_field(label) for label in record.labels or ("inside", "outside")]
    with tempfile.SpooledTemporaryFile(
        SPOOLED_BYTES, "w+", encoding="utf-8", errors="surrogatepass", newline=""
    ) as spool:
        spool.write(f"{_field(record.target or 'label')},violation,line\n")
        for X, lines, *_ in read_rows(record.features, arguments.file, format_of(arguments)):
            scores = class_scores(forms, X)
            chosen = scores.argmax(axis=1) if len(forms) > 1 else scores[:, 0] < 0
            violations = 0.0 - scores.max(axis=1)
            rows = zip(chosen.tolist(), violations.tolist(), lines or itertools.repeat(""), strict=False)
            spool.write("".join([f"{labels[label]},{violation:.6g},{line}\n" for label, violation, line in rows]))
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)


def _field(text: str) -> str:
    """Quoted as CSV needs, and never a formula."""
    line = io.StringIO()
    csv.writer(line).writerow([as_cell(text)])
    return line.getvalue().removesuffix("\r\n")
