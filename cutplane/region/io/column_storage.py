"""A region's columns, and what is known of their training values, in a model file."""

import math
from typing import Any

import numpy as np

from cutplane.schema.columns import NO_LEVEL, Category, Column, Number
from cutplane.schema.features import Features, Training

COLUMN_TYPES = {"number": Number, "category": Category}


def as_json(features: Features) -> dict[str, Any]:
    """The keys that version 2 adds to the head of a file."""
    kinds = {kind: name for name, kind in COLUMN_TYPES.items()}
    columns = features.columns and [{"kind": kinds[type(each)]} | each._asdict() for each in features.columns]
    training = features.training and {key: values.tolist() for key, values in features.training._asdict().items()}
    return {"columns": columns, "training": training}


def from_json(content: dict[str, Any], features: Features) -> Features:
    """The features with those keys read."""
    training = content["training"]
    if training is not None:
        expect(isinstance(training, dict), "training must be an object")
        arrays = [training[key] for key in Training._fields]
        sound = all(is_list(values, int, float) and len(values) == features.size for values in arrays)
        expect(
            sound and np.isfinite(np.array(arrays, dtype=np.float64)).all(),
            "training must have a number for each feature",
        )
        features = features._replace(training=Training(*np.array(arrays, dtype=np.float64)))
    if content["columns"] is None:
        return features
    expect(is_list(content["columns"], dict), "columns must be a list of objects")
    columns = tuple(map(_column, content["columns"]))
    expect(features.names == sum((each.features for each in columns), ()), "columns must give the feature_names")
    return features._replace(columns=columns)


def _column(entry: dict[str, Any]) -> Column:
    expect(entry["kind"] in list(COLUMN_TYPES), f"a column's kind must be one of {list(COLUMN_TYPES)}")
    expect(isinstance(entry["name"], str) and _are_cells(entry["markers"]), "a column needs a name and its markers")
    name, markers, fill = entry["name"], tuple(entry["markers"]), entry["fill"]
    if entry["kind"] == "number":
        expect(
            fill is None or (type(fill) in (int, float) and math.isfinite(fill)), f"{name!r} must be filled by a number"
        )
        return Number(name, fill, markers, entry["ignored"] is True)
    expect(_are_cells(entry["levels"]) and entry["levels"], f"{name!r} must have a list of levels")
    places = entry["dropped"], fill, entry["unknown"]
    known = range(NO_LEVEL, len(entry["levels"]))
    expect(
        all(place is None or (type(place) is int and place in known) for place in places), f"{name!r} names no level"
    )
    return Category(name, tuple(entry["levels"]), *places, markers)


def _are_cells(values: Any) -> bool:
    return is_list(values, str, int, float, bool, type(None))


def is_list(values: Any, *kinds: type) -> bool:
    """Whether this is a list of only these types."""
    return isinstance(values, list) and all(type(value) in kinds for value in values)


def expect(holds: Any, rule: str) -> None:
    """Raise with the rule unless it holds."""
    if not holds:
        raise ValueError(rule)
