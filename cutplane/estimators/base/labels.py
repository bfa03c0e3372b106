"""A classifier's labels and weights: their checks, the classes, and which of those may be inside."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight

from cutplane.arrays import Floats, Ints
from cutplane.schema.inference import LARGEST_VALUE
from cutplane.sources.sampling import check_class_count

GLANCED_ROWS = 2000


def coded_labels(y: Any) -> tuple[Any, Ints]:
    """The classes, in order, and each row's place among them."""
    if not isinstance(y, pd.Series | pd.Categorical):
        y = column_or_1d(y, warn=True)
    codes, labels = _factorized(y)
    if codes.min(initial=0) < 0:
        raise ValueError(f"Input y contains NaN, at row {codes.argmin()}. Drop the rows that have no label.")
    labels = _typed(np.asarray(labels))
    if labels.dtype.kind == "f":
        assert_all_finite(labels, input_name="y")
        if (labels % 1).any():
            raise ValueError(
                "Unknown label type: y is continuous, and a region holds one class. Threshold it, as in y > limit."
            )
    check_class_count(len(labels))
    order = np.argsort(labels)
    return labels[order], np.argsort(order)[codes]


def _factorized(y: Any) -> tuple[Ints, Any]:
    """pandas would make an object of each of NumPy's strings, which takes longer than comparing with a few."""
    if y.dtype.kind == "U":
        labels = np.unique(y[:: 1 + len(y) // GLANCED_ROWS])
        codes = np.searchsorted(labels, y).clip(max=len(labels) - 1)
        if (labels[codes] == y).all():
            return codes, labels
    return pd.factorize(y)


def _typed(labels: Any) -> Any:
    """Objects that are all numbers, or all True and False, get that type."""
    if labels.dtype != object or all(isinstance(label, str) for label in labels):
        return labels
    typed = pd.Series(labels).infer_objects().to_numpy()
    if typed.dtype == object:
        raise ValueError(f"Unknown label type: y holds {labels[:5].tolist()}. Give text only, or numbers only.")
    return typed


def coded_targets(y: Any) -> tuple[Floats, Ints]:
    """The same for a regressor's values."""
    values = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64, input_name="y")
    check_magnitude(values, "y")
    return np.unique(values, return_inverse=True)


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
    refusal = f"inner must be None, 'auto' or one of the labels {labels}; got {inner!r}."
    if labels == [0, 1]:
        refusal += (
            " Bagging, cross_val_predict and CalibratedClassifierCV re-encode the labels as 0 and 1, in sorted order. "
            f"Inside those, pass inner=0 if {inner!r} sorts first, and else inner=1."
        )
    raise ValueError(refusal)


def checked_weights(sample_weight: Any, rows: int) -> Floats:
    """One for each row."""
    if sample_weight is None:
        return np.ones(rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if (weights < 0).any():
        raise ValueError(f"sample_weight is negative at row {weights.argmin()}. A weight counts copies of a row.")
    check_magnitude(weights, "sample_weight")
    return weights


def checked_groups(groups: Any, rows: int) -> Any:
    """One for each row, or None."""
    if groups is None:
        return None
    missing = pd.isna(np.asarray(groups, dtype=object) if isinstance(groups, list) else np.asarray(groups))
    if np.shape(missing) != (rows,):
        raise ValueError(f"groups has shape {np.shape(missing)}, but X has {rows} rows. Give one label for each row.")
    if missing.any():
        raise ValueError(f"groups is missing at row {missing.argmax()}. Give that row a group, or leave it out.")
    return np.asarray(groups)


def check_magnitude(values: Floats, name: str) -> None:
    """Refuse values whose products could overflow."""
    largest = max(values.max(), -values.min())
    if largest > LARGEST_VALUE:
        raise ValueError(
            f"{name} holds a value of magnitude {largest:.3g}, and the limit is {LARGEST_VALUE:g}. "
            "Scale it, or look for a wrong entry."
        )


def class_factors(class_weight: Any, classes: list[Any], totals: Floats, labels: Any) -> Floats:
    """On the costs of these classes, which have these total weights. ``labels`` also has those without weight."""
    if class_weight == "balanced":
        places = np.arange(len(classes))
        return compute_class_weight("balanced", classes=places, y=places, sample_weight=totals)
    given = class_weight or {}
    # A fold may lack a class, so an unknown key is an error only if it could be a misspelling of one left out.
    unknown = set(given) - set(labels.tolist())
    if unknown and set(classes) - set(given):
        raise ValueError(f"class_weight names {sorted(unknown, key=str)}, but the labels are {classes}.")
    factors = np.array([given.get(label, 1.0) for label in classes], dtype=np.float64)
    if not ((factors > 0) & (factors <= LARGEST_VALUE)).all():
        raise ValueError(f"class_weight must be positive and finite for every class; got {class_weight}.")
    return factors
