"""scikit-learn's wrappers of a classifier: one that freezes it, and two that move its threshold."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import check_is_fitted

from cutplane.folding.trace import steps_of
from cutplane.region.form import Form
from cutplane.region.rounding import rounding_error
from cutplane.schema.features import Features

REACH = 10  # spreads from the mean, within which a row that ties with the threshold keeps its verdict


class Threshold(NamedTuple):
    """A row gets the ``positive`` label if its score for that label is at least ``value``."""

    value: float
    positive: Any


class Unwrapped(NamedTuple):
    """A model's transformers, its classifier, and the threshold that its ``predict`` uses, if not the classifier's."""

    earlier: list[tuple[str, Any]]
    last: Any
    threshold: Threshold | None


def unwrapped(model: Any) -> Unwrapped:
    """Of nested thresholds only the outermost counts, since each wrapper passes on the scores as they are."""
    *earlier, (_, last) = steps_of("", model)
    if isinstance(last, FrozenEstimator):
        inner = unwrapped(last.estimator)
    elif isinstance(last, FixedThresholdClassifier | TunedThresholdClassifierCV):
        if isinstance(last, TunedThresholdClassifierCV):
            check_is_fitted(last, "estimator_")
        estimator = getattr(last, "estimator_", last.estimator)  # a fixed threshold needs no fit of its own
        inner = unwrapped(estimator)
        check_is_fitted(inner.last)
        inner = inner._replace(threshold=_threshold(last, inner.last.classes_.tolist()))
    else:
        return Unwrapped(earlier, last, None)
    return inner._replace(earlier=earlier + inner.earlier)


def _threshold(wrapper: Any, labels: list[Any]) -> Threshold:
    kind = type(wrapper).__name__
    if len(labels) != 2:
        raise ValueError(f"A {kind} is for two classes, and its estimator has {len(labels)}.")
    if wrapper.response_method == "predict_proba":
        raise ValueError(f"A region has no probabilities. Give the {kind} response_method='decision_function'.")
    if isinstance(wrapper, TunedThresholdClassifierCV):
        value = wrapper.best_threshold_
        positive = _scored_label(wrapper)
    else:
        value = 0.0 if wrapper.threshold == "auto" else wrapper.threshold
        positive = wrapper.pos_label
    if positive is not None and positive not in labels:
        raise ValueError(f"The {kind}'s pos_label must be one of {labels}; got {positive!r}.")
    if not np.isfinite(value):
        raise ValueError(f"The {kind}'s threshold is {value}, so it has no boundary. Give a finite threshold.")
    return Threshold(float(value), labels[1] if positive is None else positive)


def _scored_label(wrapper: TunedThresholdClassifierCV) -> Any:
    """Its scorer's ``pos_label``, of which scikit-learn has no public record."""
    try:
        return wrapper._curve_scorer._get_pos_label()  # noqa: SLF001
    except AttributeError as error:
        raise ValueError(
            "This version of scikit-learn hides which label a TunedThresholdClassifierCV's threshold is for. Pass "
            "FixedThresholdClassifier(model.estimator_, threshold=model.best_threshold_, pos_label=...) instead."
        ) from error


def at_threshold(form: Form, features: Features, threshold: Threshold, inside: Any) -> Form:
    """The region in which the wrapper predicts the label ``inside``.

    The outer label's score is the violation, and the inner label's is its negative. A tie goes to the positive label,
    so the boundary moves by a rounding error more, to put ties on that side.
    """
    if threshold.value == 0 and inside == threshold.positive:
        return form
    training = features.training
    sizes = np.ones(features.size) if training is None else np.abs(training.means) + REACH * training.spreads
    sizes = np.r_[sizes, np.ones(form.features - features.size)]
    rounding = rounding_error(*form.facets, sizes).max(initial=0.0) + form.core_rounding(sizes)
    rounding += form.relative_rounding * abs(threshold.value)
    lowered = threshold.value - rounding
    return form.raised(lowered if inside == threshold.positive else -lowered)
