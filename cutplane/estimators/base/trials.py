"""One path of C on one fold of a cross-validation."""

import copy
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cutplane.estimators.base.estimator import winners_by
from cutplane.estimators.base.groups import GroupClassifier
from cutplane.estimators.base.labelled import Labelled
from cutplane.estimators.base.labels import inner_candidates
from cutplane.estimators.base.regions import (
    WarmStarts,
    keep_regions,
    keep_solved,
    learn_regions,
    reconciled,
    warm_starts,
)
from cutplane.region.parts import form_of
from cutplane.selection.race import Trial
from cutplane.selection.splitting import Split
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.threads import cores

_scoring = threading.Lock()  # paths may run on threads, and a user's scorer need not be safe for that

Turns = Iterator[tuple[float, StopRule]]  # each C, with its share of the time
Steps = Iterator[tuple[Any, bool]]  # an estimator that predicts at each C, and whether it was finished


class Candidate(NamedTuple):
    """An unfitted estimator, with the model and the settings that it stands for. Only C is still open."""

    estimator: Any
    model: Any  # a RegionModel, unless the estimator is a union
    settings: Settings


def walk(
    candidate: Candidate, Cs: Sequence[float], data: Labelled, fold: Split, scorer: Any, seconds: float | None
) -> list[Trial]:
    """Follow a path on the fold's training rows, and judge each step on its other rows. Once time is up, it repeats."""
    stop = StopRule(candidate.estimator.tol, candidate.estimator.max_iter, seconds)
    given = data.given
    table = given.table[fold[1]]
    y = given.classes[given.labels[fold[1]]]
    weights = given.weights[fold[1]]
    X = data.basis.layout.of_table(table).values
    weighting = {} if np.ptp(given.weights) == 0 else {"sample_weight": weights}
    trials = []
    for step, finished in _steps(candidate, data.fold(fold[0]), _with_shares(Cs, stop)):
        step._schema = None
        predicted = step.classes_[winners_by(step, X)]
        error = float(np.average(predicted != y, weights=weights))
        is_one_answer = (predicted == predicted[0]).all()
        is_constant = bool(is_one_answer and (y != y[0]).any())
        with _scoring:
            score = 1 - error if scorer is None else float(scorer(step, table, y, **weighting))
        trials.append(Trial(score, error, size_of(step), finished, is_constant))
        if stop.expired:
            break
    return trials + [trials[-1]._replace(finished=False)] * (len(Cs) - len(trials))


def _with_shares(Cs: Sequence[float], stop: StopRule) -> Turns:
    """The first step starts cold, and may take half."""
    for done, C in enumerate(Cs):
        left = len(Cs) - done
        yield C, stop.share(left if done else min(left, 2))


def size_of(estimator: Any) -> int:
    """The facets, the terms or the cells of all its regions."""
    if isinstance(estimator, GroupClassifier):
        return estimator._scores.size
    return sum(form.terms.size or form.facets.size for form in map(form_of, estimator._regions))


def _steps(candidate: Candidate, data: Labelled, turns: Turns) -> Steps:
    estimator, model, settings = candidate
    if isinstance(estimator, GroupClassifier):
        return _unions(candidate, data, turns)
    sides = inner_candidates(estimator.inner, data.classes)
    counts = np.bincount(data.rows.labels)
    model.check_sizes(sides, counts, data.rows.X.shape[1], settings)
    sides = sides if len(data.classes) == 2 else list(range(len(data.classes)))
    return (_sketched if model.is_annealed else _solved)(candidate, data, sides, turns)


def _unions(candidate: Candidate, data: Labelled, turns: Turns) -> Steps:
    for C, stop in turns:
        step = _at(C, candidate.estimator, data)
        with cores.borrowed():
            step._learn_groups(data, step.n_facets, candidate.settings._replace(C=C), stop)
        yield step, step.status_ == "optimal"


def _solved(candidate: Candidate, data: Labelled, sides: list[int], turns: Turns) -> Steps:
    warm: WarmStarts = {}
    for C, stop in turns:
        step = _at(C, candidate.estimator, data)
        with cores.borrowed():
            learned = learn_regions(candidate.model, data, sides, candidate.settings._replace(C=C), stop, warm)
            keep_solved(step, data, learned, stop)
        warm = warm_starts(learned)
        yield step, step.status_ == "optimal"


def _sketched(candidate: Candidate, data: Labelled, sides: list[int], turns: Turns) -> Steps:
    _, model, settings = candidate
    sketches = [model.sketch(data.one_against_rest(side).rows, settings.with_inside(side)) for side in sides]
    for C, stop in turns:
        step = _at(C, candidate.estimator, data)
        with cores.borrowed():
            forms = [sketch(C, stop.share(len(sides) - done)) for done, sketch in enumerate(sketches)]
            forms, _ = reconciled(model, forms, data, stop)
        keep_regions(step, data, dict(zip(sides, forms, strict=True)))
        yield step, not stop.expired


def _at(C: float, estimator: Any, data: Labelled) -> Any:
    step = copy.copy(estimator)
    step.C = C
    step.n_features_in_ = data.given.table.shape[1]
    return step
