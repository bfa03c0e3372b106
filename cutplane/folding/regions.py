"""A fitted region in the units of its pipeline's input."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from cutplane.estimators.base.groups import GroupClassifier
from cutplane.estimators.base.regions import PolytopeClassifier, RegionClassifier, regions_of
from cutplane.estimators.polytope_envelope import PolytopeEnvelope
from cutplane.folding.agreement import check_agreement
from cutplane.folding.curves import with_raw_curves
from cutplane.folding.own_fills import own_steps
from cutplane.folding.statistics import raw_features
from cutplane.folding.trace import folding_of
from cutplane.folding.wrappers import at_threshold, unwrapped
from cutplane.region.parts import AnyRegion, features_of, form_of, region_from
from cutplane.region.polytope import Polytope

HasRegions = RegionClassifier | GroupClassifier


def region_of(model: Any, label: Any = None) -> AnyRegion:
    """The region of a fitted model, in the units and with the names of its input.

    Parameters
    ----------
    model : estimator, Pipeline or search
        The earlier steps of a pipeline may be scalers, ``SimpleImputer``, ``OneHotEncoder``, PCA, feature selectors,
        and a ``ColumnTransformer`` of those. They are folded in, so the region takes raw rows, with their gaps and
        their text. Any other step is refused, and so is a pipeline from which the region differs on probe rows.
        Any part may be in a ``FrozenEstimator``. The threshold of a ``TunedThresholdClassifierCV`` or a
        ``FixedThresholdClassifier`` becomes the region's boundary.
    label : optional
        The class whose region is wanted. It is needed with more than two classes, for a union, and where the default
        ``inner`` put the second label inside.

    Returns
    -------
    Polytope, CurvedRegion, UnionRegion or LiftedRegion
    """
    earlier, last, threshold = unwrapped(model)
    region = _fitted_region(last, label)
    scores_avoid_zero = isinstance(last, RegionClassifier) and getattr(last, "inner_class_", None) == last.classes_[1]
    if threshold and threshold.value == 0 and scores_avoid_zero:  # then no row ties, and the boundary stays inside
        threshold = None
    if not earlier and threshold is None:
        return region
    form, features = form_of(region), features_of(region)
    if earlier:
        earlier += own_steps(last)
        folding = folding_of(earlier)
        check_agreement(earlier, folding)
        mapping, raw = folding.mapping, raw_features(features, earlier, folding)
        if features.is_curved:
            mapping, raw = with_raw_curves(features.layout, mapping, raw)
        form, features = form.substituted(*mapping), raw
    if threshold is not None:
        inside = last.inner_class_ if label is None else label
        form = at_threshold(form, features, threshold, inside)
    return region_from(form, features)


def polytope_of(model: Any, label: Any = None) -> Polytope:
    """The same as :func:`region_of`, for a model whose region is ``A @ x <= b``."""
    last = unwrapped(model).last
    check_is_fitted(last)
    if not isinstance(last, PolytopeClassifier | PolytopeEnvelope):
        advice = " Use region_of." if isinstance(last, HasRegions) else ""
        raise ValueError(f"The region of a {type(last).__name__} is not one polytope of its inputs.{advice}")
    region = region_of(model, label)
    if not isinstance(region, Polytope):
        raise ValueError("With n_pieces, the facets are curved and make no polytope. Use region_of.")
    return region


def _fitted_region(model: Any, label: Any) -> AnyRegion:
    check_is_fitted(model)
    if isinstance(model, PolytopeEnvelope):
        if label is not None:
            raise ValueError(f"An envelope holds no class, so it takes no label; got {label!r}.")
        return model.region_
    if not isinstance(model, HasRegions):
        raise ValueError(f"A {type(model).__name__} has no region of its inputs.")
    labels = model.classes_.tolist()
    if isinstance(model, GroupClassifier) or len(labels) > 2:
        if label not in labels:
            raise ValueError(f"The model has a region for each class, so label must be one of {labels}; got {label!r}.")
        return model.regions_[labels.index(label)]
    if label is not None and label != model.inner_class_:
        raise ValueError(f"The model's only region holds class {model.inner_class_}, not {label}.")
    return model.region_ if label is None else regions_of(model)[0]
