"""What a user knows besides the rows: the directions of features, and how simple a facet should be."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from cutplane.arrays import Floats
from cutplane.schema.frames import is_keyed, labels_of
from cutplane.solver.core.settings import Settings


def check_applies(estimator: Any, budgets: list[int | None], y: Any, weights: Floats) -> None:
    """Both options need a facet budget, and directions need two classes."""
    for name in ("monotonic_cst", "max_facet_features"):
        if getattr(estimator, name) is not None and None in budgets:
            raise ValueError(f"{name} needs n_facets, such as n_facets=8.")
    if estimator.monotonic_cst is None:
        return
    check_classification_targets(y)
    classes = len(np.unique(y[weights > 0]))
    if classes > 2:
        raise ValueError(f"monotonic_cst is for two classes, and y has {classes}. For one region, fit y == label.")


def restricted(settings: Settings, estimator: Any) -> Settings:
    """With the signs and the limit on features, if the estimator takes those."""
    if "monotonic_cst" not in estimator.get_params():
        return settings
    return settings._replace(signs=_directions(estimator), most_features=estimator.max_facet_features)


def _directions(estimator: Any) -> tuple[int, ...]:
    """``monotonic_cst`` as -1, 0 or 1 for each feature; nothing if it is None."""
    features = estimator.n_features_in_
    given = estimator.monotonic_cst
    if given is None:
        return ()
    if isinstance(given, Mapping) or (is_keyed(given) and labels_of(given)):
        given = dict(given)
        if not hasattr(estimator, "feature_names_in_"):
            raise ValueError(
                "monotonic_cst is a dict, but X has no feature names. Fit a DataFrame, with "
                "set_output(transform='pandas') on a pipeline, or give a list."
            )
        names = estimator.feature_names_in_.tolist()
        unknown = [name for name in given if name not in names]
        if unknown:
            raise ValueError(f"monotonic_cst names {unknown}, but the features are {names[:30]}.")
        given = [given.get(name, 0) for name in names]
    values = np.asarray(given)
    if values.shape != (features,) or values.dtype.kind not in "iuf" or not np.isin(values, (-1, 0, 1)).all():
        raise ValueError(f"monotonic_cst must have -1, 0 or 1 for each of {features} features; got {given!r}.")
    return tuple(values.astype(int).tolist())
