"""One path of C on one fold of a cross-validation."""

import copy
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cutplane.estimators.base.estimator import labels_by, solving
from cutplane.estimators.base.grid import Data, Fold, Trial
from cutplane.estimators.base.inputs import Labelled, inner_candidates, labelled
from cutplane.estimators.base.models import RegionModel, size_check
from cutplane.estimators.base.regions import (
    RegionClassifier,
    WarmStarts,
    keep_regions,
    keep_solved,
    learn_regions,
    reconciled,
    region_scores,
    regions_of,
    warm_starts,
)
from cutplane.region.parts import form_of
from cutplane.solver.core.settings import Settings

_scoring = threading.Lock()  # paths may run on threads, and a user's scorer need not be safe for that

Steps = Iterator[tuple[RegionClassifier, bool]]  # an estimator that predicts at each C, and whether it was finished


class Candidate(NamedTuple):
    """An unfitted estimator, with the model and the settings that it stands for. Only C is still open."""

    estimator: RegionClassifier
    model: RegionModel
    settings: Settings


def walk(candidate: Candidate, Cs: Sequence[float], data: Data, fold: Fold, scorer: Any) -> list[Trial]:
    """Follow a path on the fold's training rows, and judge each step on its other rows."""
    estimator, model, settings = candidate
    training = labelled(estimator, *data.take(fold[0]), size_check(model, estimator.inner, settings))
    classes = training.classes
    sides = inner_candidates(estimator.inner, classes) if len(classes) == 2 else list(range(len(classes)))
    steps = _sketched if model.is_annealed else _solved
    X, y, weights = data.take(fold[1])
    weighting = {} if np.ptp(data.weights) == 0 else {"sample_weight": weights}
    trials = []
    for step, finished in steps(candidate, training, sides, Cs):
        predicted = labels_by(step, region_scores(step, X))
        error = float(np.average(predicted != y, weights=weights))
        is_constant = bool((predicted == predicted[0]).all() and (y != y[0]).any())
        with _scoring:
            score = 1 - error if scorer is None else float(scorer(step, X, y, **weighting))
        trials.append(Trial(score, error, size_of(step), finished, is_constant))
    return trials


def size_of(estimator: RegionClassifier) -> int:
    """The facets, or the terms, of all its regions."""
    forms = [form_of(region) for region in regions_of(estimator)]
    return sum(form.terms.size or form.facets.size for form in forms)


def _solved(candidate: Candidate, data: Labelled, sides: list[int], Cs: Sequence[float]) -> Steps:
    warm: WarmStarts = {}
    for C in Cs:
        step = _at(C, candidate.estimator, data)
        with solving(step) as stop:
            learned = learn_regions(candidate.model, data, sides, candidate.settings._replace(C=C), stop, warm)
            keep_solved(step, data, learned, stop)
        warm = warm_starts(learned)
        yield step, step.status_ == "optimal"


def _sketched(candidate: Candidate, data: Labelled, sides: list[int], Cs: Sequence[float]) -> Steps:
    _, model, settings = candidate
    sketches = [model.sketch(data.one_against_rest(side).rows, settings.with_inside(side)) for side in sides]
    for C in Cs:
        step = _at(C, candidate.estimator, data)
        with solving(step) as stop:
            forms = [sketch(C, stop.share(len(sides) - done)) for done, sketch in enumerate(sketches)]
            forms, _ = reconciled(model, forms, data, stop)
        keep_regions(step, data, dict(zip(sides, forms, strict=True)))
        yield step, not stop.expired


def _at(C: float, estimator: RegionClassifier, data: Labelled) -> RegionClassifier:
    step = copy.copy(estimator)
    step.C = C
    step.n_features_in_ = data.features.size
    return step
