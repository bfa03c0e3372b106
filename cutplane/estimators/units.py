"""A fitted region in the units of its pipeline's input."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from cutplane.estimators.folding import Affine, affine_map, steps_of
from cutplane.region.base import Region
from cutplane.region.features import Features
from cutplane.region.polytope import Polytope


def region_of(model: Any, label: Any = None) -> Any:
    """The region of a fitted model, in the units and with the names of its input.

    Parameters
    ----------
    model : estimator, Pipeline or search
        The earlier steps of a pipeline may be ``StandardScaler``, ``MinMaxScaler``, ``MaxAbsScaler``,
        ``RobustScaler`` or ``"passthrough"``. They are folded in, and any other step is refused.
    label : optional
        The class whose region is wanted, where each has one: with more than two classes, or for a union.

    Returns
    -------
    Polytope, UnionRegion or LiftedRegion
    """
    *earlier, (_, last) = steps = steps_of("", model)
    region = _fitted_region(last, label)
    form = region._form
    for name, step in reversed(earlier):
        mapping: Affine = affine_map(name, step)
        form = form.substituted(mapping.matrix, mapping.shifts)
    return region._of(form, Features.named(form.features, getattr(steps[0][1], "feature_names_in_", None)))


def polytope_of(model: Any, label: Any = None) -> Polytope:
    """The same as :func:`region_of`, for a model whose region is ``A @ x <= b``."""
    _, last = steps_of("", model)[-1]
    check_is_fitted(last)
    if not (hasattr(last, "polytope_") or hasattr(last, "polytopes_")):
        advice = " Use region_of." if hasattr(last, "_regions") else ""
        raise ValueError(f"The region of a {type(last).__name__} is not one polytope of its inputs.{advice}")
    return region_of(model, label)


def _fitted_region(model: Any, label: Any) -> Region:
    check_is_fitted(model)
    if not hasattr(model, "_regions"):
        raise ValueError(f"A {type(model).__name__} has no region of its inputs.")
    regions = model._regions()
    if len(regions) > 1:
        if label not in (labels := model.classes_.tolist()):
            raise ValueError(f"The model has a region for each class, so label must be one of {labels}; got {label!r}.")
        return regions[labels.index(label)]
    if label is not None and label != model.inner_class_:
        raise ValueError(f"The model's only region holds class {model.inner_class_}, not {label}.")
    return regions[0]
