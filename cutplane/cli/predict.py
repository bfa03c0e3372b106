"""Print each row's predicted label, violation and line number, as CSV."""

import argparse
import csv
import sys
from pathlib import Path

import numpy as np

from cutplane.cli.saved import read_rows
from cutplane.cli.tables import add_format_arguments
from cutplane.files import as_cell
from cutplane.region import storage
from cutplane.region.classes import winners
from cutplane.region.saved import regions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Columns are matched by name."""
    parser.add_argument("model", type=Path, metavar="MODEL.json")
    parser.add_argument("file", type=Path, help="a table with the model's columns, in any order; others are ignored")
    add_format_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """With a polytope for each class, the violation is that of the least violated one."""
    record = storage.read(arguments.model)
    table = read_rows(record, arguments.file, arguments)
    violations = np.array([region.violation(table.X) for region in regions(record)])
    chosen = winners(regions(record), table.X) if len(violations) > 1 else (violations[0] > 0).astype(int)
    labels = [as_cell(label) for label in record.labels or ("inside", "outside")]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([as_cell(record.target or "label"), "violation", "line"])
    rows = zip(chosen, violations.min(axis=0), [*map(str, table.lines)] or [""] * len(chosen), strict=True)
    writer.writerows((labels[k], f"{violation:.6g}", line) for k, violation, line in rows)
