"""A model file, as the commands use it."""

from collections.abc import Sequence
from pathlib import Path

from cutplane.files import check_destination
from cutplane.region.base import Region
from cutplane.region.io.saved import labelled_regions, regions
from cutplane.region.io.storage import Record
from cutplane.tables.cells import meaning
from cutplane.tables.delimited import find_column, position


def find_label(labels: list[str], label: str) -> str:
    """The label that ``--inner`` means."""
    for each in labels:
        if meaning(each) == meaning(label):
            return each
    raise ValueError(f"--inner must be one of {labels[:30]}; got {label!r}.")


def find_feature(names: Sequence[str], name: str, header: Sequence[str] = ()) -> int:
    """The feature that a flag means. ``#N`` counts a table's columns if its header is given, and else the features."""
    try:
        if header and position(name) is not None:
            return list(names).index(header[find_column(header, name)])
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


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse, before any work, a place that cannot be written or that would overwrite an input."""
    target = check_destination(output)
    sources = [path.resolve() for path in inputs if path is not None]
    if target in sources:
        raise ValueError(f"-o {output} would overwrite an input file.")
    if any(source in target.parents for source in sources):
        raise ValueError(f"-o {output} is inside the input folder, and would become part of its table.")
