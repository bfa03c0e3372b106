"""Checks on the data, made before any solver runs."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.scaling import Scaling, has_common_scale, wild_warning
from cutplane.schema.features import Classes, Extent, Features, Training
from cutplane.solver.core.clusters import sums
from cutplane.solver.core.rows import Rows, distinct_counts
from cutplane.solver.stream.stream import Stream
from cutplane.sources import count_rows, is_lazy, lazy_source

LARGEST_VALUE = 1e30  # squares of products of these still fit in float64
MOST_ROWS = 10**7  # a fit takes about a kilobyte for each row
MOST_FEATURES = 10**5
MOST_ENTRIES = 2 * 10**8  # rows times features: 1.6 GB, of which a fit holds several copies
STREAMED_MODELS = (
    " With n_facets and a finite C, PolytopeSolver, PolytopeSolverCV and PolytopeUnion stream any number of rows from "
    "a NumPy array, a pandas frame or Dask."
)

SizeCheck = Callable[[Any, Ints, int], None]


class Labelled(NamedTuple):
    """A classifier's training data."""

    X: Floats  # the caller's own rows, scaled if there is a scaling
    classes: Any
    rows: Rows
    features: Features  # with their means and spreads, in raw units
    scaling: Scaling | None = None
    notices: tuple[Warning, ...] = ()  # about wild values
    stream: Stream | None = None  # if there is one, X and the rows are only its sample

    def one_against_rest(self, inner: int) -> "Labelled":
        """With the label 0 for the class ``inner``, whose rows come first, and 1 for all others.

        Among several classes the two sides are balanced, or a class that overlaps the rest would be given up. The
        factors are the square roots of those that would make the sides equal, which cost accuracy on distinct classes.
        """
        rows = self.rows.one_against_rest(inner)
        stream = self.stream and self.stream.one_against_rest(inner)
        if len(self.classes) > 2:
            by_count, by_cost = (each.sum() / (2 * sums(each, rows.labels)) for each in (rows.copies, rows.costs))
            factors = np.sqrt(min(by_count, by_cost, key=np.max))  # so that class weights are not undone, or doubled
            rows = rows.reweighted(factors)
            stream = stream and stream.reweighted(factors)
        return self._replace(rows=rows, stream=stream)


def training_data(estimator: Any, X: Any, y: Any, sample_weight: Any, **checks: Any) -> tuple[Floats, Any, Floats]:
    """Dense float64 rows, their targets and their weights. Notes the feature names on the estimator."""
    if y is not None and is_lazy(X, y, sample_weight):
        source = lazy_source(X, y, sample_weight)
        check_size(count_rows(source), source.template.shape[1], "X", STREAMED_MODELS)
        X, y, sample_weight = source.load()
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2:
        check_size(shape[0], shape[1], "X", STREAMED_MODELS)
    X, y = validate_data(estimator, X, y, accept_sparse="csr", dtype=np.float64, **checks)
    check_size(X.shape[0], X.shape[1], "X", STREAMED_MODELS)  # a list has no shape until now
    X = X.toarray() if sp.issparse(X) else X
    check_magnitude(X, "X")
    return X, y, checked_weights(sample_weight, len(X))


def prediction_data(estimator: Any, X: Any) -> Floats:
    """Rows of float64 with the columns that the estimator was fitted on. Sparse rows stay sparse."""
    check_is_fitted(estimator)
    return validate_data(estimator, X, accept_sparse="csr", dtype=np.float64, reset=False)


def scaled_data(estimator: Any, X: Any) -> Floats:
    """The same, scaled as they were for the fit."""
    rows: Any = prediction_data(estimator, X)
    if not hasattr(estimator, "scale_"):
        return rows
    return ((rows.toarray() if sp.issparse(rows) else rows) - estimator.center_) / estimator.scale_


def is_too_large(rows: int, features: int) -> bool:
    """To be held as one dense array."""
    return rows > MOST_ROWS or features > MOST_FEATURES or int(rows) * int(features) > MOST_ENTRIES


