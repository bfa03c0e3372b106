"""Draw a saved region, with the rows of a table if one is given."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from cutplane.cli.formats import FILE_HELP, add_format_arguments, format_options
from cutplane.cli.saved import NAME_IT, PICTURE, check_output, check_own, chosen_region
from cutplane.files import replacing
from cutplane.region.io import storage
from cutplane.region.parts import features_of
from cutplane.tables.delimited import tidy
from cutplane.tables.matching import read_rows
from cutplane.tables.opening import Format
from cutplane.workflow.columns import find_feature


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """More than two features give a slice."""
    parser.add_argument("model", type=Path, metavar="MODEL.json")
    parser.add_argument("file", type=Path, nargs="?", help=f"a table of points to show: {FILE_HELP}")
    parser.add_argument("--features", nargs=2, metavar="COL", help="the two axes; by default, the two that matter most")
    parser.add_argument("--target", metavar="COL", help="the column to colour by; by default the one that was fitted")
    parser.add_argument("--inner", metavar="LABEL", help="whose region, if the model has one for each class")
    parser.add_argument(
        "-o", "--output", type=Path, help="a .png, .svg or .pdf file; by default, the model's name as .png"
    )
    add_format_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Write the picture, and say where."""
    from cutplane import plot  # first, so that a missing matplotlib gets its message

    record = storage.read(arguments.model)
    polytope = chosen_region(record, arguments.inner)
    output = arguments.output or arguments.model.with_suffix(".png")
    check_output(output, arguments.model, arguments.file)
    if arguments.output is None:
        check_own(output, PICTURE, NAME_IT)
    X = y = None
    if arguments.file:
        parts = list(
            read_rows(
                features_of(polytope),
                arguments.file,
                Format(**format_options(arguments)),
                arguments.target,
                record.target,
            )
        )
        X = pd.concat([part.X for part in parts])
        labels = [tidy(label) for part in parts if part.labels is not None for label in part.labels]
        y = np.array(labels, dtype=object) if labels else None
    names = features_of(polytope).labels
    features = [find_feature(names, name) for name in arguments.features] if arguments.features else "auto"
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.2, 5), layout="constrained")
    plot.region(polytope, X, y, features=features, ax=figure.subplots())
    with replacing(output) as draft:
        kind = output.suffix[1:].lower() or "png"
        figure.savefig(draft, format=kind, dpi=130, metadata={"Software": "cutplane"} if kind == "png" else None)
    print(f"Saved {output}.")
