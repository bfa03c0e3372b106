"""A region's coordinates, and users' points and values put into their order."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.utils import check_array

from cutplane.arrays import Bools, Floats
from cutplane.schema.cells import as_series
from cutplane.schema.columns import Category, Column, Number, encoded_table, spans
from cutplane.schema.coordinates import Layout, Points
from cutplane.schema.frames import as_pandas, is_keyed, labels_of, named_columns

FEW_ENTRIES = 1000  # that Python adds up faster than scikit-learn checks them


class Training(NamedTuple):
    """Of each feature, over the rows that a region was learned from."""

    means: Floats
    spreads: Floats


class Extent(NamedTuple):
    """The least and the greatest value of each feature in training. An end that is not known is infinite."""

    lows: Floats
    highs: Floats

    @classmethod
    def unknown(cls, size: int) -> "Extent":
        """Without any end."""
        return cls(np.full(size, -np.inf), np.full(size, np.inf))

    def within(self, other: "Extent", places: list[int]) -> "Extent":
        """What it shares with another, whose features stand at these places."""
        lows = self.lows.copy()
        highs = self.highs.copy()
        lows[places] = np.maximum(lows[places], other.lows)
        highs[places] = np.minimum(highs[places], other.highs)
        return Extent(lows, highs)


class Classes(NamedTuple):
    """Of each class, over the same rows."""

    means: Floats  # a row for each
    shares: Floats  # of the rows
    inside: int = 0  # the one that the region holds

    @property
    def inner_share(self) -> float:
        """The share of the rows that the class inside has."""
        return float(self.shares[self.inside])


class Features(NamedTuple):
    """How many there are, and what is known about them."""

    size: int
    names: tuple[str, ...] | None = None
    columns: tuple[Column, ...] | None = None  # of the raw table, where it has more than clean numbers
    training: Training | None = None  # it orders what is printed, and is no part of the region's value
    classes: Classes | None = None  # for explanations and warnings, and no part of the value either
    extent: Extent | None = None  # optima keep to it, and verdicts do not depend on it
    label: Any = None  # of the class inside

    @classmethod
    def named(cls, size: int, names: Iterable[str] | None) -> "Features":
        """With the names checked."""
        names = None if names is None else tuple(map(str, names))
        if names is not None and not len(names) == len(set(names)) == size:
            raise ValueError(f"feature_names must be {size} different names; got {names}.")
        return cls(size, names)

    @classmethod
    def of_columns(cls, columns: Sequence[Column], named: bool) -> "Features":
        """Of a raw table."""
        names = [name for column in columns for name in column.features]
        if all(column == Number(column.name) for column in columns):
            return cls.named(len(names), names if named else None)
        return cls.named(len(names), names)._replace(columns=tuple(columns))

    def equals(self, other: "Features") -> bool:
        """Whether they are the same coordinates, whatever is known of their training values."""
        return (self.size, self.names, self.columns) == (other.size, other.names, other.columns)

    def holding(self, inside: int, label: Any) -> "Features":
        """For the region of this class, which stands at this place among the classes."""
        classes = self.classes and self.classes._replace(inside=inside)
        return self._replace(classes=classes, label=label.item() if isinstance(label, np.generic) else label)

    def meeting(self, other: "Features", places: list[int]) -> "Features":
        """For an intersection with a region whose features stand at these places. Both ranges hold."""
        features = self
        if self.training is None and self.size == other.size:
            features = self.with_statistics(other, np.argsort(places).tolist())
        extent = self.extent
        if other.extent is not None:
            extent = (extent or Extent.unknown(self.size)).within(other.extent, places)
        return features._replace(extent=extent, label=other.label if self.label is None else self.label)

    def with_statistics(self, source: "Features", places: list[int]) -> "Features":
        """With the training values of the source's features at these places."""
        training = source.training and Training(*(values[places] for values in source.training))
        classes = source.classes and source.classes._replace(means=source.classes.means[:, places])
        extent = source.extent and Extent(*(ends[places] for ends in source.extent))
        return self._replace(training=training, classes=classes, extent=extent, label=source.label)

    def described(self) -> tuple[Column, ...]:
        """The raw table's columns, even if each is just a feature."""
        return self.columns or tuple(map(Number, self.labels))

    @property
    def layout(self) -> Layout:
        """Of the coordinates."""
        return Layout.of(self.described())

    @property
    def width(self) -> int:
        """The number of coordinates: the features, and those that stand apart from them."""
        return self.layout.width if self.columns else self.size

    @property
    def is_curved(self) -> bool:
        """Whether some column has a curve."""
        return any(getattr(column, "curve", None) for column in self.columns or ())

    def padded(self, values: Floats) -> Floats:
        """Values for the features, and then zero for each other coordinate."""
        zeros = np.zeros((*values.shape[:-1], self.width - self.size))
        return np.concatenate([values, zeros], axis=-1)

    def discreet(self) -> "Features":
        """Without the means of indicators, which could tell one person's class. Each level counts alike instead."""
        if self.training is None or not self.indicators.any():
            return self
        owners = self.layout.owners[: self.size]
        levels = np.array([len(getattr(column, "levels", " ")) for column in self.described()])
        even = 1 / levels[owners]
        training = self.training._replace(means=np.where(self.indicators, even, self.training.means))
        classes = self.classes and self.classes._replace(means=np.where(self.indicators, even, self.classes.means))
        return self._replace(training=training, classes=classes)

    def typical_insider(self) -> Floats | None:
        """The mean row of the class inside, or else of all the training rows, if either is known."""
        if self.classes is not None:
            return self.classes.means[self.classes.inside]
        return self.training and self.training.means

    def spreads(self) -> Floats:
        """Each feature's standard deviation in training; 1 where that is unknown or zero."""
        if self.training is None:
            return np.ones(self.size)
        return self.training.spreads + (self.training.spreads == 0)

    @property
    def indicators(self) -> Bools:
        """Which features belong to a category."""
        return np.array([isinstance(column, Category) for column in self.described() for _ in column.features])

    @property
    def labels(self) -> tuple[str, ...]:
        """The names; without any, x0, x1 and so on."""
        return self.names or tuple(f"x{axis}" for axis in range(self.size))

    def names_among(self, given: Iterable[Any]) -> tuple[str, ...] | None:
        """The names to look for among these, or None to go by position. x0, x1... count if just those are there."""
        numbered = {name for name in given if isinstance(name, str) and re.fullmatch(r"x\d+", name)}
        return self.labels if numbered == set(self.labels) else self.names

    def is_ready(self, X: Any) -> bool:
        """Whether X is a few clean rows of coordinates. In a control loop, checks would take longer than the answer."""
        if type(X) is not np.ndarray or X.dtype != np.float64 or self.columns:
            return False
        are_rows = X.shape[-1:] == (self.size,) and X.ndim <= 2
        return are_rows and X.size <= FEW_ENTRIES and math.isfinite(sum(X.ravel().tolist()))

    def points(self, X: Any) -> Points:
        """From raw rows, or rows of features. One point may be given as a vector."""
        cells = self.raw_columns(X)
        if self.columns and cells is not None:
            return self.layout.of_table(encoded_table(self.columns, list(map(as_series, cells))))
        names = self.names or self.names_among(labels_of(X) or ())
        named = None if names is None else named_columns(X, names)
        X = as_pandas(X)
        if named is None and isinstance(X, pd.DataFrame) and X.shape[1] == self.size:
            named = [column for _, column in X.items()]
        if named is not None:
            X = encoded_table(list(map(Number, self.labels)), list(map(as_series, named)))
        X = check_array(X, "csr", dtype=np.float64, ensure_all_finite=False, ensure_2d=False, ensure_min_samples=0)
        X = X[None] if X.ndim == 1 else X
        if X.shape[1] != self.size:
            raise ValueError(f"X has {X.shape[1]} features, but the region has {self.size}.")
        if not self.columns and np.isfinite(X.data if sp.issparse(X) else X).all():
            return Points(X, np.full(X.shape[0], -1))
        return self.layout.of_features(X.toarray() if sp.issparse(X) else X)

    def dense_rows(self, X: Any) -> Floats:
        """The features of rows that must all have evidence. A gap has its fill."""
        points = self.points(X)
        if not points.is_known.all():
            row = int(points.is_known.argmin())
            name = self.described()[points.lacking[row]].name
            raise ValueError(f"In row {row}, column {name!r} has a gap or a value of which training gave no evidence.")
        return points.dense()[:, : self.size]

    def raw_columns(self, X: Any) -> list[Any] | None:
        """The cells of each raw column, or None if X is in the region's own features."""
        if self.columns is None or sp.issparse(X):
            return None
        names = tuple(column.name for column in self.columns)
        labels = labels_of(X)
        if labels is not None:
            is_encoded = set(self.labels) <= labels and not set(names) <= labels
            return None if is_encoded else named_columns(X, names)
        if isinstance(X, pd.DataFrame) and X.shape[1] == len(names) != self.size:
            return [column for _, column in X.items()]
        table = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
        if table.ndim not in (1, 2) or table.shape[-1] != len(names):
            return None
        categories = [column for column in self.columns if isinstance(column, Category)]
        has_words = any(isinstance(each.levels[place], str) for each in categories for place in each.choices)
        is_numbers = table.dtype.kind in "biuf" or all(isinstance(cell, Real) and cell == cell for cell in table.flat)
        if len(names) == self.size and has_words and is_numbers:
            return None
        return [table[..., place] for place in range(len(names))]

    def span(self, key: Any) -> slice:
        """The features of the raw column that is given by its name, or by one of its features."""
        columns = self.described()
        places = {column.name: span for column, span in zip(columns, spans(columns), strict=True)}
        if isinstance(key, str) and key in places:
            return places[key]
        return next(span for span in places.values() if span.stop > self.place(key))

    def encoded_values(self, values: Mapping[Any, Any]) -> dict[int, float]:
        """By place. A category is given whole, by its name and a level."""
        categories = {column.name: column for column in self.described() if isinstance(column, Category)}
        given: dict[int, float] = {}
        for key, value in values.items():
            span = self.span(key)
            if key in categories:
                position = categories[key].encoded(as_series([value]))[0]
                if np.isnan(position):
                    raise ValueError(
                        f"Column {key!r} has no level {value!r}, only {list(categories[key].levels[:30])}."
                    )
                indicators = np.equal(categories[key].shown, position).astype(np.float64)
                given.update(enumerate(indicators.tolist(), span.start))
            else:
                given[self.place(key)] = float(value)
        for name in categories:
            if len({place in given for place in range(self.size)[self.span(name)]}) > 1:
                raise ValueError(
                    f"A category is held whole: give {name!r} one of {list(categories[name].levels[:30])}."
                )
        return given

    def place(self, key: Any) -> int:
        """Of a feature that is given by its name or its index."""
        if isinstance(key, str) and key in self.labels:
            return self.labels.index(key)
        if isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < self.size:
            return int(key)
        raise ValueError(f"{key!r} is no feature. Use one of {list(self.labels[:30])}, or an index below {self.size}.")

    def vector(self, values: Any, default: float, what: str) -> Floats:
        """From one number, one for each feature, or a dict or a Series that names some of them."""
        keys = list(dict(values)) if is_keyed(values) else []
        labelled = self.names_among(keys) and any(isinstance(key, str) for key in keys)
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
        gone = set(places)
        kept = [place for place in range(self.size) if place not in gone]
        described = zip(self.described(), spans(self.described()), strict=True)
        left = [column for column, span in described if span.start < span.stop and span.start not in gone]
        return self.of_columns(left, self.names is not None).with_statistics(self, kept)
