"""Columns by name, from any kind of frame."""

from typing import Any

import narwhals.stable.v2 as nw


def named_columns(X: Any, names: tuple[str, ...]) -> list[Any] | None:
    """The columns or entries of these names, or None if X has no string label."""
    frame = None if is_keyed(X) else _frame(X)
    if frame is None and not is_keyed(X):
        return None
    labels = set(X.keys() if frame is None else frame.columns)
    if not any(isinstance(label, str) for label in labels):
        return None
    if missing := [name for name in names if name not in labels]:
        raise ValueError(f"The features {missing} are missing." if frame is None else f"X lacks the columns {missing}.")
    return [X[name] if frame is None else frame.get_column(name).to_numpy() for name in names]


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
