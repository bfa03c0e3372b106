"""The model file: versioned JSON. Python writes each float so that it reads back to the same bits."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.files import Where, write_text

FORMAT = "cutplane"
VERSION = 1
MOST_BYTES = 2**31


class Record(NamedTuple):
    """What a model file holds."""

    regions: list[tuple[Floats, Floats]]  # A and b
    feature_names: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None  # inside and outside for one region; else one for each
    target: str | None = None  # the name of the labels' column


def write(path: Where, record: Record) -> None:
    """Save, with a line for each facet."""
    head = {"format": FORMAT, "version": VERSION, "n_features": record.regions[0][0].shape[1]}
    head |= {"feature_names": record.feature_names, "labels": record.labels, "target": record.target}
    regions = [
        '  {"A": ['
        + ",".join(f"\n   {json.dumps(row)}" for row in A.tolist())
        + f'],\n   "b": {json.dumps(b.tolist())}}}'
        for A, b in record.regions
    ]
    lines = [f" {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    write_text(path, "\n".join(["{", *lines, ' "polytopes": [', ",\n".join(regions), " ]", "}\n"]))


def read(path: Where) -> Record:
    """Load, or raise a ``ValueError`` that says what is wrong with the file."""
    if Path(path).stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is larger than the limit for a model file, {MOST_BYTES:,} bytes.")
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not a cutplane model file: {error}.") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(f"{path} is not a cutplane model file.")
    version = content.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than this cutplane's {VERSION}. Upgrade cutplane."
        )
    try:
        return _record(content)
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it lacks {error}.") from error
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}.") from error


def _record(content: dict[str, Any]) -> Record:
    version, features, regions, target = (content[key] for key in ("version", "n_features", "polytopes", "target"))
    _expect(type(version) is int and version == VERSION, "version must be a whole number from 1 up")
    _expect(type(features) is int and features > 0, "n_features must be a whole number from 1 up")
    _expect(_is_list(regions, dict) and len(regions) > 0, "polytopes must be a list of objects")
    _expect(isinstance(target, str | None), "target must be text")
    names = _names(content, "feature_names", features)
    labels = _names(content, "labels", max(2, len(regions)))
    _expect(labels is not None or len(regions) == 1, "several polytopes need labels")
    return Record([_region(region["A"], region["b"], features) for region in regions], names, labels, target)


def _region(A: Any, b: Any, features: int) -> tuple[Floats, Floats]:
    _expect(_is_list(A, list) and all(_is_list(row, int, float) for row in [*A, b]), "A and b must hold only numbers")
    _expect(all(len(row) == features for row in A), f"each row of A must have {features} entries")
    _expect(len(A) == len(b), "b must have an entry for each row of A")
    A = np.array(A, dtype=np.float64).reshape(len(b), features)
    b = np.array(b, dtype=np.float64)
    _expect(np.isfinite(A).all() and np.isfinite(b).all(), "A and b must be finite")
    return A, b


def _names(content: dict[str, Any], key: str, count: int) -> tuple[str, ...] | None:
    if (names := content[key]) is None:
        return None
    _expect(_is_list(names, str) and len(names) == len(set(names)) == count, f"{key} must be {count} different strings")
    return tuple(names)


def _is_list(values: Any, *kinds: type) -> bool:
    return isinstance(values, list) and all(type(value) in kinds for value in values)


def _expect(holds: Any, rule: str) -> None:
    if not holds:
        raise ValueError(rule)
