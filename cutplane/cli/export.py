"""Write a saved region as an LP or MPS file, as C, or as ONNX."""

import argparse
from pathlib import Path

from cutplane import export
from cutplane.cli.saved import check_output, chosen_region
from cutplane.files import write_text
from cutplane.region import storage

WRITERS = {
    "lp": export.to_lp,
    "mps": export.to_mps,
    "c": lambda polytope, path: write_text(path, export.to_c(polytope)),
    "onnx": export.to_onnx,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The format is required."""
    parser.add_argument("model", type=Path, metavar="MODEL.json")
    parser.add_argument("--format", required=True, type=str.lower, choices=WRITERS)
    parser.add_argument("--inner", metavar="LABEL", help="whose polytope, if the model has one for each class")
    parser.add_argument("-o", "--output", type=Path, help="by default, the model's name with the format's suffix")


def run(arguments: argparse.Namespace) -> None:
    """Write the file, and say where."""
    polytope = chosen_region(storage.read(arguments.model), arguments.inner)
    output = arguments.output or arguments.model.with_suffix(f".{arguments.format}")
    check_output(output, arguments.model)
    WRITERS[arguments.format](polytope, output)
    print(f"Saved {output}.")
