"""Columns from any kind of frame, as pandas holds them."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd


def is_frame(X: Any) -> bool:
    """Whether it is one of pandas, Polars, Arrow or the like."""
    return not isinstance(X, np.ndarray) and (isinstance(X, pd.DataFrame) or _frame(X) is not None)


def as_pandas(X: Any) -> Any:
    """A frame of any kind as one of pandas, with its categoricals kept. Anything else stays as it is."""
    frame = None if isinstance(X, np.ndarray | pd.DataFrame) else _frame(X)
    if frame is None:
        return X
    return pd.DataFrame({name: _cells(frame.get_column(name)) for name in frame.columns}, copy=False)


def labels_of(X: Any) -> set[Any] | None:
    """Those of a frame's columns, or a dict's or a Series's keys; None unless at least one is a string."""
    if isinstance(X, np.ndarray):
        return None
    has_keys = is_keyed(X) or isinstance(X, pd.DataFrame)
    labels = set(X.keys() if has_keys else getattr(_frame(X), "columns", ()))
    return labels if any(isinstance(label, str) for label in labels) else None


def named_columns(X: Any, names: tuple[str, ...]) -> list[Any] | None:
    """The columns or entries of these names, or None if X has no string label."""
    frame = X if is_keyed(X) or isinstance(X, pd.DataFrame) else _frame(X)
    labels = labels_of(X if frame is None else frame)
    if labels is None:
        return None
    missing = [name for name in names if name not in labels]
    if missing:
        raise ValueError(f"The features {missing} are missing." if is_keyed(X) else f"X lacks the columns {missing}.")
    is_native = frame is X and not isinstance(X, nw.DataFrame)
    columns = [X[name] if is_native else _cells(frame[name]) for name in names]
    repeated = [name for name, column in zip(names, columns, strict=True) if isinstance(column, pd.DataFrame)]
    if repeated:
        raise ValueError(f"X has several columns called {repeated[0]!r}.")
    return columns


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


def _cells(column: Any) -> Any:
    """Without Arrow, which Polars does not need."""
    kind = column.dtype
    if kind.is_numeric() or kind == nw.Boolean:
        is_plain = kind != nw.Decimal and not column.null_count()
        return (column if is_plain else column.cast(nw.Float64)).to_numpy()
    if kind in (nw.Categorical, nw.Enum):
        return pd.Categorical(column.to_list())
    return (
        column.to_numpy()
        if kind in (nw.Duration, nw.Datetime, nw.String)
        else pd.Series(column.to_list(), dtype=object)
    )
