"""Cutting and joining rows, whatever holds them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from cutplane.schema.frames import as_pandas

CHUNK_ROWS = 2**18  # enough to hide the cost of a task
CHUNK_ENTRIES = 2**22  # 32 MiB of float64, so that a chunk for each core fits in memory
PANDAS = (pd.DataFrame, pd.Series)


def rows_per_chunk(X: Any) -> int:
    """It depends on the width alone, so no result depends on the machine."""
    width = X.shape[1]
    if sp.issparse(X):
        width = X.nnz // max(X.shape[0], 1)
    return int(np.clip(CHUNK_ENTRIES // max(width, 1), 1, CHUNK_ROWS))


def chunk_sizes(n_rows: int, step: int) -> list[int]:
    """No rows make one empty chunk."""
    return [min(step, n_rows - start) for start in range(0, max(n_rows, 1), step)]


def cut(rows: Any, start: int, stop: int) -> Any:
    """Neighbouring rows, as a view where that is possible."""
    return rows.iloc[start:stop] if isinstance(rows, PANDAS) else rows[start:stop]


def picked(X: Any, places: Any) -> Any:
    """A copy of these rows alone."""
    if isinstance(X, PANDAS):
        return X.take(places)
    if isinstance(X, np.ndarray) and X.flags.c_contiguous and X.flags.aligned:  # take copies any other array whole
        return X.take(places, axis=0)
    if isinstance(X, np.ndarray) and X.flags.f_contiguous and X.flags.aligned:
        return X.T.take(places, axis=1).T
    return X[places]


def stacked(pieces: Sequence[Any]) -> Any:
    """One below another. An empty piece has no say in the type."""
    pieces = [piece for piece in pieces if piece.shape[0]] or pieces[:1]
    if len(pieces) == 1:
        return pieces[0]
    if isinstance(pieces[0], pd.Categorical):
        return flat(pd.concat(map(pd.Series, pieces)))
    if isinstance(pieces[0], PANDAS):
        return pd.concat(pieces)
    return sp.vstack(pieces, format="csr") if sp.issparse(pieces[0]) else np.concatenate(pieces)


def check_alike(labels: Sequence[Any]) -> None:
    """Refuse chunks of which some have text for labels, and others numbers. NumPy would make text of them all."""
    filled = [each for each in labels if each is not None and len(each)]
    firsts = {isinstance(each[0], str): each[0] for each in filled}
    if len(firsts) > 1:
        raise ValueError(
            f"y is text in some chunks, such as {firsts[True]!r}, and not in others, such as {firsts[False]}. Give "
            "the labels one type, as with dtype= when they are read."
        )


def in_order(X: Any, columns: Any, number: int) -> Any:
    """A chunk with its frame's columns in their declared order. Dask leaves each file's as they come."""
    if columns is None or not isinstance(X, pd.DataFrame) or X.columns.equals(columns):
        return X
    missing = columns.difference(X.columns).tolist()
    if missing:
        raise ValueError(f"Chunk {number} of X lacks the columns {missing}. Every file must have the same columns.")
    return X[columns]


def side_by_side(pieces: Sequence[Any]) -> Any:
    """The blocks of one chunk, from left to right."""
    if len(pieces) == 1:
        return pieces[0]
    return sp.hstack(pieces, format="csr") if sp.issparse(pieces[0]) else np.hstack(pieces)


def as_table(X: Any) -> Any:
    """X in a form that can be cut. An array or a pandas frame is not copied."""
    X = as_pandas(X)
    if sp.issparse(X):
        X = X.tocsr()
    elif not isinstance(X, (np.ndarray, *PANDAS)):
        X = np.asarray(X)
    check_table(X)
    return X


def check_table(X: Any) -> None:
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D array for X, got a {X.ndim}D one. Reshape it to have a row for each point.")


def as_column(values: Any, name: str) -> Any:
    """Labels or weights in a form that can be cut. An array or a pandas object is not copied."""
    if not isinstance(values, (np.ndarray, pd.api.extensions.ExtensionArray, *PANDAS)):
        values = np.asarray(values)
    check_column(values, name)
    return values


def check_column(values: Any, name: str) -> None:
    if values.ndim == 0 or values.shape[1:] not in [(), (1,)]:
        raise ValueError(f"{name} should be a 1d array, with one value for each row of X.")


def check_length(length: int, n_rows: int, name: str) -> None:
    if length != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {n_rows:,} rows, and {name} {length:,}."
        )


def is_constant(weights: Any) -> bool:
    """Whether one value, or none, stands for every row's weight."""
    return weights is None or np.isscalar(weights) or (isinstance(weights, np.ndarray) and weights.ndim == 0)


def flat(values: Any) -> Any:
    """A column as a 1-D NumPy array, unless it is a categorical."""
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        return pd.Categorical(values)
    return np.asarray(values).reshape(-1)


def repeated(weight: Any, n_rows: int) -> Any:
    """A constant weight for each row, or None."""
    return None if weight is None else np.full(n_rows, weight)
