"""A fitted region in the units of its pipeline's input."""

from typing import Any, cast

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from cutplane.estimators.base.groups import GroupClassifier
from cutplane.estimators.base.regions import PolytopeClassifier, RegionClassifier
from cutplane.folding.agreement import check_agreement
from cutplane.folding.trace import Affine, folding_of, steps_of
from cutplane.region.parts import AnyRegion, features_of, form_of, region_from
from cutplane.region.polytope import Polytope
from cutplane.schema.features import Training

WithRegions = RegionClassifier | GroupClassifier


def region_of(model: Any, label: Any = None) -> AnyRegion:
    """The region of a fitted model, in the units and with the names of its input.

    Parameters
    ----------
    model : estimator, Pipeline or search
        The earlier steps of a pipeline may be scalers, ``SimpleImputer``, ``OneHotEncoder``, PCA, feature selectors,
        and a ``ColumnTransformer`` of those. They are folded in, so the region takes raw rows, with their gaps and
        their text. Any other step is refused, and so is a pipeline from which the region differs on probe rows.
    label : optional
        The class whose region is wanted, where each has one: with more than two classes, or for a union.

    Returns
    -------
    Polytope, UnionRegion or LiftedRegion
    """
    *earlier, (_, last) = steps_of("", model)
    region = _fitted_region(last, label)
    if not earlier:
        return region
    folding = folding_of(earlier)
    check_agreement(earlier, folding)
    training = features_of(region).training
    if training is not None:
        training = _before(training, folding.mapping)
    form = form_of(region).substituted(*folding.mapping)
    return region_from(form, folding.features._replace(training=training))


def _before(training: Training, mapping: Affine) -> Training:
    """The means and spreads of a map's inputs, from those of its outputs. They are exact unless it loses something."""
    matrix = sp.csr_array(mapping.matrix)
    if (np.diff(matrix.indptr) <= 1).all():
        squares = (matrix**2).sum(axis=0)
        inverse = sp.diags_array(1 / np.where(squares > 0, squares, 1.0)) @ matrix.T
    else:
        inverse = np.linalg.pinv(matrix.toarray())
    return Training(inverse @ (training.means - mapping.shifts), np.sqrt(inverse**2 @ training.spreads**2))


def polytope_of(model: Any, label: Any = None) -> Polytope:
    """The same as :func:`region_of`, for a model whose region is ``A @ x <= b``."""
    _, last = steps_of("", model)[-1]
    check_is_fitted(last)
    if not isinstance(last, PolytopeClassifier):
        advice = " Use region_of." if isinstance(last, WithRegions) else ""
        raise ValueError(f"The region of a {type(last).__name__} is not one polytope of its inputs.{advice}")
    return cast(Polytope, region_of(model, label))


def _fitted_region(model: Any, label: Any) -> AnyRegion:
    check_is_fitted(model)
    if not isinstance(model, WithRegions):
        raise ValueError(f"A {type(model).__name__} has no region of its inputs.")
    labels = model.classes_.tolist()
    if isinstance(model, GroupClassifier) or len(labels) > 2:
        if label not in labels:
            raise ValueError(f"The model has a region for each class, so label must be one of {labels}; got {label!r}.")
        return model.regions_[labels.index(label)]
    if label is not None and label != model.inner_class_:
        raise ValueError(f"The model's only region holds class {model.inner_class_}, not {label}.")
    return model.region_
