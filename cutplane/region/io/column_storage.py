"""A region's columns, and what is known of their training values, in a model file."""

import math
from typing import Any

import numpy as np

from cutplane.arrays import Bools
from cutplane.schema.columns import CASELESS, EXACT, MATCHINGS, NAN_LEVEL, NO_LEVEL, Category, Column, Number
from cutplane.schema.curves import MOST_PIECES, Curve
from cutplane.schema.features import Classes, Extent, Features, Training

COLUMN_KINDS = ["number", "category"]


def as_json(features: Features) -> dict[str, Any]:
    """The keys that describe them in the head of a file."""
    columns = features.columns and list(map(_entry, features.columns))
    known: dict[str, Any] = {"training": features.training, "classes": features.classes, "range": features.extent}
    for key, each in list(known.items())[:2]:  # an indicator's mean could tell one person's class
        known[key] = each and each._replace(means=np.where(features.indicators, np.nan, each.means))
    return {"columns": columns} | {key: each and _fields(each) for key, each in known.items()}


def _entry(column: Column) -> dict[str, Any]:
    if isinstance(column, Category):
        return {"kind": "category"} | column._asdict()
    return {"kind": "number"} | column._asdict() | {"curve": column.curve and column.curve._asdict()}


def _fields(known: Any) -> dict[str, Any]:
    """JSON has no infinity, so null stands for what is not known."""
    unknown: Any = None
    return {field: np.where(np.isfinite(each), each, unknown).tolist() for field, each in known._asdict().items()}


def with_statistics(content: dict[str, Any], features: Features) -> Features:
    """The features with what the file knows of their training values."""
    if content.get("training") is not None:
        features = features._replace(training=_training(content["training"], features.indicators))
    if content.get("classes") is not None:
        features = features._replace(classes=_classes(content["classes"], features.indicators))
    if content.get("range") is not None:
        features = features._replace(extent=_extent(content["range"], features.size))
    return features.discreet()


def _extent(entry: Any, size: int) -> Extent:
    expect(isinstance(entry, dict), "range must be an object")
    ends = [entry[key] for key in Extent._fields]
    sound = all(is_list(values, int, float, type(None)) and len(values) == size for values in ends)
    expect(sound, "range must have a number or null for each feature")
    lows, highs = np.array(ends, dtype=np.float64)
    lows = np.where(np.isfinite(lows), lows, -np.inf)
    highs = np.where(np.isfinite(highs), highs, np.inf)
    return Extent(lows, highs)


def _training(entry: Any, indicators: Bools) -> Training:
    expect(isinstance(entry, dict), "training must be an object")
    arrays = [entry[key] for key in Training._fields]
    is_sound = _are_means(arrays[0], indicators) and _are_numbers(arrays[1], len(indicators))
    expect(is_sound, "training must have a number for each feature")
    return Training(*np.array(arrays, dtype=np.float64))


def _classes(entry: Any, indicators: Bools) -> Classes:
    expect(isinstance(entry, dict), "classes must be an object")
    means, shares, inside = (entry[key] for key in Classes._fields)
    sound = is_list(means, list) and all(_are_means(row, indicators) for row in means)
    expect(sound and _are_numbers(shares, len(means)), "classes must have a share and a row of means for each class")
    expect(type(inside) is int and 0 <= inside < len(means), "inside must be the position of one of the classes")
    return Classes(np.array(means, dtype=np.float64), np.array(shares, dtype=np.float64), inside)


def _are_means(values: Any, indicators: Bools) -> bool:
    """An indicator's may be null."""
    if not (isinstance(values, list) and len(values) == len(indicators)):
        return False
    return _are_numbers(
        [0 if each is None and may else each for each, may in zip(values, indicators, strict=True)], len(values)
    )


def _are_numbers(values: Any, count: int) -> bool:
    return is_list(values, int, float) and len(values) == count and all(map(math.isfinite, values))


def from_json(content: dict[str, Any], features: Features) -> Features:
    """The features with their raw columns read."""
    if content["columns"] is None:
        return features
    expect(is_list(content["columns"], dict), "columns must be a list of objects")
    columns = tuple(map(_column, content["columns"]))
    expect(features.names == sum((each.features for each in columns), ()), "columns must give the feature_names")
    return features._replace(columns=columns)


def _column(entry: dict[str, Any]) -> Column:
    expect(entry["kind"] in COLUMN_KINDS, f"a column's kind must be one of {COLUMN_KINDS}")
    expect(isinstance(entry["name"], str) and are_cells(entry["markers"]), "a column needs a name and its markers")
    name, markers, fill = entry["name"], tuple(entry["markers"]), entry["fill"]
    # Version 2 does not say. An imputer has one marker, and the command line had at least None and the empty cell.
    matching = entry.get("matching", CASELESS if len(set(markers) - {NAN_LEVEL}) > 1 else EXACT)
    expect(matching in MATCHINGS, f"{name!r} must be matched in one of the ways {MATCHINGS}")
    if entry["kind"] == "number":
        expect(
            fill is None or (type(fill) in (int, float) and math.isfinite(fill)), f"{name!r} must be filled by a number"
        )
        weighs_gaps = entry.get("weighs_gaps") is True
        return Number(name, fill, markers, entry["ignored"] is True, weighs_gaps, matching, _curve(entry.get("curve")))
    expect(are_cells(entry["levels"]) and entry["levels"], f"{name!r} must have a list of levels")
    places = entry["dropped"], fill, entry["unknown"]
    known = range(NO_LEVEL, len(entry["levels"]))
    expect(
        all(place is None or (type(place) is int and place in known) for place in places), f"{name!r} names no level"
    )
    return Category(name, tuple(entry["levels"]), *places, markers, matching)


def _curve(entry: Any) -> Curve | None:
    if entry is None:
        return None
    expect(isinstance(entry, dict) and isinstance(entry["knots"], list), "a curve must be an object with knots")
    knots, low, high = (entry[key] for key in Curve._fields)
    expect(
        1 < len(knots) <= MOST_PIECES + 1 and _are_numbers([low, *knots, high], len(knots) + 2),
        "a curve must be made of numbers",
    )
    expect(np.diff(knots).min() > 0 and low <= knots[0] and knots[-1] <= high, "knots must rise, between low and high")
    return Curve(tuple(knots), low, high)


def are_cells(values: Any) -> bool:
    """Whether this is a list of values that a table could hold."""
    return is_list(values, str, int, float, bool, type(None))


def is_list(values: Any, *kinds: type) -> bool:
    """Whether this is a list of only these types."""
    return isinstance(values, list) and all(type(value) in kinds for value in values)


def expect(holds: Any, rule: str) -> None:
    """Raise with the rule unless it holds."""
    if not holds:
        raise ValueError(rule)
