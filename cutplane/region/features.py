"""A region's coordinates, and users' points and values put into their order."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array

from cutplane.arrays import Floats
from cutplane.region.frames import is_keyed, named_columns

FEW_ENTRIES = 1000  # that Python adds up faster than scikit-learn checks them


class Features(NamedTuple):
    """How many there are, and what is known about them."""

    size: int
    names: tuple[str, ...] | None = None

    @classmethod
    def named(cls, size: int, names: Iterable[str] | None) -> "Features":
        """With the names checked."""
        names = None if names is None else tuple(map(str, names))
        if names is not None and not len(names) == len(set(names)) == size:
            raise ValueError(f"feature_names must be {size} different names; got {names}.")
        return cls(size, names)

    @property
    def labels(self) -> tuple[str, ...]:
        """The names; without any, x0, x1 and so on."""
        return self.names or tuple(f"x{axis}" for axis in range(self.size))

    def rows(self, X: Any) -> Floats:
        """Rows of float64, dense or sparse. One point may be given as a vector."""
        if not _is_ready(X):
            X = self.in_order(X)
            X = check_array(
                X, accept_sparse="csr", dtype=np.float64, ensure_2d=False, ensure_min_samples=0, input_name="X"
            )
        X = X[None] if X.ndim == 1 else X
        if X.shape[1] != self.size:
            raise ValueError(f"X has {X.shape[1]} features, but the region has {self.size}.")
        return X

    def dense_rows(self, X: Any) -> Floats:
        """The same as an array."""
        rows: Any = self.rows(X)
        return rows.toarray() if sp.issparse(rows) else rows

    def in_order(self, X: Any) -> Any:
        """The named columns of a frame, or entries of a dict or a Series. Without a string label, X as it is."""
        if self.names is None or (columns := named_columns(X, self.names)) is None:
            return X
        return np.stack([np.asarray(column, dtype=np.float64) for column in columns], axis=-1)

    def place(self, key: Any) -> int:
        """Of a feature that is given by its name or its index."""
        if isinstance(key, str) and key in self.labels:
            return self.labels.index(key)
        if isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < self.size:
            return int(key)
        raise ValueError(f"{key!r} is no feature. Use one of {list(self.labels[:30])}, or an index below {self.size}.")

    def vector(self, values: Any, default: float, what: str) -> Floats:
        """From one number, one for each feature, or a dict or a Series that names some of them."""
        labelled = is_keyed(values) and self.names and any(isinstance(key, str) for key in dict(values))
        if labelled and all(name in values for name in self.labels):  # any other entries are for other columns
            values = [values[name] for name in self.labels]
        elif labelled or isinstance(values, Mapping):
            given = {self.place(key): value for key, value in values.items()}
            values = [given.get(place, default) for place in range(self.size)]
        vector = np.asarray(default if values is None else values, dtype=np.float64)
        if vector.shape not in ((), (self.size,)):
            raise ValueError(f"{what} must be one number or {self.size}, or a dict; got the shape {vector.shape}.")
        return np.full(self.size, vector)

    def without(self, places: Iterable[int]) -> "Features":
        """The others."""
        kept = sorted(set(range(self.size)) - set(places))
        return Features(len(kept), self.names and tuple(self.names[place] for place in kept))


def _is_ready(X: Any) -> bool:
    """For one point in a control loop, scikit-learn's checks would take many times longer than the answer."""
    plain = type(X) is np.ndarray and X.dtype == np.float64 and 0 < X.ndim <= 2
    return plain and X.size <= FEW_ENTRIES and math.isfinite(sum(X.ravel().tolist()))