def check_size(rows: int, features: int, name: str, advice: str = "") -> None:
    """Refuse an array that is too large, before it is made."""
    if is_too_large(rows, features):
        raise ValueError(
            f"{name} needs a dense array of {rows:,} by {features:,}. The limits are {MOST_ROWS:,} rows, "
            f"{MOST_FEATURES:,} features and {MOST_ENTRIES:,} entries.{advice}"
        )


def check_magnitude(values: Floats, name: str) -> None:
    """Refuse values whose products could overflow."""
    largest = max(values.max(), -values.min())
    if largest > LARGEST_VALUE:
        raise ValueError(
            f"{name} holds a value of magnitude {largest:.3g}, and the limit is {LARGEST_VALUE:g}. "
            "Scale it, or look for a wrong entry."
        )


def feature_names(estimator: Any) -> Any:
    """Those of the frame that it is being fitted on, or None."""
    return getattr(estimator, "feature_names_in_", None)


def labelled(
    estimator: Any, X: Floats, y: Any, weights: Floats, check: SizeCheck | None = None, extent: Extent | None = None
) -> Labelled:
    """Merged, sorted and, if need be, standardized; with what a region keeps of them. A sample is given its extent."""
    classes, rows = labelled_rows(X, y, weights, estimator.class_weight, check)
    return described(estimator, Labelled(X, classes, rows, Features(X.shape[1])), y, weights, extent)


def described(estimator: Any, data: Labelled, y: Any, weights: Floats, extent: Extent | None = None) -> Labelled:
    """The same, for rows that have been merged."""
    raw = data.X[data.rows.source]
    features = Features.named(raw.shape[1], feature_names(estimator))
    features = features._replace(extent=extent or Extent(raw.min(axis=0), raw.max(axis=0)))
    data = data._replace(features=_with_statistics(features, data.rows, data.rows.copies))
    return (
        _standardized(estimator, data, y, weights) if standardizes(estimator.standardize, data.X, data.rows) else data
    )


def standardizes(setting: bool | str, X: Floats, rows: Rows) -> bool:
    """What ``standardize`` comes to for these rows."""
    if setting != "auto":
        return bool(setting)
    raw = X[rows.source]
    offsets = rows.X - np.average(rows.X, axis=0, weights=rows.copies)
    spreads = np.sqrt(np.average(offsets**2, axis=0, weights=rows.copies))
    return not has_common_scale(spreads, ((raw == 0) | (raw == 1)).all(axis=0))


def _standardized(estimator: Any, data: Labelled, y: Any, weights: Floats) -> Labelled:
    """The same rows scaled, and the wild ones discounted. A hard margin has no slack to discount."""
    rows = data.rows
    raw = data.X[rows.source]
    scaling = Scaling.of(raw, rows.labels, rows.copies)
    factors, counts = scaling.discounts(raw, rows.labels)
    features = _with_statistics(data.features, rows, rows.copies * factors)
    assert features.extent is not None
    features = features._replace(extent=scaling.tame_extent(raw, rows.labels, features.extent))

    X = scaling.scaled(data.X)
    scaled = X[rows.source]
    check_magnitude(scaled, "X, once standardized,")
    centre = np.median(scaled, axis=0)
    rows = rows._replace(X=scaled - centre, centre=centre)
    if np.isinf(estimator.C) or not counts.any():
        return Labelled(X, data.classes, rows, features, scaling)

    used = weights > 0
    counts = scaling.discounts(data.X[used], np.searchsorted(data.classes, y[used])).counts  # with repeated rows
    notices = wild_warning(counts, feature_names(estimator))
    rows = rows._replace(copies=rows.copies * factors, costs=rows.costs * factors)
    return Labelled(X, data.classes, rows, features, scaling, tuple(notices))


