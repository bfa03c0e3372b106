"""Give each row's predicted label, violation and line number, as CSV or Parquet."""

import argparse
from pathlib import Path

from cutplane.cli.formats import FILE_HELP, add_format_arguments, format_options
from cutplane.cli.saved import check_output
from cutplane.workflow.model import TableModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Columns are matched by name."""
    parser.add_argument("model", type=Path, metavar="MODEL.json")
    parser.add_argument("file", type=Path, help=f"a table with the model's columns, in any order: {FILE_HELP}")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=".csv, .tsv or .parquet; printed by default")
    parser.add_argument(
        "--keep", action="append", default=[], metavar="COL", help="copy this column beside each verdict; may repeat"
    )
    add_format_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """A row without evidence gets no label."""
    model = TableModel.load(arguments.model)
    output = None if arguments.output == Path("-") else arguments.output
    if output is not None:
        check_output(output, arguments.model, arguments.file)
    model.predict_file(arguments.file, output, keep=arguments.keep, **format_options(arguments))
