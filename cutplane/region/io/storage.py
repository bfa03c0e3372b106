"""The model file: versioned JSON. Python writes each float so that it reads back to the same bits."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Bools
from cutplane.files import Where, write_text
from cutplane.region.form import Form, Parts, Scores, others_own, share_their_scores
from cutplane.region.io import column_storage
from cutplane.region.io.column_storage import expect, is_list
from cutplane.schema.features import Features

FORMAT = "cutplane"
VERSION = 3
MOST_BYTES = 2**31
LISTS = {1: "polytopes", 2: "regions", 3: "regions"}  # the key of the regions, by version
PARTS = {  # by kind: the key of each part of the core
    "polytope": {},
    "curved": {},
    "union": {"own": "own", "rivals": "rivals"},
    "lifted": {"linear": "rivals", "terms": "terms"},
}
OTHERS = "others"  # in place of a union's rivals, where they are the own scores of the file's other regions


class Record(NamedTuple):
    """What a model file holds."""

    regions: list[Parts]  # all in the same features
    labels: tuple[Any, ...] | None = None  # inside and outside for one region; else one for each
    target: str | None = None  # the name of the labels' column
    chose_side: bool = False  # whether the fit, and not its user, put the first of two labels inside


def write(path: Where, record: Record) -> None:
    """Save, with a line for each row of weights."""
    features = record.regions[0].features
    labels = record.labels and [_as_cell(label) for label in record.labels]
    head = {"format": FORMAT, "version": VERSION, "n_features": features.size, "feature_names": features.names}
    head |= {"labels": labels, "target": record.target, "chose_side": record.chose_side}
    head |= column_storage.as_json(features)
    shared = share_their_scores([parts.form for parts in record.regions])
    lines = [f" {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    regions = ",\n".join(_region_text(parts, shared) for parts in record.regions)
    write_text(path, "\n".join(["{", *lines, ' "regions": [', regions, " ]", "}\n"]))


def _as_cell(label: Any) -> Any:
    """As it is, if JSON has its type, and else as text."""
    return label if isinstance(label, str | int | float | None) else str(label)


def _region_text(parts: Parts, shares_scores: bool) -> str:
    form = parts.form
    kind = parts.kind
    held = np.flatnonzero(parts.held).tolist()
    about = {"kind": kind, "label": _as_cell(parts.features.label), "held": held}
    facets = _table_text("A", "b", form.facets.weights, -form.facets.biases)
    entries = [json.dumps(about)[1:-1], facets]
    for key, part in PARTS[kind].items():
        table = "{" + _table_text("weights", "biases", *getattr(form, part)) + "}"
        entries.append(f'"{key}": {json.dumps(OTHERS) if shares_scores and key == "rivals" else table}')
    return "  {" + ",\n   ".join(entries) + "}"


def _table_text(matrix_key: str, vector_key: str, matrix: Any, vector: Any) -> str:
    rows = ",".join(f"\n   {json.dumps(row)}" for row in matrix.tolist())
    return f'"{matrix_key}": [{rows}],\n   "{vector_key}": {json.dumps(vector.tolist())}'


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
    version = content["version"]
    expect(type(version) is int and version in LISTS, "version must be a whole number from 1 up")
    size = content["n_features"]
    expect(type(size) is int and size > 0, "n_features must be a whole number from 1 up")
    regions = content[LISTS[version]]
    expect(is_list(regions, dict) and len(regions) > 0, f"{LISTS[version]} must be a list of objects")
    expect(isinstance(content["target"], str | None), "target must be text")
    labels = _labels(content, max(2, len(regions)))
    expect(labels is not None or len(regions) == 1, "several regions need labels")
    features = Features(size, _names(content, "feature_names", size))
    if version > 1:
        features = column_storage.from_json(content, features)
    features = column_storage.with_statistics(content, features)
    if features.classes is not None and len(regions) > 1:
        expect(len(features.classes.means) == len(regions), "classes must have a row of means for each region")

    forms = [_form(region, region["kind"] if version > 1 else "polytope", features.width) for region in regions]
    for place, form in enumerate(forms):
        if form.own.size and not form.rivals.size:
            expect(len(forms) > 1 and all(each.own.size for each in forms), "a union needs rivals")
            forms[place] = form._replace(rivals=others_own(forms, place))
    expect(not (features.is_curved and any(form.rivals.size for form in forms)), "only plain facets may be curved")
    parts = []
    for place, (form, region) in enumerate(zip(forms, regions, strict=True)):
        if version < 3:  # these tell a hard limit by its shape alone
            region = {"label": labels and labels[place], "held": np.flatnonzero(form.facets.are_sides()).tolist()}
        inside = features.classes.inside if features.classes and len(forms) == 1 else place
        expect(column_storage.are_cells([region["label"]]), "a label must be text, a number, true, false or null")
        held = _held(region["held"], form.facets.size)
        parts.append(Parts(form, features.holding(inside, region["label"]), held))
    return Record(parts, labels, content["target"], content.get("chose_side") is True)


def _held(places: Any, facets: int) -> Bools:
    expect(is_list(places, int) and set(places) <= set(range(facets)), "held must list positions among the facets")
    return np.isin(np.arange(facets), places)


def _labels(content: dict[str, Any], count: int) -> tuple[Any, ...] | None:
    labels = content["labels"]
    if labels is None:
        return None
    are_cells = is_list(labels, str, int, float, bool)
    expect(are_cells and len(labels) == len(set(map(str, labels))) == count, f"labels must be {count} different values")
    return tuple(labels)


def _form(region: dict[str, Any], kind: Any, size: int) -> Form:
    expect(isinstance(kind, str) and kind in PARTS, f"kind must be one of {list(PARTS)}")
    A, b = _table(region, "A", "b", size)
    parts = {"facets": Scores(A, -b)}
    for key, part in PARTS[kind].items():
        if key != "rivals" or region[key] != OTHERS:
            expect(isinstance(region[key], dict), f"{key} must be an object")
            parts[part] = _table(region[key], "weights", "biases", size)
            expect(parts[part].size > 0, f"{key} must hold a score")
    return Form.of(size, **parts)


def _table(content: dict[str, Any], matrix_key: str, vector_key: str, size: int) -> Scores:
    matrix, vector = content[matrix_key], content[vector_key]
    both = f"{matrix_key} and {vector_key}"
    numbers = is_list(matrix, list) and all(is_list(row, int, float) for row in [*matrix, vector])
    expect(numbers, f"{both} must hold only numbers")
    expect(all(len(row) == size for row in matrix), f"each row of {matrix_key} must have {size} entries")
    expect(len(matrix) == len(vector), f"{vector_key} must have an entry for each row of {matrix_key}")
    weights = np.array(matrix, dtype=np.float64).reshape(len(vector), size)
    table = Scores(weights, np.array(vector, dtype=np.float64))
    expect(all(np.isfinite(array).all() for array in table), f"{both} must be finite")
    return table


def _names(content: dict[str, Any], key: str, count: int) -> tuple[str, ...] | None:
    names = content[key]
    if names is None:
        return None
    expect(is_list(names, str) and len(names) == len(set(names)) == count, f"{key} must be {count} different strings")
    return tuple(names)
