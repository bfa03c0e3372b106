"""What a user knows besides the rows: the directions of columns, and how simple a facet should be."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cutplane.estimators.base.inputs import Given
from cutplane.messages import Message, Setting
from cutplane.schema.coordinates import Layout
from cutplane.schema.frames import is_keyed, labels_of
from cutplane.schema.inference import Schema
from cutplane.solver.core.settings import Settings


def check_applies(estimator: Any, budgets: list[int | None], given: Given) -> None:
    """Both options need a facet budget, and directions need two classes."""
    for name in ("monotonic_cst", "max_facet_features"):
        if getattr(estimator, name) is not None and None in budgets:
            raise ValueError(f"{name} needs n_facets, such as n_facets=8.")
    classes = np.count_nonzero(np.bincount(given.labels, given.weights))
    if estimator.monotonic_cst is not None and classes > 2:
        raise ValueError(f"monotonic_cst is for two classes, and y has {classes}. For one region, fit y == label.")


def restricted(settings: Settings, estimator: Any, schema: Schema, layout: Layout) -> Settings:
    """With the signs and the limit on columns, if the estimator takes those."""
    if getattr(estimator, "monotonic_cst", None) is not None:
        by_column = directions(estimator.monotonic_cst, schema.names, schema.width)
        settings = settings._replace(signs=_signs(by_column, schema, layout))
    most = getattr(estimator, "max_facet_features", None)
    return settings if most is None else settings._replace(most_features=most, owners=tuple(layout.owners.tolist()))


def directions(given: Any, names: Any, width: int) -> list[int]:
    """``monotonic_cst`` as -1, 0 or 1 for each column."""
    if isinstance(given, Mapping) or (is_keyed(given) and labels_of(given)):
        given = dict(given)
        if names is None:
            raise ValueError(
                "monotonic_cst is a dict, but X has no feature names. Fit a DataFrame, with "
                "set_output(transform='pandas') on a pipeline, or give a list."
            )
        unknown = [name for name in given if name not in names]
        if unknown:
            raise ValueError(f"monotonic_cst names {unknown}, but the features are {list(names[:30])}.")
        given = [given.get(name, 0) for name in names]
    values = np.asarray(given)
    is_number_each = values.shape == (width,) and values.dtype.kind in "iuf"
    if not (is_number_each and np.isin(values, (-1, 0, 1)).all()):
        raise ValueError(f"monotonic_cst must have -1, 0 or 1 for each of {width} features; got {given!r}.")
    return values.astype(int).tolist()


def _signs(by_column: list[int], schema: Schema, layout: Layout) -> tuple[int, ...]:
    """For each coordinate. The weight of a gap has no direction, and a ramp has its column's."""
    numbers = np.take(schema.places, layout.numbers)
    for place in np.setdiff1d(np.flatnonzero(by_column), numbers).tolist():
        name = schema.names[place] if schema.names else place
        raise ValueError(Message(f"Column {name!r} holds no numbers, so ", Setting("monotonic_cst"), " cannot apply."))
    signs = np.zeros(layout.width, dtype=int)
    signs[layout.starts[layout.numbers]] = np.take(by_column, numbers)
    for bend in layout.bends:
        signs[bend.hats] = signs[bend.feature]
    return tuple(signs.tolist())
