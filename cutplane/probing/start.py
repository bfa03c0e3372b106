"""Known points to start from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.probing.box import Box


def points_of(given: Any, box: Box, what: str) -> Floats:
    """One point or several, as dicts, a frame or an array, in the order of the bounds."""
    if isinstance(given, pd.DataFrame):
        given = given.to_dict("records") if _has_names(given.columns) else given.to_numpy()
    elif isinstance(given, Mapping | pd.Series):
        given = [given]
    if isinstance(given, list | tuple):
        given = [_in_order(point, box, what) for point in given]
    refusal = f"{what} must give a finite number for each of {list(box.names)}, as dicts, a frame or an array"
    try:
        points = np.array(given, dtype=np.float64, ndmin=2)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{refusal}: {error}") from error
    if points.size == 0:
        return np.zeros((0, len(box.names)))
    if points.shape[1:] != (len(box.names),):
        raise ValueError(f"{refusal}; got shape {points.shape}.")
    if not np.isfinite(points).all():
        raise ValueError(f"{refusal}; got NaN or infinity.")
    return points


def start_points(start: Any, box: Box, n_calls: int) -> Floats:
    """The distinct points, in their order, which must lie within the bounds."""
    points = points_of([] if start is None else start, box, "start")
    beyond = np.argwhere((points < box.lower) | (points > box.upper))
    if len(beyond):
        row, feature = beyond[0]
        raise ValueError(
            f"start has {box.names[feature]!r} at {points[row, feature]}, outside its bounds "
            f"({box.lower[feature]}, {box.upper[feature]}). Widen the bounds, or leave the point out."
        )
    _, firsts = np.unique(points, axis=0, return_index=True)
    if len(firsts) > n_calls:
        raise ValueError(f"start has {len(firsts):,} points, and n_calls is {n_calls:,}. Raise it, or give fewer.")
    return points[np.sort(firsts)]


def _has_names(labels: Any) -> bool:
    return any(isinstance(label, str) for label in labels)


def _in_order(point: Any, box: Box, what: str) -> Any:
    is_named = isinstance(point, Mapping) or (isinstance(point, pd.Series) and _has_names(point.index))
    if not is_named:
        return point
    missing = [name for name in box.names if name not in point]
    if missing:
        raise ValueError(f"{what} lacks {missing}. Give a value for each feature of the bounds.")
    return [point[name] for name in box.names]
