"""Write a saved region as an LP or MPS file, as C, or as ONNX."""

import argparse
import shlex
from pathlib import Path
from typing import Any

from cutplane import export
from cutplane.cli.saved import EXPORT, NAME_IT, check_output, check_own, chosen_region
from cutplane.export.c import DTYPES
from cutplane.files import write_text
from cutplane.region.base import Region
from cutplane.region.io import storage
from cutplane.region.io.saved import labelled_regions
from cutplane.region.parts import features_of
from cutplane.schema.features import Features
from cutplane.workflow.columns import find_feature

WRITERS: dict[str, Any] = {"lp": export.to_lp, "mps": export.to_mps, "onnx": export.to_onnx}
SOURCES = {"c": export.to_c, "h": export.to_c_header}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The format is required."""
    parser.add_argument("model", type=Path, metavar="MODEL.json")
    parser.add_argument("--format", required=True, type=str.lower, choices=[*WRITERS, *SOURCES], help="h is C's header")
    parser.add_argument(
        "--inner",
        metavar="LABEL",
        help="the class inside, if the fit chose it or each has a region",
    )
    parser.add_argument("--name", help="for C: the start of every symbol; cutplane by default")
    parser.add_argument("--dtype", type=str.lower, choices=DTYPES, help="for C: the features' type; double by default")
    parser.add_argument(
        "--scale",
        nargs="+",
        action="append",
        metavar=("[COL]", "COUNTS"),
        help="for int16: the counts per unit, of every number or of one feature; may repeat",
    )
    parser.add_argument(
        "--clip",
        nargs=3,
        action="append",
        default=[],
        metavar=("COL", "LOW", "HIGH"),
        help="bound a feature; may repeat",
    )
    parser.add_argument("--extrapolate", action="store_true", help="for lp and mps: go beyond the training range")
    parser.add_argument("-o", "--output", type=Path, help="by default, the model's name with the format's suffix")


def run(arguments: argparse.Namespace) -> None:
    """Write the file, and say where."""
    record = storage.read(arguments.model)
    output = arguments.output or arguments.model.with_suffix(f".{arguments.format}")
    check_output(output, arguments.model)
    if arguments.output is None:
        check_own(output, EXPORT, NAME_IT)
    if record.chose_side and arguments.inner is None:
        label = record.regions[0].features.label
        raise ValueError(
            f"The fit chose the class inside, and it is {label!r}. Another fit may choose the other, so say which your "
            f"program expects: --inner {shlex.quote(str(label))}"
        )
    given = {"name": arguments.name, "dtype": arguments.dtype}
    options = {key: value for key, value in given.items() if value is not None}
    if arguments.scale:
        options["scale"] = _scale(record.regions[0].features, arguments.scale)
    chosen: Any
    if arguments.format in SOURCES and arguments.inner is None and len(record.regions) > 1:
        chosen = {label: _clipped(region, arguments.clip) for label, region in labelled_regions(record).items()}
    else:
        chosen = _clipped(chosen_region(record, arguments.inner), arguments.clip)
    if arguments.extrapolate and arguments.format not in ("lp", "mps"):
        raise ValueError("--extrapolate is for --format lp or mps.")
    if arguments.format in SOURCES:
        write_text(output, SOURCES[arguments.format](chosen, **options))
    elif options:
        raise ValueError(f"--{next(iter(options))} is for --format c or h.")
    else:
        WRITERS[arguments.format](chosen, output, **({"extrapolate": True} if arguments.extrapolate else {}))
    print(f"Saved {output}.")


def _clipped(region: Region, boxes: list[list[str]]) -> Region:
    for name, low, high in boxes:
        place = find_feature(features_of(region).labels, name)
        region = region.clip({place: _number(low, "--clip")}, {place: _number(high, "--clip")})
    return region


def _scale(features: Features, uses: list[list[str]]) -> list[float]:
    """Each feature's counts per unit. A named feature's own value wins over the one for all."""
    for_all = 1.0
    named = {}
    for words in uses:
        if len(words) > 2:
            raise ValueError(f"--scale takes COUNTS or COL COUNTS, and may repeat; got {words}.")
        counts = _number(words[-1], "--scale")
        if len(words) == 2:
            named[find_feature(features.labels, words[0])] = counts
        else:
            for_all = counts
    defaults = [1.0 if is_indicator else for_all for is_indicator in features.indicators]
    return [named.get(place, default) for place, default in enumerate(defaults)]


def _number(text: str, flag: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{flag} needs a number; got {text!r}.") from None
