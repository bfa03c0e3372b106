"""The earlier steps of a pipeline as one affine map, from a raw table's numbers and indicators.

Each step is followed in turn. At any point, each of its inputs is a known combination of *sources*: at first the raw
columns, and after an encoder also the indicators that it has made of them.
"""

import warnings
from inspect import getattr_static
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Floats, Ints
from cutplane.folding.encoders import REJECTIONS, category_of, refusal
from cutplane.folding.own_fills import OwnFills
from cutplane.schema.columns import Category, Column, Number
from cutplane.schema.features import Features

SCALERS = StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler
PROJECTIONS = PCA, IncrementalPCA, TruncatedSVD


class Affine(NamedTuple):
    """``matrix @ sources + shifts``. Sources that were made later are missing from the right of the matrix."""

    matrix: Any
    shifts: Floats

    def take(self, rows: Any) -> "Affine":
        """Some of its outputs."""
        return Affine(self.matrix[rows], self.shifts[rows])

    def then(self, matrix: Any, shifts: Floats) -> "Affine":
        """Followed by another."""
        matrix = sp.csr_array(matrix, dtype=np.float64)
        return Affine(sp.csr_array(matrix @ self.matrix), matrix @ self.shifts + shifts)

    def widened(self, sources: int) -> Any:
        """The matrix over so many sources."""
        matrix = self.matrix.copy()
        matrix.resize(len(self.shifts), sources)
        return matrix


class Gap(NamedTuple):
    """What an imputer does to a raw column."""

    fill: Any
    markers: tuple[Any, ...]


class RawColumn(NamedTuple):
    """What the steps look for in a column of the pipeline's input."""

    name: str
    category: Category | None
    markers: tuple[Any, ...]  # of all its imputers, NaN included
    dtype: Any  # object or float32 where a step was fitted on that type, or else None


class StepInputs(NamedTuple):
    """A step, and the raw columns that its inputs come from."""

    title: str
    columns: Ints


class Folding(NamedTuple):
    """The map from a region's features to the last step's output, those features, and what a check of them needs."""

    mapping: Affine
    features: Features
    raw: list[RawColumn]
    readers: list[StepInputs]


def steps_of(name: str, model: Any) -> list[tuple[str, Any]]:
    """With nested pipelines and searches unwrapped."""
    if hasattr(model, "best_estimator_"):
        return steps_of(name, model.best_estimator_)
    if isinstance(model, Pipeline):
        steps = [step for step in model.steps if step[1] not in (None, "passthrough")]
        earlier = [inner for step in steps[:-1] for inner in _transformers_of(*step)]
        return earlier + [inner for step in steps[-1:] for inner in steps_of(*step)]
    return [(name, model)]


def _transformers_of(name: str, model: Any) -> list[tuple[str, Any]]:
    """The same for a step that only transforms. A pipeline with a ``transform`` of its own stays whole."""
    if isinstance(model, FrozenEstimator):
        return _transformers_of(name, model.estimator)
    if isinstance(model, Pipeline) and not _overrides_transform(model, Pipeline):
        steps = [step for step in model.steps if step[1] not in (None, "passthrough")]
        return [inner for step in steps for inner in _transformers_of(*step)]
    return _transformers_of(name, model.best_estimator_) if hasattr(model, "best_estimator_") else [(name, model)]


def _overrides_transform(step: Any, base: type) -> bool:
    return getattr_static(step, "transform") is not getattr_static(base, "transform")


def folding_of(steps: list[tuple[str, Any]]) -> Folding:
    """The steps as one map. It is not yet checked against them."""
    name, first = steps[0]
    if not hasattr(first, "n_features_in_"):
        check_is_fitted(first)
        raise refusal(name, first)
    size = first.n_features_in_
    trace = _Trace(Features.named(size, getattr(first, "feature_names_in_", None)))
    outputs = trace.through(steps, Affine(sp.eye_array(size, format="csr"), np.zeros(size)))
    mapping, features = trace.finished(outputs)
    return Folding(mapping, features, trace.raw_columns(), trace.readers)


