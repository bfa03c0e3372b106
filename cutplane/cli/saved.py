"""A model file, as the commands use it."""

import os
import re
import sys
from pathlib import Path

from cutplane.files import check_destination
from cutplane.region.base import Region
from cutplane.region.io.saved import labelled_regions
from cutplane.region.io.storage import Record
from cutplane.region.parts import assembled
from cutplane.tables.opening import STANDARD_INPUT
from cutplane.workflow.classes import find_label

SIGNED_BYTES = 200  # at the start of a file, in which cutplane names itself
MODEL = re.compile(rb'\s*\{\s*"format":\s*"cutplane"')
EXPORT = re.compile(rb"(/\*|\\|\*) (A region|Regions) learned by cutplane\.|\x08.\x12\x08cutplane")  # text, or ONNX
PICTURE = re.compile(rb"\x89PNG.*Software\0cutplane", re.DOTALL)
NAME_IT = "Name the output with -o."


def chosen_region(record: Record, inner: str | None) -> Region:
    """The only region, or the one that ``--inner`` names."""
    by_label = labelled_regions(record)
    others = [str(label) for label in record.labels or () if label not in by_label]
    if inner in others:
        raise ValueError(f"The model's only region holds class {next(iter(by_label))}. Fit again with --inner {inner}.")
    if inner is not None:
        return by_label[find_label(list(by_label), inner)]
    if len(record.regions) > 1:
        raise ValueError(f"The model has a region for each class. Choose one of {list(by_label)} with --inner.")
    return assembled(record.regions[0])


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse, before any work, a place that cannot be written or that would overwrite an input."""
    target = check_destination(output)
    sources = [path for path in inputs if path is not None]
    if target.exists() and any(_is_same(path, target) for path in sources):
        raise ValueError(f"-o {output} would overwrite an input file.")
    if any(source.resolve() in target.parents for source in sources):
        raise ValueError(f"-o {output} is inside the input folder, and would become part of its table.")


def _is_same(source: Path, target: Path) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if source == STANDARD_INPUT else source.stat()
    except OSError:  # reading it will say what is wrong
        return False
    return os.path.samestat(status, target.stat())


def check_own(output: Path, signature: re.Pattern[bytes], remedy: str) -> None:
    """Refuse to replace a file that does not start as cutplane's own do."""
    if not output.is_file():
        return
    with output.open("rb") as file:
        start = file.read(SIGNED_BYTES)
    if start and not signature.match(start):
        raise ValueError(f"{output} exists, and is not such a file of cutplane's, so it is left as it is. {remedy}")
