"""A fitted region in the units of its pipeline's input."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

from cutplane.region.polytope import Polytope


def polytope_of(model: Any, label: Any = None) -> Polytope:
    """The region ``A @ x <= b`` of a fitted model, in the units and with the names of its input.

    Parameters
    ----------
    model : estimator, Pipeline or search
        The earlier steps of a pipeline may be ``StandardScaler``, ``MinMaxScaler``, ``MaxAbsScaler``,
        ``RobustScaler`` or ``"passthrough"``. They are folded in, and any other step is refused.
    label : optional
        With more than two classes, the one whose polytope is wanted.
    """
    *scalers, (_, last) = steps = _steps("", model)
    region = _fitted_region(last, label)
    A, b = region.A, region.b
    for name, scaler in reversed(scalers):
        factors, shifts = _affine_map(name, scaler)
        A, b = A * factors, b - A @ np.broadcast_to(shifts, A.shape[1])
    return Polytope(A, b, getattr(steps[0][1], "feature_names_in_", None))


def _steps(name: str, model: Any) -> list[tuple[str, Any]]:
    if hasattr(model, "best_estimator_"):
        return _steps(name, model.best_estimator_)
    if isinstance(model, Pipeline):
        return [inner for step in model.steps if step[1] not in (None, "passthrough") for inner in _steps(*step)]
    return [(name, model)]


def _fitted_region(model: Any, label: Any) -> Polytope:
    check_is_fitted(model)
    if hasattr(model, "polytopes_"):
        if label not in (labels := model.classes_.tolist()):
            raise ValueError(
                f"The model has a polytope for each class, so label must be one of {labels}; got {label!r}."
            )
        return model.polytopes_[labels.index(label)]
    if not hasattr(model, "polytope_"):
        raise ValueError(f"The region of a {type(model).__name__} is not one polytope of its inputs.")
    if label is not None and label != model.inner_class_:
        raise ValueError(f"The model's only polytope holds class {model.inner_class_}, not {label}.")
    return model.polytope_


def _affine_map(name: str, step: Any) -> tuple[Any, Any]:
    """The factors and shifts with which the step gives ``x * factors + shifts``."""
    kind = type(step)
    if kind not in (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler) or getattr(step, "clip", False):
        raise ValueError(
            f"Step {name!r} ({kind.__name__}) cannot be folded into the region. Only StandardScaler, MinMaxScaler, "
            "MaxAbsScaler and RobustScaler can, without clipping."
        )
    check_is_fitted(step)
    if kind is MinMaxScaler:
        return step.scale_, step.min_
    factors = 1.0 if step.scale_ is None else 1 / step.scale_.astype(np.float64)
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    return factors, 0.0 if centre is None else -centre * factors
