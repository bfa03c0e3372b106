"""Columns by name, from any kind of frame."""

from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd


def labels_of(X: Any) -> set[Any] | None:
    """Those of a frame's columns, or a dict's or a Series's keys; None unless at least one is a string."""
    labels = set(X.keys() if is_keyed(X) else getattr(_frame(X), "columns", ()))
    return labels if any(isinstance(label, str) for label in labels) else None


def named_columns(X: Any, names: tuple[str, ...]) -> list[Any] | None:
    """The columns or entries of these names, or None if X has no string label."""
    frame = None if is_keyed(X) else _frame(X)
    labels = labels_of(X if frame is None else frame)
    if labels is None:
        return None
    missing = [name for name in names if name not in labels]
    if missing:
        raise ValueError(f"The features {missing} are missing." if frame is None else f"X lacks the columns {missing}.")
    return [X[name] if frame is None else frame.get_column(name).to_numpy() for name in names]


def with_cells(x: Any, names: tuple[str, ...], changes: dict[int, Any]) -> Any:
    """A copy of one labelled row, with new values for the names at these places. None if it goes by position."""
    if not names or labels_of(x) is None:
        return None
    named = {names[place]: value for place, value in changes.items()}
    if isinstance(x, pd.Series):
        return pd.Series(x.to_dict() | named, name=x.name)
    if is_keyed(x):
        return dict(x) | named
    cells = [nw.lit(value).alias(name) for name, value in named.items()]
    return _frame(x).with_columns(cells).to_native() if cells else x


def is_keyed(x: Any) -> bool:
    """Whether this is a dict or a Series."""
    return hasattr(x, "keys") and getattr(x, "ndim", 1) == 1


def _frame(X: Any) -> Any:
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    if isinstance(frame, nw.DataFrame):
        return frame
    return nw.from_arrow(X, backend="pyarrow") if hasattr(X, "column_names") else None  # a record batch