class _Trace:
    def __init__(self, raw: Features) -> None:
        self._raw = raw
        self._sources = raw.size
        self._categories: dict[int, tuple[Category, int]] = {}  # by raw column, with its first indicator's source
        self._fills: dict[int, Gap] = {}  # for each stand-in source: a raw column once its gaps are filled
        self._flags: dict[int, tuple[Any, ...]] = {}  # for each source that flags a gap, the markers of one
        self._origins = list(range(raw.size))  # each source's raw column
        self._needed: set[int] = set()  # raw columns that a step reads, though it may give them no weight
        self._complete: set[int] = set()  # raw columns in which a selector allows no gap
        self._imputers: dict[int, list[SimpleImputer]] = {}  # by raw column
        self._level_types: dict[int, Any] = {}  # by raw column
        self.readers: list[StepInputs] = []

    def raw_columns(self) -> list[RawColumn]:
        columns = []
        for origin, name in enumerate(self._raw.labels):
            category = self._categories[origin][0] if origin in self._categories else None
            imputers = self._imputers.get(origin, [])
            markers = tuple(np.nan if each.missing_values is pd.NA else each.missing_values for each in imputers)
            markers += (np.nan,) * any(self._origins[source] == origin for source in self._flags)
            # An imputer has no public record of its type, which only chooses the type of the probes.
            seen = [getattr(each, "_fit_dtype", None) for each in imputers] + [self._level_types.get(origin)]
            dtype = next((each for each in seen if each in (object, np.float32)), None)
            columns.append(RawColumn(name, category, markers, dtype))
        return columns

    def through(self, steps: list[tuple[str, Any]], inputs: Affine) -> Affine:
        for name, step in steps:
            inputs = self._step(name, step, inputs)
        return inputs

    def _step(self, name: str, step: Any, inputs: Affine) -> Affine:
        kind = type(step)
        origins = np.unique(np.take(self._origins, inputs.matrix.indices))
        self.readers.append(StepInputs(f"{name!r} ({kind.__name__})", origins))
        if kind is FunctionTransformer and step.func is None:  # what a ColumnTransformer makes of "passthrough"
            return inputs
        if kind is OwnFills:
            inputs = inputs.take(list(step.places))
            flags = self._flagged(name, step, inputs.take(step.layout.weighed), ())
            filled = self._filled(name, step, inputs, step.layout.fills.tolist(), ())
            return self._stacked([filled, flags])
        if any(isinstance(step, base) and _overrides_transform(step, base) for base in (SelectorMixin, Pipeline)):
            raise refusal(name, step, "it has a transform of its own")
        known = kind in (*SCALERS, *PROJECTIONS, ColumnTransformer, SimpleImputer, OneHotEncoder)
        if not (known or isinstance(step, SelectorMixin)) or getattr(step, "clip", False):
            raise refusal(name, step)
        check_is_fitted(step)
        if kind is ColumnTransformer:
            return self._side_by_side(step, inputs)
        if kind is SimpleImputer:
            for origin in origins.tolist():
                self._imputers.setdefault(origin, []).append(step)
            return self._imputed(name, step, inputs)
        if kind is OneHotEncoder:
            return self._encoded(name, step, inputs)
        if isinstance(step, SelectorMixin):
            self._needed.update(origins.tolist())
            if not _drops_gaps(step):
                self._complete.update(origins.tolist())
            return inputs.take(step.get_support(indices=True))
        return inputs.then(*(_scaling(step) if kind in SCALERS else _projection(step)))

    def _side_by_side(self, step: ColumnTransformer, inputs: Affine) -> Affine:
        parts = []
        for name, transformer, columns in step.transformers_:
            places = _places(step, columns)
            if len(places) and transformer != "drop":
                steps = [] if transformer == "passthrough" else _transformers_of(name, transformer)
                part = self.through(steps, inputs.take(places))
                weight = (step.transformer_weights or {}).get(name, 1.0)
                parts.append(Affine(part.matrix * weight, part.shifts * weight))
        return self._stacked(parts)

    def _stacked(self, parts: list[Affine]) -> Affine:
        matrix = sp.vstack([part.widened(self._sources) for part in parts], format="csr")
        return Affine(matrix, np.concatenate([part.shifts for part in parts]))

    def _imputed(self, name: str, step: SimpleImputer, inputs: Affine) -> Affine:
        markers = _markers(step)
        kept = np.flatnonzero(~pd.isna(step.statistics_))
        fills = step.statistics_[kept].tolist()
        parts = [self._filled(name, step, inputs.take(kept), fills, markers)]
        if step.add_indicator:
            parts.append(self._flagged(name, step, inputs.take(step.indicator_.features_), markers))
        return self._stacked(parts)

    def _flagged(self, name: str, step: Any, inputs: Affine, markers: tuple[Any, ...]) -> Affine:
        """A new source for each of these inputs, which is 1 where it has a gap."""
        sources = inputs.matrix.indices
        is_mixed = (np.diff(inputs.matrix.indptr) != 1).any()
        is_filled = (sources >= self._raw.size).any()
        if is_mixed or is_filled:
            raise refusal(name, step, "it flags the gaps of a column that has been filled or mixed")
        flags = [self._new_sources(origin, 1) for origin in sources.tolist()]
        self._flags |= dict.fromkeys(flags, markers)
        return Affine(sp.eye_array(self._sources, format="csr")[flags], np.zeros(len(flags)))

    def _filled(self, name: str, step: Any, inputs: Affine, fills: list[Any], markers: tuple[Any, ...]) -> Affine:
        """Each column that could still have a gap gives way to a new source, which stands for it filled."""
        matrix = inputs.matrix.copy()
        for row, fill in enumerate(fills):
            entries = range(matrix.indptr[row], matrix.indptr[row + 1])
            is_raw = len(entries) == 1 and matrix.indices[entries[0]] < self._raw.size
            is_plain = is_raw and (matrix.data[entries[0]], inputs.shifts[row]) == (1, 0)
            if markers and step.missing_values is not pd.NA and not is_plain:
                raise refusal(name, step, "its marker of gaps is looked for in a column that has been changed")
            if is_raw and fill == fill:
                fill = fill if is_plain else (fill - inputs.shifts[row]) / matrix.data[entries[0]]
                self._fills[self._sources] = Gap(fill, markers)
                matrix.indices[entries[0]] = self._new_sources(int(matrix.indices[entries[0]]), 1)
        shape = len(fills), self._sources
        matrix = sp.csr_array((matrix.data, matrix.indices, matrix.indptr), shape)
        return Affine(matrix, inputs.shifts)

    def _encoded(self, name: str, step: OneHotEncoder, inputs: Affine) -> Affine:
        is_mixed = (np.diff(inputs.matrix.indptr) != 1).any()
        is_scaled = (inputs.matrix.data != 1).any()
        if is_mixed or is_scaled or inputs.shifts.any():
            raise refusal(name, step, "it encodes a column that has been changed")
        blocks = []
        first = self._sources
        for place, source in enumerate(inputs.matrix.indices.tolist()):
            origin = self._origins[source]
            if source in self._flags:
                raise refusal(name, step, "it encodes an indicator of gaps. Let the encoder make a level of the gaps")
            if origin in self._categories:
                raise refusal(name, step, f"the column {self._raw.labels[origin]!r} is encoded twice")
            category, block = category_of(name, step, place, self._raw.labels[origin], self._fills.get(source))
            self._categories[origin] = category, self._new_sources(origin, len(category.levels))
            self._level_types[origin] = step.categories_[place].dtype
            blocks.append(block)
        matrix = sp.block_diag(blocks, format="csr")
        earlier_sources = sp.csr_array((matrix.shape[0], first))
        matrix = sp.hstack([earlier_sources, matrix], format="csr")
        return Affine(sp.csr_array(matrix), np.zeros(matrix.shape[0]))

    def _new_sources(self, origin: int, count: int) -> int:
        self._origins += [origin] * count
        self._sources += count
        return self._sources - count

    def finished(self, outputs: Affine) -> tuple[Affine, Features]:
        """Describe each raw column that is used, and put the sources in the order of their features."""
        matrix = outputs.widened(self._sources)
        used: dict[int, list[int]] = {}
        for source in np.unique(matrix.indices).tolist():
            used.setdefault(self._origins[source], []).append(source)
        categories = {origin: category for origin, (category, _) in self._categories.items()}
        keeps_width = all(len(each.shown) == 1 for each in categories.values())
        numbers = (used.keys() | self._needed) - categories.keys()
        keeps_all = self._raw.names is None or self._looks_raw(len(numbers))
        columns: list[Column] = []
        sources: list[list[int]] = []  # of each feature
        flags: list[list[int]] = []  # of each gap that weighs
        for origin, name in enumerate(self._raw.labels):
            if origin in categories:
                category, first = self._categories[origin]
                of_levels = range(first, first + len(category.levels))
                if any(source not in of_levels for source in used.get(origin, [])):
                    raise ValueError(
                        f"The column {name!r} is used as a number and as a category, so it cannot be folded."
                    )
                if keeps_width and not any(isinstance(level, str) for level in category.levels):
                    category = category._replace(dropped=None)  # or a raw row would look like an encoded one
                columns.append(category)
                sources += [[first + place] for place in category.shown]
            elif origin in numbers or keeps_all:
                own_flags = [source for source in used.get(origin, []) if source in self._flags]
                sources.append([source for source in used.get(origin, []) if source not in self._flags])
                number = self._number(name, origin, sources[-1])
                if own_flags and not sources[-1]:
                    number = Number(name, 0.0, self._flags[own_flags[0]])
                columns.append(number._replace(weighs_gaps=bool(own_flags)))
                flags += [own_flags] if own_flags else []
        sources += flags
        places = np.repeat(np.arange(len(sources)), [len(each) for each in sources])
        flat = [source for each in sources for source in each]
        shape = self._sources, len(sources)
        gather = sp.csr_array((np.ones(len(flat)), (flat, places)), shape)
        return Affine(matrix @ gather, outputs.shifts), Features.of_columns(columns, self._raw.names is not None)

    def _looks_raw(self, numbers: int) -> bool:
        """Whether, without the dropped columns, an array of the features could be taken for one of raw rows."""
        categories = [category for category, _ in self._categories.values()]
        if any(isinstance(level, str) for category in categories for level in category.levels):
            return False
        shown = sum(len(category.shown) for category in categories)
        every = sum(len(category.levels) for category in categories)
        return self._raw.size in (numbers + shown, numbers + every)

    def _number(self, name: str, origin: int, sources: list[int]) -> Number:
        if not sources:
            return self._unused_number(name, origin)
        gaps = {self._fills.get(source) for source in sources}
        if len(gaps - {None}) > 1:
            raise ValueError(f"The gaps of the column {name!r} are filled in two ways, so it cannot be folded.")
        gap = None if None in gaps else gaps.pop()
        return Number(name) if gap is None else Number(name, float(gap.fill), gap.markers)

    def _unused_number(self, name: str, origin: int) -> Number:
        if origin in self._imputers:  # its type still decides how its imputer rounds the marker
            return Number(name, markers=_markers(self._imputers[origin][0]), ignored=True)
        if origin not in self._needed:
            return Number(name, ignored=True)
        if origin in self._complete:
            return Number(name)
        return Number(name, fill=0.0)  # any value will do, since the column has no weight


