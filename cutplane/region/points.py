"""Users' points as rows of numbers, in a region's order of features."""

import math
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import check_array

from cutplane.arrays import Floats

FEW_ENTRIES = 1000  # that Python adds up faster than scikit-learn checks them


def as_rows(X: Any, names: tuple[str, ...] | None, features: int) -> Floats:
    """Rows of float64, dense or sparse. One point may be given as a vector."""
    if not _is_ready(X):
        X = by_name(X, names)
        X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_2d=False, ensure_min_samples=0, input_name="X")
    X = X[None] if X.ndim == 1 else X
    if X.shape[1] != features:
        raise ValueError(f"X has {X.shape[1]} features, but the region has {features}.")
    return X


def _is_ready(X: Any) -> bool:
    """For one point in a control loop, scikit-learn's checks would take many times longer than the answer."""
    plain = type(X) is np.ndarray and X.dtype == np.float64 and 0 < X.ndim <= 2
    return plain and X.size <= FEW_ENTRIES and math.isfinite(sum(X.ravel().tolist()))


def by_name(X: Any, names: tuple[str, ...] | None) -> Any:
    """The named columns of a frame, or entries of a dict or a Series. Anything without a string label is left alone."""
    if names is None or (columns := named_columns(X, names)) is None:
        return X
    return np.stack([np.asarray(column, dtype=np.float64) for column in columns], axis=-1)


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