def _with_statistics(features: Features, rows: Rows, weights: Floats) -> Features:
    means = np.average(rows.X, axis=0, weights=weights)
    variances = np.average((rows.X - means) ** 2, axis=0, weights=weights)
    totals = np.bincount(rows.labels, weights)
    class_sums = np.column_stack([np.bincount(rows.labels, weights * column) for column in rows.X.T])
    classes = Classes(class_sums / totals[:, None] + rows.centre, totals / totals.sum())
    return features._replace(training=Training(means + rows.centre, np.sqrt(variances)), classes=classes)


def labelled_rows(
    X: Floats, y: Any, weights: Floats, class_weight: Any, check: SizeCheck | None = None
) -> tuple[Any, Rows]:
    """The classes that have weight, and the rows labelled by their place among those classes.

    ``check`` gets the classes, their counts of rows and the number of features, before X is copied or sorted.
    """
    check_classification_targets(y)
    classes = np.unique(y[weights > 0])
    if len(classes) < 2:
        reason = "" if weights.all() else " among the rows of positive weight"
        raise ValueError(f"y holds only one class{reason}: {classes.tolist()[0]!r}. A fit needs at least two.")
    labels = np.searchsorted(classes, y)
    if check is not None:
        _check_counts(check, classes, X, labels, weights)
    rows = Rows.merge(X, labels, weights)
    factors = _class_weights(class_weight, classes.tolist(), sums(rows.copies, rows.labels), y)
    return classes, rows._replace(costs=rows.copies * factors[rows.labels])


def _check_counts(check: SizeCheck, classes: Any, X: Floats, labels: Ints, weights: Floats) -> None:
    """Copies of a row count once, but finding them takes time that only a problem past a limit needs to spend."""
    with contextlib.suppress(ValueError):
        return check(classes, np.bincount(labels[weights > 0]), X.shape[1])
    return check(classes, distinct_counts(X, labels, weights), X.shape[1])


def inner_candidates(inner: Any, classes: Any) -> list[int]:
    """The places in ``classes`` of those that ``inner`` allows inside. A label called "auto" is taken as a label."""
    labels = classes.tolist()
    if len(labels) > 2:
        if isinstance(inner, str | None) and inner in (None, "auto"):
            return [0]
        raise ValueError(
            f"inner must be None or 'auto' for {len(labels)} classes, since each gets a polytope; got {inner!r}. "
            "For one region, fit y == inner."
        )
    if np.ndim(inner) == 0 and inner in labels:
        return [labels.index(inner)]
    if isinstance(inner, str | None) and inner in (None, "auto"):
        return [0] if inner is None else [0, 1]
    raise ValueError(f"inner must be None, 'auto' or one of the labels {labels}; got {inner!r}.")


def checked_weights(sample_weight: Any, rows: int) -> Floats:
    """One for each row."""
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(rows, 1.0 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if (weights < 0).any():
        raise ValueError(f"sample_weight is negative at row {weights.argmin()}. A weight counts copies of a row.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so there are no rows to fit.")
    check_magnitude(weights, "sample_weight")
    return weights


def _class_weights(class_weight: Any, classes: list[Any], totals: Floats, y: Any) -> Floats:
    if class_weight == "balanced":
        places = np.arange(len(classes))
        return compute_class_weight("balanced", classes=places, y=places, sample_weight=totals)
    given = class_weight or {}
    # A fold may lack a class, so an unknown key is an error only if it could be a misspelling of one left out.
    unknown = set(given) - set(np.unique(y).tolist()) if given else set()
    if unknown and set(classes) - set(given):
        raise ValueError(f"class_weight names {sorted(unknown, key=str)}, but the labels are {classes}.")
    factors = np.array([given.get(label, 1.0) for label in classes], dtype=np.float64)
    if not ((factors > 0) & (factors <= LARGEST_VALUE)).all():
        raise ValueError(f"class_weight must be positive and finite for every class; got {class_weight}.")
    return factors