def _markers(step: SimpleImputer) -> tuple[Any, ...]:
    """The values that it takes for gaps, besides NaN."""
    marker = step.missing_values
    if marker is pd.NA:
        return (None,)
    return () if marker != marker else (np.asarray(marker).item(),)


def _drops_gaps(selector: Any) -> bool:
    """Whether it takes gaps in the columns that it drops. That depends on its kind and on its ``set_output``."""
    row = np.where(selector.get_support(), 1.0, np.nan)
    try:
        with warnings.catch_warnings(action="ignore"):
            selector.transform(pd.DataFrame(row[None], columns=getattr(selector, "feature_names_in_", None)))
    except REJECTIONS:
        return False
    return True


def _places(step: ColumnTransformer, columns: Any) -> Any:
    """Of the columns that were given to one transformer."""
    places = pd.Series(np.arange(step.n_features_in_), getattr(step, "feature_names_in_", None))
    keys = [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns).tolist()
    by_name = any(isinstance(key, str) for key in keys)
    if not isinstance(columns, slice):
        columns = keys
    return (places.loc if by_name else places.iloc)[columns].to_numpy()


def _scaling(step: Any) -> tuple[Any, Floats]:
    if type(step) is MinMaxScaler:
        return sp.diags_array(step.scale_), step.min_
    factors = np.ones(step.n_features_in_) if step.scale_ is None else 1 / step.scale_.astype(np.float64)
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    shifts = np.zeros(len(factors)) if centre is None else -centre * factors
    return sp.diags_array(factors), shifts


def _projection(step: Any) -> tuple[Floats, Floats]:
    matrix = step.components_.astype(np.float64)
    if getattr(step, "whiten", False):
        deviations = np.sqrt(step.explained_variance_)
        matrix = matrix / np.maximum(deviations, np.finfo(deviations.dtype).eps)[:, None]
    return matrix, -matrix @ getattr(step, "mean_", np.zeros(matrix.shape[1]))
