"""Predictions: raw rows of any kind become coordinates, a chunk at a time, and a row without evidence gets a blank."""

import copy
import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted, validate_data

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.inputs import checked_rows
from cutplane.schema.coordinates import Points, warn_of_lacking
from cutplane.solver.solution import Solution
from cutplane.sources import by_chunks, is_lazy

Answer = Callable[[Any, Floats], Any]  # of an estimator, and rows in its region's coordinates


def answered(estimator: Any, X: Any, answer: Answer, blank: Any, outcome: str) -> Any:
    """For each row. One warning says that those without evidence have this ``outcome``."""
    check_is_fitted(estimator)
    travelling = for_travel(estimator) if is_lazy(X) else estimator
    by_chunk = by_chunks(partial(_of_chunk, travelling, answer), X)
    answers, lacking = map(np.concatenate, zip(*by_chunk, strict=True))
    if lacking.max() >= 0:
        answers[lacking >= 0] = blank
        warn_of_lacking(lacking, estimator._layout.columns, outcome, stacklevel=3)
    return answers


def _of_chunk(estimator: Any, answer: Answer, X: Any) -> tuple[Any, Ints]:
    points = _points(estimator, X)
    return answer(estimator, points.values), points.lacking


def _points(estimator: Any, X: Any) -> Points:
    """Sparse numbers stay sparse. In a fold there is no schema, since the rows are encoded already."""
    layout = estimator._layout
    if estimator._schema is None:
        return layout.of_table(X)
    X = checked_rows(X)
    validate_data(estimator, X, skip_check_array=True, reset=False)
    if sp.issparse(X) and estimator._features.columns is None and np.isfinite(X.data).all():
        return Points(X.astype(np.float64), np.full(X.shape[0], -1))
    return layout.of_table(estimator._schema.encode(X.toarray() if sp.issparse(X) else X))


def scaled(estimator: Any, X: Any) -> Floats:
    """Coordinates as the solver saw them."""
    if not hasattr(estimator, "scale_"):
        return X
    return ((X.toarray() if sp.issparse(X) else X) - estimator.center_) / estimator.scale_


def for_travel(estimator: Any) -> Any:
    """A copy without its multipliers, which may be as large as the data that it was fitted on."""
    light = copy.copy(estimator)
    vars(light).pop("solutions_", None)
    if isinstance(getattr(light, "solution_", None), Solution):
        light.solution_ = dataclasses.replace(light.solution_, rows=None, groups=None, multipliers=None)
    return light
