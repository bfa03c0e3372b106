"""The steps of a pipeline as affine maps."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Floats


class Affine(NamedTuple):
    """``matrix @ x + shifts``."""

    matrix: Any
    shifts: Floats


def steps_of(name: str, model: Any) -> list[tuple[str, Any]]:
    """With nested pipelines and searches unwrapped."""
    if hasattr(model, "best_estimator_"):
        return steps_of(name, model.best_estimator_)
    if isinstance(model, Pipeline):
        return [inner for step in model.steps if step[1] not in (None, "passthrough") for inner in steps_of(*step)]
    return [(name, model)]


def affine_map(name: str, step: Any) -> Affine:
    """What a fitted step does to a row."""
    kind = type(step)
    if kind not in (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler) or getattr(step, "clip", False):
        raise ValueError(
            f"Step {name!r} ({kind.__name__}) cannot be folded into the region. Only StandardScaler, MinMaxScaler, "
            "MaxAbsScaler and RobustScaler can, without clipping."
        )
    check_is_fitted(step)
    if kind is MinMaxScaler:
        return Affine(sp.diags_array(step.scale_), step.min_)
    factors = np.ones(step.n_features_in_) if step.scale_ is None else 1 / step.scale_.astype(np.float64)
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    return Affine(sp.diags_array(factors), 0 * factors if centre is None else -centre * factors)
