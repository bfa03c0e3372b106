"""The flags for what a data file cannot say about itself."""

import argparse
from typing import Any

from cutplane.tables.opening import Format

FILE_HELP = "CSV (plain or compressed), Parquet, a folder of either, .xlsx, LIBSVM, or - for standard input"


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    """For any command that reads a table."""
    parser.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")
    parser.add_argument("--encoding", metavar="NAME", help="such as cp1252; UTF-8 by default")
    parser.add_argument("--no-header", action="store_true", help="the first row is data; columns are #1, #2 and so on")
    parser.add_argument("--sheet", metavar="NAME", help="of a workbook, if several could be meant")
    parser.add_argument("--skip-rows", type=int, metavar="N", help="so many rows below the header are no data")


def format_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """What those flags say."""
    return {name: value for name in Format._fields if (value := getattr(arguments, name, None)) is not None}
