"""A model file, as the commands use it."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from cutplane.cli.cells import meaning
from cutplane.cli.delimited import find_column
from cutplane.cli.tables import Table, read_table
from cutplane.files import check_destination
from cutplane.region.base import Region
from cutplane.region.saved import labelled_regions, regions
from cutplane.region.storage import Record


def find_label(labels: list[str], label: str) -> str:
    """The label that ``--inner`` means."""
    for each in labels:
        if meaning(each) == meaning(label):
            return each
    raise ValueError(f"--inner must be one of {labels[:30]}; got {label!r}.")


def find_feature(names: Sequence[str], name: str) -> int:
    """The feature that a flag means."""
    try:
        return find_column(names, name)
    except ValueError as error:
        raise ValueError(f"{name!r} is not one of the features, {list(names[:30])}.") from error


def chosen_region(record: Record, inner: str | None) -> Region:
    """The only region, or the one that ``--inner`` names."""
    by_label = labelled_regions(record)
    if inner is not None:
        return by_label[find_label(list(by_label), inner)]
    if len(record.forms) > 1:
        raise ValueError(f"The model has a region for each class. Choose one of {list(by_label)} with --inner.")
    return regions(record)[0]


def read_rows(
    record: Record,
    path: Path,
    arguments: argparse.Namespace,
    target: str | None = None,
    usual_target: str | None = None,
) -> Table:
    """The model's columns of a file, by name. A model without names takes all the columns, in order."""
    table = read_table(path, arguments, target=target, names=record.features.names, usual_target=usual_target)
    features = record.features.size
    if len(table.names) != features:
        raise ValueError(
            f"{path} has {len(table.names)} columns, but the model has {features} features, without names."
        )
    if record.features.names is None and table.y is None and all(isinstance(meaning(n), float) for n in table.names):
        raise ValueError(f"{path}: its first line holds numbers. Add a header above them.")
    return table


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse, before any work, a place that cannot be written or that would overwrite an input."""
    target = check_destination(output)
    if any(path is not None and path.resolve() == target for path in inputs):
        raise ValueError(f"-o {output} would overwrite an input file.")
